"""Points in a plane: the invariant cue is on one axis, and the shortcut on the other."""

from __future__ import annotations

from typing import Any, NamedTuple

from irm_core.common.lazy import NDArray, np, torch
from irm_core.datasets.base import Contents, Dataset, Task
from irm_core.datasets.environments import Data, Environment, ShiftSet, TensorEnvironment
from irm_core.progress import Observer

TRAINING_POINTS = 8_192
"""In each environment."""
EVALUATED_POINTS = 10_000
SPREADS = (0.45, 0.25)
"""The standard deviation around ±1 of the invariant cue, and of the shortcut."""

REACH, PROBES_A_SIDE = 2.2, 21
"""The probes are a square grid from -REACH to REACH, row by row from the bottom left."""

LABEL_NAMES = ("triangle", "circle")
ATTRIBUTE_NAMES = ("low", "high")

_TRAINING, _VALIDATION, _TEST = range(3)
# At width 8, IRMv1 gets stuck on the shortcut with some seeds.
_OPTIMISER = {"hidden": 24, "lr": 1.5e-2, "l2": 1e-4}
_PENALTY = {"penalty_weight": 1e3, "warmup": 0.25, "loss_gain": 5.0}
_PRESETS: dict[str, dict[str, Any]] = {
    "quick": _OPTIMISER | _PENALTY | {"batch_size": 2_048, "steps": 200},
    "full-batch": _OPTIMISER | _PENALTY,
}


class Points(NamedTuple):
    places: NDArray[np.float32]
    """N×2: the invariant cue, and the shortcut."""
    labels: NDArray[np.int64]
    attributes: NDArray[np.int64]


class TwoCues(Dataset):
    name = "two-cues"
    title = "Two cues"
    invariant_feature = "whether a point is left or right"
    spurious_feature = "whether it is high or low"
    networks = ("mlp",)
    origin = "generated"

    def defaults(self, config: Task) -> dict[str, Any]:
        task = {"train_betas": (0.1, 0.2), "label_noise": 0.25}
        network = self.network_of(config).defaults(config.base_preset)
        return network | _PRESETS.get(config.base_preset, {}) | task

    def files_fingerprint(self, config: Task) -> str:
        return "generated"

    def contents(self, config: Task) -> Contents:
        return Contents(f"Generated: {TRAINING_POINTS:,} points in each training environment.")

    def input_shape(self, config: Task) -> tuple[int, ...]:
        return (2,)

    def environment_sizes(self, config: Task) -> list[int]:
        return [TRAINING_POINTS] * len(config.train_betas or ())

    def load(self, config: Task, device: torch.device, observer: Observer) -> Data:
        def environment(points: Points) -> Environment:
            places, labels, attributes = (torch.from_numpy(part).to(device) for part in points)
            made = TensorEnvironment(places, labels)
            made.attributes, made.rows_at_once = attributes, EVALUATED_POINTS
            return made

        def evaluated(split: int) -> ShiftSet:
            """The same points for every seed, each with the shortcut on both sides."""
            agree, disagree = (_draw([split], EVALUATED_POINTS, beta, 0) for beta in (0, 1))
            order = torch.arange(EVALUATED_POINTS)
            return ShiftSet(
                environment(agree),
                environment(disagree),
                config.label_noise or 0.0,
                pairing=(order, order),
                label_names=LABEL_NAMES,
                attribute_names=ATTRIBUTE_NAMES,
            )

        side = torch.linspace(-REACH, REACH, PROBES_A_SIDE, device=device)
        return Data(
            train=[environment(points) for points in training_points(config)],
            validation=evaluated(_VALIDATION),
            test=evaluated(_TEST),
            input_shape=(2,),
            classes=2,
            probes=torch.cartesian_prod(side, side).flip(1),
        )


def training_points(config: Task, count: int = TRAINING_POINTS) -> list[Points]:
    """The first points of each training environment of a resolved config, with noisy labels."""
    return [
        _draw([_TRAINING, config.seed, place], count, beta, config.label_noise or 0.0)
        for place, beta in enumerate(config.train_betas or ())
    ]


def shifted_points(config: Task, beta: float, count: int) -> Points:
    """The first test points, as an environment with this β and the config's label noise."""
    return _draw([_TEST], count, beta, config.label_noise or 0.0)


def _draw(key: list[int], count: int, beta: float, label_noise: float) -> Points:
    """Each point has its own random numbers, so a small change of β or noise changes few points."""
    # Pages draw these points without torch. RandomState's streams are the same in every NumPy.
    chances = np.random.RandomState([*key, 0]).random_sample((count, 3))
    scatter = np.random.RandomState([*key, 1]).standard_normal((count, 2))
    clean = chances[:, 0] < 0.5
    labels = clean ^ (chances[:, 1] < label_noise)
    attributes = labels ^ (chances[:, 2] < beta)
    places = 2.0 * np.stack([clean, attributes], axis=1) - 1 + scatter * SPREADS
    return Points(places.astype(np.float32), labels.astype(np.int64), attributes.astype(np.int64))
