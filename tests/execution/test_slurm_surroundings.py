"""The user's variables and a slow file system, with scripts in place of SLURM's commands."""

import os
import sys
from types import SimpleNamespace

import pytest

from irm_core.execution import slurm
from irm_core.execution.tasks import ComputeTask

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are shell scripts")

SBATCH = 'env | grep ^SBATCH_ >> "$HERE/variables"; touch "$HERE/sent"; echo Submitted batch job 7'
# The job is in a hidden partition.
SQUEUE = """case "$*" in *--all*) ;; *) exit 0;; esac
[ -z "$SQUEUE_PARTITION$SQUEUE_STATES" ] && [ -e "$HERE/queued" ] && echo 7; exit 0"""
clock = SimpleNamespace(now=0.0)


class Late(ComputeTask):
    id = title = "late"

    def __init__(self, shows_at):
        self.shows_at = shows_at

    def modelled_seconds(self):
        return 1.0

    def kept(self):
        return "result" if clock.now >= self.shows_at else None

    def compute(self, device, observer):
        raise AssertionError("there is no node")


@pytest.fixture
def here(tmp_path, monkeypatch):
    pytest.importorskip("submitit")
    for name, script in {"sbatch": SBATCH, "squeue": SQUEUE, "srun": "exit 1"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("HERE", str(tmp_path))

    def sleep(seconds):
        clock.now += seconds

    clock.now = 0.0
    monkeypatch.setattr(slurm, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: clock.now))
    return tmp_path


def ending(shows_at, **options):
    ((_, found),) = slurm.on_slurm([Late(shows_at)], slurm.SlurmOptions(**options), "cpu")
    return found


def test_a_result_may_show_a_minute_after_its_job_has_gone(here):
    assert ending(61).result == "result"
    assert "ended with no result" in ending(1_000).cause and clock.now < 150


def test_no_filter_hides_a_job_so_it_is_waited_for_and_not_sent_twice(here, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    monkeypatch.setenv("SQUEUE_STATES", "running")
    ending(0)
    (here / "sent").rename(here / "queued")
    assert ending(200).result == "result"
    assert not (here / "sent").exists()


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, {"ACCOUNT", "PARTITION", "MEM_PER_CPU", "GPUS", "RESERVATION"}),
        ({"partition": "a", "mem": "1G", "gpus": 1}, {"ACCOUNT", "RESERVATION"}),
        ({"account": "a", "sbatch": ("reservation=b",)}, {"PARTITION", "MEM_PER_CPU", "GPUS"}),
    ],
)
def test_a_variable_counts_unless_it_would_override_an_option(here, monkeypatch, options, kept):
    defaults = ["ACCOUNT", "PARTITION", "MEM_PER_CPU", "GPUS", "RESERVATION"]
    for name in [*defaults, "TIMELIMIT", "JOB_NAME", "ARRAY_INX", "CLUSTERS", "WAIT", "OUTPUT"]:
        monkeypatch.setenv(f"SBATCH_{name}", "1")
    before = dict(os.environ)
    ending(0, **options)
    seen = (here / "variables").read_text("utf-8").split()
    assert set(seen) == {f"SBATCH_{name}=1" for name in kept}
    assert dict(os.environ) == before
