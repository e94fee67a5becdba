"""A kind of task that the backends have never heard of."""

import os

import pytest

from irm_core import InputError
from irm_core.execution.backend import Backend, execute
from irm_core.execution.tasks import ComputeTask


class NoteProcess(ComputeTask):
    def __init__(self, path):
        self.id, self.title, self.path = path.name, path.name, path

    def modelled_seconds(self):
        return 1.0

    def kept(self):
        return int(self.path.read_bytes()) if self.path.exists() else None

    def compute(self, device, observer):
        if self.id == "refused":
            raise InputError("Not this one.")
        self.path.write_bytes(b"%d" % os.getpid())
        return os.getpid()


@pytest.mark.parametrize("workers", [1, 2])
def test_what_is_kept_is_reused_and_a_failure_stops_no_other_task(workers, tmp_path):
    (tmp_path / "kept").write_bytes(b"0")
    tasks = [NoteProcess(tmp_path / name) for name in ("refused", "new", "kept")]
    ended = {task.id: ending for task, ending in execute(tasks, Backend("cpu", workers))}
    assert {name: (e.status, e.result, e.cause, e.reused) for name, e in ended.items()} == {
        "kept": ("finished", 0, "", True),
        "new": ("finished", tasks[1].kept(), "", False),
        "refused": ("failed", None, "Not this one.", False),
    }
    assert (tasks[1].kept() == os.getpid()) == (workers == 1)
