"""A search's finished trials on disk. Each is a file that is whole or absent."""

import itertools
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from irm_core.common import InputError, IrmLabError
from irm_core.common.files import drafted


@dataclass(frozen=True)
class Attempt:
    """One seed of a trial, on validation data."""

    score: float
    avg_acc: float
    acc_gap: float
    worst_group_acc: float
    verdict: str
    held_out: str | None = None
    """The training domain that was left out, and gave the score."""
    replicates: tuple[float, ...] = ()
    """The score with each block of rows counted twice, which pairs it with another trial's."""
    own_reach: float = 0.0
    """Half the score's 95% interval, for rows that cannot be paired."""


@dataclass(frozen=True)
class Outcome:
    """One trial."""

    values: dict[str, Any]
    """The searched fields, as arguments for RunConfig."""
    point: dict[str, Any] | None
    """The same for Optuna, unrounded. None for defaults that lie outside the ranges."""
    score: float
    """The mean over all seeds. For a trial that stopped early, it is an estimate."""
    attempts: tuple[Attempt, ...]

    @property
    def scores(self) -> list[float]:
        return [attempt.score for attempt in self.attempts]

    def mean(self, figure: str) -> float:
        return fmean(getattr(attempt, figure) for attempt in self.attempts)


@dataclass(frozen=True)
class Trials:
    folder: Path

    def read(self) -> list[Outcome]:
        """In order, up to the first that is missing or damaged. That one will be tried again."""
        found = []
        for number in itertools.count():
            try:
                found.append(_checked(json.loads(self._path(number).read_bytes())))
            except (OSError, ValueError, KeyError, TypeError):
                break
        return found

    def write(self, number: int, outcome: Outcome) -> None:
        with drafted(self._path(number)) as draft:
            draft.write_text(json.dumps(asdict(outcome)), encoding="utf-8")

    def check_writable(self) -> None:
        """Fail now, and not after a trial."""
        try:
            with drafted(self.folder / ".writable") as draft:
                draft.write_bytes(b"\n")
        except IrmLabError as error:
            cause = getattr(error.__cause__, "strerror", error)
            raise InputError(
                f"Cannot save the search in {self.folder.parent}: {cause}. Set IRM_LAB_CACHE to a "
                "folder that you can write to."
            ) from error

    def _path(self, number: int) -> Path:
        return self.folder / f"{number}.json"


def _checked(stored: Any) -> Outcome:
    attempts = tuple(
        Attempt(**each | {"replicates": tuple(map(float, each["replicates"]))})
        for each in stored["attempts"]
    )
    outcome = Outcome(dict(stored["values"]), stored["point"], float(stored["score"]), attempts)
    if not all(outcome.mean(name) >= 0 for name in ("score", "avg_acc", "acc_gap")):
        raise ValueError("This is no trial.")
    return outcome
