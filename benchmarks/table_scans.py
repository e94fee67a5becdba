"""Scans of words, dates and pairs: what they find, what they mark by luck, and their time."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.audit import table_to_scan
from benchmarks.measuring import Figure
from irm_core import audit

WORDS = np.array([f"word{rank}" for rank in range(2_000)])

_CPU_SECONDS = """
import sys, time, pandas
from irm_core import audit
source = sys.argv[1] if sys.argv[1].endswith(".csv") else pandas.read_parquet(sys.argv[1])
times = []
for _ in range(3):
    started = time.process_time()
    audit(source, scan=True)
    times.append(time.process_time() - started)
print(min(times))
"""


def false_alarms(tables: int = 200, seed: int = 0) -> Iterator[Figure]:
    """Each table has 24 columns, with dates and sentences. A person's errors go together."""
    source = np.random.default_rng(seed)
    for rows, people in ((300, 0), (3_000, 0), (1_000, 100)):
        marked = 0
        for _ in range(tables):
            frame = _table(source, rows)
            if people:
                person = source.integers(people, size=rows)
                own = frame.columns[2::2]
                frame[own] = frame[own].iloc[person].set_axis(frame.index)
                frame = _answered(source, frame, source.beta(4, 1, people)[person])
                frame["patient_id"] = person
            marked += bool(_marked(frame))
        name = f"{rows:,} rows{f' of {people} people' * bool(people)}: anything is marked"
        yield Figure(name, 100 * marked / tables, "%", at_most=8)


def planted(tables: int = 30, rows: int = 3_000, seed: int = 1) -> Iterator[Figure]:
    """The planted rows are 60% right, and the others 92%."""
    source = np.random.default_rng(seed)
    is_hard: dict[str, Callable[[pd.DataFrame], Any]] = {
        'text has "word30"': lambda frame: frame.text.str.contains(r"\bword30\b"),
        "seen_on": lambda frame: frame.seen_on >= "2023-09",
        "shift × camera": lambda frame: frame["shift"] != frame.camera,
    }
    for column, rule in is_hard.items():
        frames = (_table(source, rows) for _ in range(tables))
        found = [_marked(_answered(source, f, np.where(rule(f), 0.6, 0.92))) for f in frames]
        first = sum(marked[:1] == [column] for marked in found)
        yield Figure(f"{column} comes first", 100 * first / tables, "%", at_least=95)
    separate: dict[str, Callable[[Any, Any], Any]] = {
        "add up": lambda a, b: 0.95 - 0.25 * a - 0.2 * b,
        "add up in log odds": lambda a, b: expit(3 - 1.5 * a - 1.5 * b),
    }
    for how, chance in separate.items():
        frames = (_table(source, rows) for _ in range(tables))
        found = [_marked(_answered(source, f, chance(f["shift"], f.camera))) for f in frames]
        paired = sum(any("×" in column for column in marked) for marked in found)
        yield Figure(f"Two effects {how}: a pair is marked", 100 * paired / tables, "%", at_most=8)


def speed(rows: int = 100_000) -> Iterator[Figure]:
    """50 columns, against the checkout that IRM_LAB_AGAINST names, whose scan has no pairs."""
    if not (other := os.environ.get("IRM_LAB_AGAINST")):
        sys.exit("Set IRM_LAB_AGAINST to the folder of another checkout.")
    source = np.random.default_rng(0)
    mixed, *more = (table_to_scan(source, rows, 0.15) for _ in range(3))
    mixed = mixed.join([own.iloc[:, 3:18].add_suffix(f"_{at}") for at, own in enumerate(more)])
    numbers = mixed.iloc[:, :3].join(pd.DataFrame(source.random((rows, 49))).add_prefix("x"))
    with tempfile.TemporaryDirectory() as folder:
        mixed.to_csv(file := Path(folder) / "mixed.csv", index=False)
        numbers.to_parquet(frame := Path(folder) / "numbers.parquet")
        for name, path in (
            ("A CSV file of words and numbers", file),
            ("A frame of numbers", frame),
        ):
            theirs, ours = (_seconds(own, path) for own in (Path(other), Path(__file__).parents[1]))
            yield Figure(f"{name}: CPU time", ours, "s")
            yield Figure(f"{name}: against no pairs", ours / theirs, "×", at_most=3)


def _seconds(checkout: Path, table: Path) -> float:
    command = [sys.executable, "-c", _CPU_SECONDS, str(table)]
    return float(subprocess.run(command, cwd=checkout, check=True, capture_output=True).stdout)


def _table(source: np.random.Generator, rows: int) -> pd.DataFrame:
    """Its words follow Zipf's law, and its errors fall at random."""
    shares = 1 / np.arange(1, len(WORDS) + 1)
    words = source.choice(WORDS, (rows, 20), p=shares / shares.sum()).tolist()
    return table_to_scan(source, rows, 0).assign(
        text=[" ".join(own[: source.integers(5, 21)]) for own in words],
        seen_on=(np.datetime64("2023-01-01") + source.integers(365, size=rows)).astype(str),
        shift=source.integers(2, size=rows),
        camera=source.integers(2, size=rows),
    )


def _answered(source: np.random.Generator, frame: pd.DataFrame, chance: Any) -> pd.DataFrame:
    return frame.assign(prediction=frame.label ^ (source.random(len(frame)) > chance))


def _marked(frame: pd.DataFrame) -> list[str]:
    return [entry["column"] for entry in audit(frame, scan=True).scan or [] if entry["significant"]]
