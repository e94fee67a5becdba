"""Running irm-lab as a user does."""

import io
import json
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from irm_core.cli import main

ROOT = Path(__file__).parent.parent
IRM_LAB = [sys.executable, "-m", "irm_core"]
TINY = ["--hidden", "8", "--steps", "10"]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def irm_lab(*arguments):
    """In this process, to spare each test the import of torch."""
    out, err = io.StringIO(), io.StringIO()
    words = mock.patch.object(sys, "argv", ["irm-lab", *map(str, arguments)])
    with words, redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as ending:
            status = ending.code
    return Result(status, out.getvalue(), err.getvalue())


def irm_lab_process(*arguments):
    command = [*IRM_LAB, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    return Result(done.returncode, done.stdout, done.stderr)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value
