"""`irm-lab audit` on a million rows."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import IRM_LAB, Figure

ROWS = 1_000_000

# A child's peak memory starts from its parent's, so a small process stands in between.
_PEAK_OF_COMMAND = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def auditing() -> Iterator[Figure]:
    """Seconds from start to exit, and the peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder) / "predictions.csv")
        command = [sys.executable, "-c", _PEAK_OF_COMMAND, *IRM_LAB, "audit", os.fspath(path)]
        started = time.perf_counter()
        peak = int(subprocess.run(command, check=True, capture_output=True).stdout)
        seconds = time.perf_counter() - started
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    yield Figure("Auditing a million rows", seconds, "s", at_most=5)
    yield Figure("Auditing a million rows: peak memory", megabytes, "MB", at_most=1000)


def write_table(path: Path, rows: int = ROWS) -> None:
    """As pandas saves one: an index, file names, words, and probabilities that all differ."""
    source = random.Random(0)
    with path.open("w") as file:
        file.write(",file,label,prediction,attribute\n")
        for row in range(rows):
            label = source.randrange(2)
            place = label ^ (source.random() < 0.2)
            probability = 0.3 * place + 0.7 * source.random()
            file.write(
                f"{row},images/{row:07}.jpg,{label},{probability},{('land', 'sea')[place]}\n"
            )
