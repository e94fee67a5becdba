"""Points of two-cues in front of models' decision regions, as the data that planes.js draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from irm_core import methods
from irm_core.datasets import two_cues
from irm_core.datasets.base import Task
from irm_core.figures import style
from irm_core.scores.betas import USUAL_TEST_BETA
from irm_core.scores.checkpoint import Checkpoint

POINTS_SHOWN = 120
ENVIRONMENTS_SHOWN = 4


@dataclass(frozen=True)
class Model:
    """One row of planes."""

    method: str
    history: Sequence[Checkpoint] = ()
    remark: str = ""
    """What to say in place of its figures, such as why it has none."""
    is_training: bool = False
    kept_step: int | None = None
    """The step that its headline and its badge are about."""


def scene(
    config: Task, models: Sequence[Model] = (), test_beta: float = USUAL_TEST_BETA
) -> dict[str, Any]:
    """A resolved config's first training environments and a test one, under each model."""
    training = two_cues.training_points(config, POINTS_SHOWN)[:ENVIRONMENTS_SHOWN]
    environments = [
        _environment("Training", beta, points)
        for beta, points in zip(config.train_betas or (), training, strict=False)
    ]
    shifted = two_cues.shifted_points(config, test_beta, POINTS_SHOWN)
    return {
        "reach": two_cues.REACH,
        "ceiling": 1 - (config.label_noise or 0.0),
        "environments": [*environments, _environment("Test", test_beta, shifted)],
        "models": [_model(model) for model in models],
    }


def _environment(role: str, beta: float, points: two_cues.Points) -> dict[str, Any]:
    places, labels = points.places.astype(float).round(2).tolist(), points.labels.tolist()
    rows = [[*place, label] for place, label in zip(places, labels, strict=True)]
    return {"role": role, "beta": beta, "points": rows}


def _model(model: Model) -> dict[str, Any]:
    return {
        "name": methods.title_of(model.method),
        "colour": style.colour_of(model.method),
        "remark": model.remark,
        "training": model.is_training,
        "frames": [_frame(own, model.kept_step) for own in model.history if has_regions(own)],
    }


def has_regions(checkpoint: Checkpoint) -> bool:
    return len(checkpoint.probes) == two_cues.PROBES_A_SIDE**2


def _frame(checkpoint: Checkpoint, kept_step: int | None) -> dict[str, Any]:
    score = checkpoint.score
    when = f"at step {checkpoint.step:,}: " * (checkpoint.step != kept_step)
    return {
        "step": checkpoint.step,
        "probes": checkpoint.probes.hex(),
        "ends": score.accuracies((0.0, 1.0)),
        "gap": score.gap(),
        "figures": f"{when}average {score.average():.1%}, gap {100 * score.gap():.1f} points",
    }
