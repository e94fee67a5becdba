"""Training a sweep's runs as a SLURM job array.

Results come back through the store, which the nodes must share. `squeue` tells which tasks are
alive, because `sacct` is absent on clusters without accounting.
"""

import dataclasses
import getpass
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from irm_core.common import InputError, IrmLabError, checks, describe
from irm_core.common.files import drafted
from irm_core.config import RunConfig, plugins
from irm_core.runs import Run, Store, run_id
from irm_core.training.runner import attempt

T = TypeVar("T")

MAX_ARRAY_SIZE = 1_000  # SLURM's default limit
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 1.0, 30.0
# A shared file system may show a task's result a little after the task has gone.
POLLS_BEFORE_GIVING_UP = 3

_PASSED_AS_GIVEN = ("partition", "account", "mem", "qos", "constraint")
# A task finds its run by its place in the array, and its job's number is read from sbatch.
_RESERVED = ("array", "clusters", "parsable", "quiet", "test-only", "wait", "wrap")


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


def train_on_slurm(
    configs: Mapping[str, RunConfig], store: Store, options: SlurmOptions, device: str = "auto"
) -> Iterator[Run]:
    """Yield each run as it ends. Tasks that an earlier call left in the queue are waited for."""
    work = {
        key: partial(_train, store.folder, device, key, config.to_dict())
        for key, config in configs.items()
    }
    for key, run, cause in on_slurm(work, store.reusable, store.folder.parent, options):
        yield (
            dataclasses.replace(run, cached=False) if run else Run.failed(key, configs[key], cause)
        )


def on_slurm(
    work: Mapping[str, Callable[[], None]],
    result_of: Callable[[str], T | None],
    cache: Path,
    options: SlurmOptions,
) -> Iterator[tuple[str, T | None, str]]:
    """Run each piece of work as a task. Yield its key, and its result or why it has none."""
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs sbatch, which is not on the PATH. Here, use --workers.")
    notes = _Notes(cache / "slurm")
    alive = _live_tasks()
    if alive is None:
        raise IrmLabError("squeue cannot reach the SLURM controller, so nothing was submitted.")
    tasks = {key: task for key in work if (task := notes.task(key)) in alive}
    unsent = [key for key in work if key not in tasks]
    for start in range(0, len(unsent), MAX_ARRAY_SIZE):
        array = {key: work[key] for key in unsent[start : start + MAX_ARRAY_SIZE]}
        tasks |= _submit(array, notes, options)

    absences = dict.fromkeys(tasks, 0)
    pause = FIRST_POLL_SECONDS
    while absences:
        time.sleep(pause)
        pause = min(pause * 1.1, LONGEST_POLL_SECONDS)
        alive = _live_tasks()
        for key in list(absences):
            absences[key] += alive is not None and tasks[key] not in alive
            result, cause = result_of(key), notes.failure(key)
            if result:
                del absences[key]
                yield key, result, ""
            elif cause or absences[key] >= POLLS_BEFORE_GIVING_UP:
                del absences[key]
                cause = cause or (
                    f"SLURM task {tasks[key]} ended with no result: it was cancelled, or ran out "
                    f"of time or memory. Its logs are in {notes.folder}."
                )
                yield key, None, cause


@dataclass(frozen=True)
class _Notes:
    """For each run: the task that it was given to and, if that failed, why."""

    folder: Path

    def task(self, key: str) -> str:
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
    work: Mapping[str, Callable[[], None]], notes: _Notes, options: SlurmOptions
) -> dict[str, str]:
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
    for key in work:
        (notes.folder / f"{key}.failure").unlink(missing_ok=True)
    task = partial(_on_node, notes, plugins.loaded_files())
    try:
        jobs = executor.map_array(task, work, work.values())
    except submitit.core.utils.FailedJobError as error:
        asked = " ".join(
            f"--{name}={value}".removesuffix("=True") for name, value in directives.items()
        )
        raise InputError(f"SLURM refused the jobs ({asked}): {error}") from error
    tasks = {key: str(job.job_id) for key, job in zip(work, jobs, strict=True)}
    for key, name in tasks.items():
        notes.write(f"{key}.task", name)
    return tasks


def _on_node(notes: _Notes, plugin_files: list[Path], key: str, work: Callable[[], None]) -> None:
    try:
        plugins.load_once(plugin_files)
        work()
    except Exception as error:
        notes.write(f"{key}.failure", describe(error))
        raise


def _train(folder: Path, device: str, key: str, fields: dict[str, Any]) -> None:
    config = RunConfig(**fields)
    if run_id(config) != key:
        raise IrmLabError("Its method or its data changed after it was submitted.")
    run = attempt(config, device=device, store=Store(folder))
    if run.status == "failed":
        raise IrmLabError(run.message)


def _live_tasks() -> set[str] | None:
    """The user's waiting and running tasks, or None if the controller did not answer."""
    command = ["squeue", "--noheader", "--array", "--format=%i", f"--user={getpass.getuser()}"]
    answer = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    return set(answer.stdout.split()) if answer.returncode == 0 else None
