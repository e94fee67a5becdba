"""`irm-lab audit` on a million rows, and how often its scan is wrong."""

import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import IRM_LAB, Figure
from irm_core import audit

ROWS = 1_000_000

# A child's peak memory starts from its parent's, so a small process stands in between.
_PEAK_OF_COMMAND = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def auditing() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder) / "predictions.csv")
        seconds, megabytes = measured(path)
        yield Figure("Auditing a million rows", seconds, "s", at_most=5)
        yield Figure("Auditing a million rows: peak memory", megabytes, "MB", at_most=1000)
        write_far_cell(path := Path(folder) / "far.ods")
        yield Figure(
            "A workbook with a far cell: peak memory", measured(path)[1], "MB", at_most=300
        )


def scanning() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        frame = table_to_scan(np.random.default_rng(0), ROWS, effect=0.15)
        frame.to_csv(path := Path(folder) / "predictions.csv", index=False)
        plain, _ = measured(path, "--attribute", "planted")
        seconds, megabytes = measured(path, "--scan")
    yield Figure("Scanning 20 columns of a million rows", seconds, "s")
    yield Figure("Scanning, against a plain audit of that file", seconds / plain, "×", at_most=5)
    yield Figure("Scanning: peak memory", megabytes, "MB", at_most=2000)


def scan_errors(tables: int = 200) -> Iterator[Figure]:
    """How often a scan marks an unrelated column, and how often it puts the planted one first."""
    source = np.random.default_rng(0)

    def scans(rows: int, effect: float) -> Iterator[Any]:
        return (audit(table_to_scan(source, rows, effect), scan=True).scan for _ in range(tables))

    for rows in (300, 5_000):
        marked = sum(any(entry["significant"] for entry in scan) for scan in scans(rows, 0))
        name = f"Tables of {rows:,} rows in which an unrelated column is marked"
        yield Figure(name, 100 * marked / tables, "%", at_most=10)
    first = sum(scan[0]["column"] == "planted" for scan in scans(5_000, 0.15))
    name = "Tables of 5,000 rows in which a 15-point effect comes first"
    yield Figure(name, 100 * first / tables, "%", at_least=95)


def measured(path: Path, *flags: str) -> tuple[float, float]:
    """Seconds from start to exit, and the peak memory in MB."""
    command = [sys.executable, "-c", _PEAK_OF_COMMAND, *IRM_LAB, "audit", os.fspath(path), *flags]
    started = time.perf_counter()
    peak = int(subprocess.run(command, check=True, capture_output=True).stdout)
    return time.perf_counter() - started, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def table_to_scan(source: np.random.Generator, rows: int, effect: float) -> pd.DataFrame:
    """Twenty columns of words and numbers. Accuracy is lower by `effect` in one group of one."""
    columns: dict[str, Any] = {"planted": source.random(rows) < source.uniform(0.1, 0.5)}
    for place, values in enumerate((2, 2, 2, 3, 4, 5, 8, 12, 20, 50)):
        names, shares = [f"v{value}" for value in range(values)], source.dirichlet([2] * values)
        columns[f"kind_{place}"] = source.choice(names, rows, p=shares)
    for place in range(9):
        columns[f"size_{place}"] = source.lognormal(3, 0.5, rows).round(place % 3 * 2)
    label = source.integers(2, size=rows)
    is_right = source.random(rows) < source.uniform(0.7, 0.97) - effect * columns["planted"]
    return pd.DataFrame({"label": label, "prediction": label ^ ~is_right, **columns})


def write_far_cell(path: Path) -> None:
    """A small table, and a note 1,000 columns to its right and 200,000 rows below it."""
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
    rows = [("label", "prediction", "attribute"), *product((0, 1), repeat=3)]
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    body += (
        '<table:table-row table:number-rows-repeated="200000"><table:table-cell/></table:table-row>'
        '<table:table-row><table:table-cell table:number-columns-repeated="1000"/>'
        f"{cell('note')}</table:table-row>"
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("content.xml", f"<table:table {spaces}>{body}</table:table>")


def write_table(path: Path, rows: int = ROWS) -> None:
    """As pandas saves one: an index, file names, words, and probabilities that all differ."""
    source = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        file.write(",file,label,prediction,attribute\n")
        for row in range(rows):
            label = source.randrange(2)
            place = label ^ (source.random() < 0.2)
            probability = 0.3 * place + 0.7 * source.random()
            file.write(
                f"{row},images/{row:07}.jpg,{label},{probability},{('land', 'sea')[place]}\n"
            )
