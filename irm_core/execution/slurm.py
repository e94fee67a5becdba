"""Doing tasks as a SLURM job array.

Results come back through the cache, which the nodes must share. `squeue` tells which jobs are
alive, because `sacct` is absent on clusters without accounting.
"""

import getpass
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from irm_core.common import InputError, IrmLabError, checks, describe
from irm_core.common.files import drafted
from irm_core.config import plugins
from irm_core.execution.tasks import ComputeTask, Ending
from irm_core.progress import ignore

T = TypeVar("T")

MAX_ARRAY_SIZE = 1_000  # SLURM's default limit
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 1.0, 30.0
# NFS remembers for up to a minute that a file was not there (its option acdirmax).
SECONDS_FOR_A_RESULT = 65.0

_PASSED_AS_GIVEN = ("partition", "account", "mem", "qos", "constraint")
# A task finds its run by its place in the array, and its job's number is read from sbatch.
_RESERVED = ("array", "clusters", "parsable", "quiet", "test-only", "wait", "wrap")
_SET_BY_SUBMITIT = ("output", "error", "open-mode", "signal")
# The SBATCH_ variables that set or contradict an option, apart from the one with its own name.
_MEMORY = ("MEM_PER_NODE", "MEM_PER_CPU", "MEM_PER_GPU")
_GPUS = ("GRES", "GPUS", "GPUS_PER_NODE", "GPUS_PER_TASK")
_RIVALS = {
    "array": ("ARRAY_INX",),
    "time": ("TIMELIMIT",),
    "cpus-per-task": ("CPUS_PER_GPU",),
    "switches": ("REQ_SWITCH", "WAIT4SWITCH"),
    **dict.fromkeys(("requeue", "no-requeue"), ("REQUEUE", "NO_REQUEUE")),
    **dict.fromkeys(("mem", "mem-per-cpu", "mem-per-gpu"), _MEMORY),
    **dict.fromkeys(("gres", "gpus", "gpus-per-node", "gpus-per-task"), _GPUS),
}


@dataclass(frozen=True)
class SlurmOptions:
    partition: str | None = None
    account: str | None = None
    gpus: int = 0
    cpus: int = 1
    minutes: int = 60
    mem: str | None = None
    qos: str | None = None
    constraint: str | None = None
    sbatch: tuple[str, ...] = ()
    """Any other options, each NAME or NAME=VALUE. They win over the fields above."""

    def __post_init__(self) -> None:
        checks.whole("GPUs for each run", self.gpus, 0, 16)
        checks.whole("CPUs for each run", self.cpus, 1, 1024)
        checks.whole("The time limit in minutes", self.minutes, 1, 1_000_000)
        self.directives()

    def directives(self) -> dict[str, str | bool]:
        """sbatch's long options, by name. True stands for one without a value."""
        own = {
            "job-name": "irm-lab",
            "time": self.minutes,
            "cpus-per-task": self.cpus,
            "gres": self.gpus and f"gpu:{self.gpus}",
            **{name: getattr(self, name) for name in _PASSED_AS_GIVEN},
        }
        found: dict[str, str | bool] = {name: str(value) for name, value in own.items() if value}
        for option in self.sbatch:
            name, equals, value = option.removeprefix("--").partition("=")
            if not re.fullmatch(r"[a-z][a-z0-9-]+", name) or (equals and not value):
                raise InputError(
                    "--sbatch takes a long option as NAME or NAME=VALUE, such as "
                    f"mail-type=END; got {option!r}."
                )
            if name in _RESERVED:
                raise InputError(
                    f"--sbatch cannot set {name}: IRM Lab would lose track of the jobs."
                )
            found[name] = value or True
        for name, given in found.items():
            if not str(given).isprintable():  # each is one line of a shell script
                raise InputError(f"SLURM's {name} must be one line of plain text; got {given!r}.")
        return found


def on_slurm(
    tasks: Sequence[ComputeTask[T]], options: SlurmOptions, device: str
) -> Iterator[tuple[ComputeTask[T], Ending[T]]]:
    """Yield each task as it ends. Those that an earlier call left in the queue are waited for."""
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs sbatch, which is not on the PATH. Here, use --workers.")
    notes = _Notes(tasks[0].cache / "slurm")
    alive = _live_jobs()
    if alive is None:
        raise IrmLabError("squeue cannot reach the SLURM controller, so nothing was submitted.")
    unsent = [task for task in tasks if notes.job(task.id) not in alive]
    for start in range(0, len(unsent), MAX_ARRAY_SIZE):
        _submit(unsent[start : start + MAX_ARRAY_SIZE], notes, options, device)

    jobs = {task: notes.job(task.id) for task in tasks}
    gone_since: dict[ComputeTask[T], float] = {}
    pause = FIRST_POLL_SECONDS
    while jobs:
        time.sleep(pause)
        pause = min(pause * 1.1, LONGEST_POLL_SECONDS)
        alive, now = _live_jobs(), time.monotonic()
        for task, job in list(jobs.items()):
            if alive is not None and job in alive:
                gone_since.pop(task, None)
            elif alive is not None:
                gone_since.setdefault(task, now)
            result, cause = task.kept(), notes.failure(task.id)
            if result is not None:
                del jobs[task]
                yield task, Ending("finished", result)
            elif cause or now - gone_since.get(task, now) > SECONDS_FOR_A_RESULT:
                del jobs[task]
                cause = cause or (
                    f"SLURM task {job} ended with no result: it was cancelled, or ran out "
                    f"of time or memory. Its logs are in {notes.folder}."
                )
                yield task, Ending("failed", cause=cause)


@dataclass(frozen=True)
class _Notes:
    """For each task: the job that it was given to and, if that failed, why."""

    folder: Path

    def job(self, key: str) -> str:
        return self._read(f"{key}.task")

    def failure(self, key: str) -> str:
        return self._read(f"{key}.failure")

    def write(self, name: str, text: str) -> None:
        with drafted(self.folder / name) as draft:
            draft.write_text(text, encoding="utf-8")

    def _read(self, name: str) -> str:
        path = self.folder / name
        return path.read_text(encoding="utf-8") if path.is_file() else ""


def _submit(
    tasks: Sequence[ComputeTask[T]], notes: _Notes, options: SlurmOptions, device: str
) -> None:
    try:
        import submitit
    except ImportError as error:
        raise InputError('--slurm needs submitit. In a clone: pip install ".[slurm]"') from error

    executor = submitit.SlurmExecutor(notes.folder, max_num_timeout=0)
    directives = options.directives()
    executor.update_parameters(
        time=options.minutes,
        use_srun=False,  # a run is one process
        # Under submitit's own spelling, they replace its defaults.
        additional_parameters={name.replace("-", "_"): value for name, value in directives.items()},
    )
    for task in tasks:
        (notes.folder / f"{task.id}.failure").unlink(missing_ok=True)
    work = partial(_on_node, notes, plugins.loaded_files(), device)
    try:
        with _not_overridden([*directives, *_RESERVED, *_SET_BY_SUBMITIT]):
            jobs = executor.map_array(work, tasks)
    except submitit.core.utils.FailedJobError as error:
        asked = " ".join(
            f"--{name}={value}".removesuffix("=True") for name, value in directives.items()
        )
        raise InputError(f"SLURM refused the jobs ({asked}): {error}") from error
    for task, job in zip(tasks, jobs, strict=True):
        notes.write(f"{task.id}.task", str(job.job_id))


@contextmanager
def _not_overridden(options: Sequence[str]) -> Iterator[None]:
    """sbatch prefers its variables to a script's options, and submitit gives it our environment."""
    rivals = {
        f"SBATCH_{name}"
        for option in options
        for name in (option.upper().replace("-", "_"), *_RIVALS.get(option, ()))
    }
    hidden = {name: os.environ.pop(name) for name in rivals & os.environ.keys()}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _on_node(notes: _Notes, plugin_files: list[Path], device: str, task: ComputeTask[T]) -> None:
    try:
        plugins.load_once(plugin_files)
        if task.current_id() != task.id:
            raise IrmLabError("Its method or its data changed after it was submitted.")
        task.compute(device, ignore)
    except Exception as error:
        notes.write(f"{task.id}.failure", describe(error))
        raise


def _live_jobs() -> set[str] | None:
    """The user's waiting and running jobs, or None if the controller did not answer."""
    # Without --all, it leaves out hidden partitions. Its variables filter and reformat the list.
    flags = ["--all", "--noheader", "--array", "--format=%i", f"--user={getpass.getuser()}"]
    unfiltered = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("SQUEUE_") or name == "SQUEUE_FEDERATION"
    }
    answer = subprocess.run(
        ["squeue", *flags], capture_output=True, encoding="utf-8", env=unfiltered, check=False
    )
    return set(answer.stdout.split()) if answer.returncode == 0 else None
