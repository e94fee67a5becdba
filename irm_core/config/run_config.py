"""RunConfig: one frozen, validated description of a run."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from irm_core import datasets, methods
from irm_core.common import InputError, checks
from irm_core.common.settings import Setting, Value, declared_by
from irm_core.config import presets
from irm_core.config.fields import (
    BATCH_SIZE,
    BETAS,
    COLUMN,
    COLUMNS,
    DOMAIN,
    MAX_BATCH_SIZE,
    NAME,
    PATH,
    SWITCH,
    TYPES,
    Scope,
    ValueType,
    check_all,
    declare,
    declared,
    name_of,
    number,
    one_of,
    whole,
)
from irm_core.methods import recipes
from irm_core.models import backbones
from irm_core.models.kinds import DEFAULT_BACKBONE
from irm_core.scores.checkpoint import MAX_STEPS

BatchSize = int | Literal["full"]

MAX_SEED = 2**32 - 1
BETA_FIELDS = ("train_betas", "second_betas")
ESTIMATORS = ("plain", "unbiased", "running")
SELECTIONS = (
    "last",
    "train-validation",
    "worst-validation",
    "worst-group",
    "beta-0.9-validation",
    "oracle",
)

_DATASET = ValueType("NAME", lambda _, name: datasets.get(name).name, choices=datasets.DATASETS)
_METHOD = ValueType("NAME", lambda _, name: methods.get(name).name, choices=methods.BUILT_IN)
_BACKBONE = ValueType("NAME", lambda _, name: backbones.checked(name))


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """What to train. Fields left as None come from the preset; see docs/commands.md."""

    # Stored runs must pass these checks too, so a range may widen but never narrow.
    dataset: str = declare(_DATASET, "The task to learn.", default="colored-mnist")
    method: str = declare(_METHOD, "How to train.", default="bloc-irm")
    preset: str = declare(
        one_of(*presets.NAMES),
        "Fills every setting left unset. adapted is quick, fitted to the batch size. Both take "
        "seconds, and the others minutes.",
        default=presets.ADAPTED,
    )
    recipe: str = declare(
        one_of(*recipes.RECIPES), "A remedy for large batches, added to Adam.", default="plain"
    )
    seed: int = declare(
        whole(0, MAX_SEED), "Fixes the data, the first weights and the batches.", default=0
    )

    data: str | None = declare(
        PATH, "Where the dataset is, if not in the data folder.", Scope.SOURCE
    )
    encoding: str | None = declare(
        NAME,
        "The table's text encoding, such as cp1250, if it is not detected rightly.",
        Scope.SOURCE,
    )
    sheet: str | None = declare(
        NAME, "The sheet to read, if the table is a workbook.", Scope.SOURCE
    )
    label: str | None = declare(
        COLUMN, "The table's column with the class to predict.", Scope.READING
    )
    attribute: str | None = declare(
        COLUMN,
        "The table's column with a shortcut that goes with the label, such as a background.",
        Scope.READING,
    )
    environment: str | None = declare(
        COLUMN, "The table's column with each row's domain, such as a hospital.", Scope.READING
    )
    split: str | None = declare(
        COLUMN, "The table's column that says train, validation or test.", Scope.READING
    )
    unit: str | None = declare(
        COLUMN,
        "Rows with one value in this column are one person or case. Splits keep them together, "
        "and intervals count people. It is guessed unless you give it, or none.",
        Scope.READING,
    )
    types: tuple[str, ...] | None = declare(
        TYPES,
        "Overrules the guess of what columns hold: number, code, date, text or id.",
        Scope.READING,
        title="Column types",
    )
    scaling: str | None = declare(
        one_of("standard", "none"),
        "standard gives each column of numbers a mean of 0 and a deviation of 1.",
        Scope.READING,
        neutral="standard",
    )
    drop: tuple[str, ...] | None = declare(
        COLUMNS,
        "Columns of the table that the model must not see.",
        Scope.READING,
        title="Leave out",
    )
    levels: str | None = declare(
        name_of("class/domain"),
        "What the folders above the images stand for, from the top: domain, class, split, "
        "attribute, or any for a level that means nothing.",
        Scope.READING,
    )
    skip_incomplete: bool | None = declare(
        SWITCH,
        "Leave out rows that have no label, attribute, environment or split, and environments of "
        "under three rows.",
        Scope.READING,
        neutral=False,
        title="Skip incomplete rows",
    )
    whole_split: bool | None = declare(
        SWITCH,
        "Train on every training row, with one environment for each value of the attribute, and "
        "not on a draw at chosen β values.",
        Scope.DRAWING,
        neutral=False,
        title="Whole training split",
    )
    train_betas: tuple[float, ...] | None = declare(
        BETAS,
        "One training environment for each β, the chance that the shortcut disagrees with the "
        "label.",
        title="Training β",
    )
    second_betas: tuple[float, ...] | None = declare(
        BETAS,
        "The β of the second shortcut in each training environment.",
        Scope.DRAWING,
        title="Second shortcut's β",
    )
    label_noise: float | None = declare(
        number(0, 0.5),
        "Share of the labels that is flipped, which makes the true feature a weaker guide than "
        "the shortcut.",
        Scope.TRAINING,
    )
    held_out: str | None = declare(
        DOMAIN, "The domain that is left out of training.", title="Held-out domain"
    )
    environment_size: int | None = declare(
        whole(2, MAX_BATCH_SIZE),
        "Images in each training environment, where they are drawn from groups of label and "
        "attribute. A small group limits it.",
    )

    network: str | None = declare(NAME, "The kind of network.")
    backbone: str | None = declare(
        _BACKBONE,
        "Whose features a frozen network gets: resnet18, resnet50, dinov2-small or timm/NAME. "
        "minilm reads the free text of a table.",
        neutral=DEFAULT_BACKBONE,
    )
    augment: bool | None = declare(
        SWITCH,
        "Crop, flip and recolour training photographs at random. Not for frozen features.",
        neutral=False,
    )
    hidden: int | None = declare(
        whole(1, 2_048), "Width of the network's hidden layers.", Scope.TRAINING, title="Width"
    )

    batch_size: BatchSize | None = declare(
        BATCH_SIZE, "Examples from each environment in one step; full is all of them."
    )
    epochs: int | None = declare(
        whole(1, 10_000), "Passes over the largest environment.", Scope.TRAINING
    )
    steps: int | None = declare(
        whole(1, MAX_STEPS), "Updates of the weights; an alternative to epochs.", Scope.TRAINING
    )
    lr: float | None = declare(
        number(1e-12, 1e30), "Adam's learning rate.", Scope.TRAINING, title="Learning rate"
    )
    schedule: str | None = declare(
        one_of("cosine", "constant"),
        "Whether the learning rate decays to zero after the warm-up.",
        Scope.TRAINING,
    )
    l2: float | None = declare(
        number(0, 1e3),
        "Weight of the squared size of the parameters in the loss.",
        Scope.TRAINING,
        title="L2 weight",
    )

    penalty_weight: float | None = declare(
        number(0, 1e30),
        "How much the invariance penalty counts against the ordinary loss.",
        Scope.PENALTY,
    )
    warmup: float | None = declare(
        number(0, 1),
        "Share of the run with the penalty weight at 1, so that features are learned before the "
        "penalty chooses among them.",
        Scope.PENALTY,
        title="Warm-up",
    )
    estimator: str | None = declare(
        one_of(*ESTIMATORS),
        "plain squares a batch mean, which overstates the penalty of a small batch; unbiased "
        "corrects that, with more noise; running steadies the mean with those of earlier batches.",
        Scope.TRAINING,
    )
    rescale_loss: bool | None = declare(
        SWITCH, "Divide the whole loss by the penalty weight after the warm-up.", Scope.PENALTY
    )
    loss_gain: float | None = declare(
        number(1e-6, 1e6),
        "Multiplies the loss after the warm-up. Adam remembers the warm-up's gradients, so a "
        "larger gain means larger steps against the penalty.",
        Scope.PENALTY,
    )
    reset_optimiser: bool | None = declare(
        SWITCH, "Clear Adam's history when the warm-up ends.", Scope.PENALTY
    )

    selection: str = declare(
        one_of(*SELECTIONS),
        "Which checkpoint is reported. worst-validation and worst-group need the attribute or "
        "domain of each validation example; oracle looks at test data.",
        Scope.TRAINING,
        default="last",
    )
    precision: str = declare(
        one_of("float32", "bfloat16"),
        "bfloat16 is faster on hardware that has it, and changes results a little.",
        Scope.TRAINING,
        default="float32",
    )
    settings: Mapping[str, Value] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        check_all(self)
        object.__setattr__(self, "settings", self._checked_settings())
        if self.epochs is not None and self.steps is not None:
            raise InputError(f"Give epochs ({self.epochs}) or steps ({self.steps}), not both.")
        datasets.get(self.dataset).check_options(self, DATASET_OPTIONS)
        datasets.get(self.dataset).check(self)
        (method := methods.get(self.method)).check(self)
        is_running = self.estimator == "running" and method.squares_batch_mean
        if is_running and not methods.has_running_estimator(method):
            raise InputError(
                f"{self.method} has no running estimator. Its class must pass its batch means "
                "through step.steady, and set running_estimator = True."
            )

    @property
    def base_preset(self) -> str:
        """The preset whose tuned values this one starts from."""
        return "quick" if self.preset == presets.ADAPTED else self.preset

    def _checked_settings(self) -> dict[str, Value]:
        if not isinstance(self.settings, Mapping):
            raise InputError(f"settings must map names to values; got {self.settings!r}.")
        own = self.declared_settings()
        if self.settings and not own:
            raise InputError(
                f"Unknown setting {checks.shown(next(iter(self.settings)))}: {self.method} with "
                f"the {self.recipe} recipe has no settings of its own."
            )
        return {
            checks.choice(f"{self.method} setting", name, own): own[name].checked(value)
            for name, value in self.settings.items()
        }

    def declared_settings(self) -> dict[str, Setting[Any]]:
        """What `settings` may hold for this method and recipe."""
        return declared_by(methods.get(self.method), recipes.get(self.recipe))

    def resolve(self) -> RunConfig:
        """This config with every field that applies set, and every other field cleared."""
        values = presets.filled(self)
        neutral = {name for name, entry in FIELDS.items() if values.get(name) == entry.neutral}
        return RunConfig(**{name: value for name, value in values.items() if name not in neutral})

    def with_values(self, **changes: Any) -> RunConfig:
        """A changed copy. Setting epochs clears steps, and the reverse."""
        if changes.get("epochs") is not None or changes.get("steps") is not None:
            changes = {"epochs": None, "steps": None} | changes
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """The fields that are set, as plain JSON values."""
        values = {name: value for name in FIELDS if (value := getattr(self, name)) is not None}
        values |= {name: list(value) for name, value in values.items() if isinstance(value, tuple)}
        return values | {"settings": dict(self.settings)}

    @classmethod
    def of_dataset(cls, dataset: str, data: str | None = None, **fields: Any) -> RunConfig:
        """For asking a dataset about itself. It has ERM, since every dataset takes that."""
        return cls(dataset=dataset, data=data, method="erm", **fields)

    @classmethod
    def of_task(cls, values: Mapping[str, Any]) -> RunConfig:
        """The same, from those of these fields that say what the data is."""
        fields = {name: values[name] for name in READING_FIELDS if name in values}
        return cls.of_dataset(values.get("dataset", cls.dataset), **fields)

    @classmethod
    def from_record(cls, values: Mapping[str, Any]) -> RunConfig:
        """A stored config. Names are not looked up: its method may be a plugin that is gone."""
        config = object.__new__(cls)
        known = {name: _stored(name, values[name]) for name in FIELDS if name in values}
        own = values.get("settings", {})
        if not (isinstance(own, dict) and all(isinstance(value, Value) for value in own.values())):
            raise InputError(f"settings has the wrong type: {checks.shown(own)}")
        vars(config).update(known, settings=own)
        return config


FIELDS = declared(RunConfig)
"""All but `settings`."""
DATA_FIELDS = declared(RunConfig, Scope.SOURCE)
READING_FIELDS = declared(RunConfig, Scope.SOURCE, Scope.READING)
DATASET_OPTIONS = declared(RunConfig, Scope.READING, Scope.DRAWING)
PENALTY_FIELDS = declared(RunConfig, Scope.PENALTY)


def _stored(name: str, value: Any) -> Any:
    if not isinstance(value, FIELDS[name].type.stored):
        raise InputError(f"{name} has the wrong type: {checks.shown(value)}")
    if FIELDS[name].type.stored is str:
        return value
    if isinstance(value, list):
        return _checked(name, tuple(value))
    _checked(name, value)
    return value


@lru_cache(maxsize=1024, typed=True)
def _checked(name: str, value: Hashable) -> Any:
    """Cached, because a listing meets the same values in thousands of runs."""
    return FIELDS[name].type.check(name, value)
