"""The record of one run."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from irm_core import datasets, methods
from irm_core.common import IrmLabError, devices
from irm_core.common.files import UNREADABLE, file_hash
from irm_core.common.text import shortened
from irm_core.config import DATA_FIELDS, RunConfig
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.checkpoint import Checkpoint
from irm_core.scores.evaluation import Score
from irm_core.scores.judged import Judged
from irm_core.scores.judgement import Judgement

if TYPE_CHECKING:
    from pandas import DataFrame
    from torch import nn

Status = Literal["finished", "diverged", "failed", "cancelled"]
Marks = dict[str, list[Any]]
"""What ROWS_FILE holds: each test row's entry in `marks`, and perhaps in `units` and `logits`."""

SUMMARY_FILE = "run.json"
HISTORY_FILE = "history.json"
NAME_FILE = "name.txt"
ROWS_FILE = "rows.json"
WEIGHTS_FILE = "weights.safetensors"

# These say where values came from, not what they are.
_NOT_IN_ID = ("preset", *DATA_FIELDS)


def current_revisions(config: RunConfig) -> dict[str, Any]:
    """What a result depends on beside the config."""
    dataset = datasets.get(config.dataset)
    return {
        "method": methods.get(config.method).revision_with(config),
        "dataset": dataset.revision,
        "data": dataset.fingerprint(config),
    }


def identifying_values(config: RunConfig) -> dict[str, Any]:
    return {name: value for name, value in config.to_dict().items() if name not in _NOT_IN_ID}


def run_id(config: RunConfig) -> str:
    config = config.resolve()
    return short_hash(identifying_values(config), current_revisions(config))


def group_key(config: RunConfig, revisions: Mapping[str, Any]) -> str:
    return short_hash(identifying_values(config) | {"seed": None}, revisions)[:10]


def short_hash(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def rounding_note(asked: Sequence[float] | None, drawn: Sequence[float] | None) -> str:
    """It is empty unless a training β was drawn more than a twentieth off."""
    pairs = zip(asked or (), drawn or (), strict=False)
    changes = [
        f"{a:g} was drawn as {d:.2g}" for a, d in pairs if not math.isclose(a, d, rel_tol=0.05)
    ]
    if not changes:
        return ""
    return f"The environments are so small that the training β of {', and '.join(changes)}."


@dataclass(frozen=True, kw_only=True, repr=False)
class Run(Judged):
    """A run's outcome. Only a finished run has a score; the others' figures are NaN."""

    id: str
    status: Status
    config: RunConfig
    score: Score | None = None
    message: str = ""
    steps: int = 0
    epochs: float = 0.0
    penalty_starts: int | None = None
    selected_step: int | None = None
    train_seconds: float = 0.0
    created: str = ""
    drawn_betas: tuple[float, ...] | None = None
    """Where environments are drawn from groups: each one's β, after rounding to whole examples."""
    pixel_range: tuple[float, float] | None = None
    """For pictures of more than 8 bits: the values that became black and white."""
    revisions: Mapping[str, Any] = field(default_factory=dict, hash=False)
    architecture: Mapping[str, Any] = field(default_factory=dict, hash=False)
    machine: Mapping[str, Any] = field(default_factory=dict, hash=False)

    digests: Mapping[str, str] | None = field(default=None, compare=False)
    """The SHA-256 of each file that was stored with it. Older records have none."""
    folder: Path | None = field(default=None, compare=False)
    cached: bool = field(default=False, compare=False)
    shipped: bool = field(default=False, compare=False)

    @classmethod
    def failed(cls, run_id: str, config: RunConfig, cause: str) -> Run:
        return cls(id=run_id, status="failed", config=config, message=cause)

    @classmethod
    def cancelled(cls, run_id: str, config: RunConfig) -> Run:
        return cls(id=run_id, status="cancelled", config=config, message="Cancelled.")

    @cached_property
    def group_key(self) -> str:
        """Shared by runs that differ only in their seed."""
        return group_key(self.config, self.revisions)

    @property
    def name(self) -> str:
        """What the user calls it, if anything. It may change, so it is read each time."""
        if self.folder is None:
            return ""
        try:
            with open(f"{self.folder}/{NAME_FILE}", "rb") as file:  # noqa: PTH123 (thousands)
                return " ".join(file.read(1_000).decode("utf-8-sig", "replace").split())
        except OSError:
            return ""

    @property
    def method_title(self) -> str:
        """It tells a plug-in's run from one of our method of the same name."""
        return methods.title_of(self.config.method, self.revisions.get("method"))

    @property
    def verdict(self) -> str | None:
        return "diverged" if self.status == "diverged" else super().verdict

    @property
    def names(self) -> tuple[str, str]:
        dataset = datasets.DATASETS.get(self.config.dataset, datasets.Dataset)
        return self.method_title, shortened(self.config.attribute or dataset.shortcut_name)

    @property
    def badge(self) -> str:
        return super().badge if self.verdict else self.status.capitalize()

    def headline_beside(self, erm: Judgement | None) -> str:
        if self.verdict:
            return super().headline_beside(erm)
        ending = "failed" if self.status == "failed" else "was cancelled"
        return f"The {shortened(self.method_title)} run {ending}, so there is no model to test."

    def history(self) -> list[Checkpoint]:
        path = self._file(HISTORY_FILE, "history")
        read = partial(Checkpoint.from_dict, has_betas=self.config.train_betas is not None)
        try:
            history = list(map(read, json.loads(path.read_bytes())))
            if not history or len({len(entry.risks) for entry in history} - {0}) > 1:
                raise ValueError("it lacks checkpoints, or some of their risks")
        except UNREADABLE as error:
            raise IrmLabError(f"{path} is damaged: {error}") from error
        return history

    @property
    def has_weights(self) -> bool:
        return self.folder is not None and (self.folder / WEIGHTS_FILE).is_file()

    @property
    def is_whole(self) -> bool:
        """Whether its own history and weights are still there. Shipped runs need no weights."""
        names = {HISTORY_FILE, WEIGHTS_FILE} if self.digests is None else set(self.digests)
        if self.shipped or not self.score:
            names.discard(WEIGHTS_FILE)
        try:
            return all(self._file(name, name) for name in names)
        except IrmLabError:
            return False

    def load_model(self, device: str = "cpu") -> nn.Module:
        """The trained network, in evaluation mode: images in [0, 1] go in, logits come out."""
        from irm_core.models import building

        weights = self._file(WEIGHTS_FILE, "weights")
        return building.load(self.architecture, weights).to(devices.choose(device))

    def predict(self, rows: Any, *, with_ids: bool = False) -> DataFrame:
        """For a run on a table or arrays: each new row's `prediction`, and each class's chance.

        `with_ids` puts the columns that tell the rows apart first, or else the rows' numbers.
        """
        from irm_core.datasets.tabular.predicting import predictions

        weights = self._file(WEIGHTS_FILE, "weights")
        return predictions(self.architecture, weights, rows, with_ids=with_ids)

    def to_json(self, grid: Grid = DEFAULT_GRID) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "id": self.id,
            "name": self.name,
            "status": self.status,
            "message": self.message,
            "config": self.config.to_dict(),
            "cached": self.cached,
            "steps": self.steps,
            "epochs": self.epochs,
            "selected_step": self.selected_step,
            "train_seconds": self.train_seconds,
            "created": self.created,
            "machine": dict(self.machine),
            "drawn_betas": self.drawn_betas and list(self.drawn_betas),
        } | self.summary(grid)

    def _file(self, name: str, contents: str) -> Path:
        if self.folder is None or not (self.folder / name).is_file():
            kind = "shipped" if self.shipped else self.status
            raise IrmLabError(f"Run {self.id} ({kind}) has no stored {contents}.")
        path, expected = self.folder / name, (self.digests or {}).get(name)
        try:
            if expected and file_hash(path) != expected:
                raise IrmLabError(f"{path} is damaged, or belongs to another run.")
        except OSError as error:
            raise IrmLabError(f"Cannot read {path}: {error.strerror}.") from error
        return path
