"""Do intervals and scans hold when each person has several rows? They are simulated."""

from collections.abc import Iterator
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import Figure
from irm_core import audit

TRIALS = 300
ACCURACY, SITES, COLUMNS = 0.75, 3, 8
# People, the mean number of rows of each, how alike those are, and whether people move.
CASES = list(product((30, 200), (3, 12), (0.3, 1.0), (False, True)))


def made_up(seed: int, people: int, rows: int, likeness: float, move: bool) -> pd.DataFrame:
    """Every cell has the same true accuracy, and no column matters."""
    source = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), source.geometric(1 / rows, people))

    def drawn(values: int, kept: float = 1.0) -> np.ndarray:
        """A row has its person's value, or else one of its own."""
        own = source.integers(values, size=len(person))
        is_kept = source.random(len(person)) < kept
        return np.where(is_kept, source.integers(values, size=people)[person], own)

    label, is_right = drawn(2, 1 - move / 2), drawn(100, likeness**0.5) < 100 * ACCURACY
    columns = {f"c{n}": drawn(2 + n, 1 - n % 2 / 2) for n in range(COLUMNS)}
    answers = {"label": label, "prediction": np.where(is_right, label, 1 - label)}
    site = drawn(SITES, 1 - move / 2)
    return pd.DataFrame({"patient_id": person, "environment": site, **answers, **columns})


def rates(trials: int, *case: Any, unit: str | None = None) -> dict[str, float]:
    """How often each interval covers the truth, and how often something is found."""
    found = []
    for seed in range(trials):
        result = audit(made_up(seed, *case), scan=True, unit=unit)
        spans = result.intervals()
        own = {
            name: spans[name].holds(ACCURACY) for name in ("accuracy", "avg_acc", "balanced_acc")
        }
        found.append(
            own
            | {
                "cells": fmean(
                    cell["low"] <= ACCURACY <= cell["high"] for cell in result.cells or []
                ),
                "acc_gap": spans["acc_gap"].holds(0),
                "marked": any(entry["significant"] for entry in result.scan or []),
                "uneven": result.verdict == "uneven",
            }
        )
    return {name: fmean(trial[name] for trial in found) for name in found[0]}


def repeated_people() -> Iterator[Figure]:
    for case in CASES:
        name, found = "{} people, {} rows, ρ = {}, moving: {}".format(*case), rates(TRIALS, *case)
        marked, uneven = found.pop("marked"), found.pop("uneven")
        yield Figure(f"{name}: least cover", 100 * min(found.values()), "%", at_least=92)
        yield Figure(f"{name}: a column marked", 100 * marked, "%", at_most=8)
        yield Figure(f"{name}: called uneven", 100 * uneven, "%", at_most=8)
