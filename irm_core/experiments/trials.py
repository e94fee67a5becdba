"""A search's finished trials on disk. Each is a file that is whole or absent."""

import contextlib
import itertools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irm_core.common import InputError, IrmLabError
from irm_core.common.files import drafted

Outcome = dict[str, Any]

_FIGURES = ("score", "avg_acc", "acc_gap", "seeds")


@dataclass(frozen=True)
class Trials:
    folder: Path

    def read(self) -> list[Outcome]:
        """In order, up to the first that is missing or damaged. That one will be tried again."""
        found = self._journalled()
        for number in itertools.count(len(found)):
            try:
                found.append(_checked(json.loads(self._path(number).read_bytes())))
            except (OSError, ValueError, KeyError, TypeError):
                break
        return found

    def write(self, number: int, outcome: Outcome) -> None:
        with drafted(self._path(number)) as draft:
            draft.write_text(json.dumps(outcome), encoding="utf-8")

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

    def _journalled(self) -> list[Outcome]:
        """The first release kept Optuna's journal, whose lines a full disk could cut."""
        found = []
        with contextlib.suppress(OSError):
            for line in self.folder.with_suffix(".log").read_bytes().splitlines():
                with contextlib.suppress(ValueError, KeyError, TypeError):
                    found.append(_checked(json.loads(line)["user_attr"]["outcome"]))
        return found


def _checked(outcome: Any) -> Outcome:
    if not (isinstance(outcome["values"], dict) and all(outcome[name] >= 0 for name in _FIGURES)):
        raise ValueError("This is no trial.")
    return dict(outcome)
