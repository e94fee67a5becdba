"""The options that say where many runs are trained: the device, workers or SLURM."""

import inspect
from typing import Annotated, Any

import typer

from irm_core.cli import flags
from irm_core.common import InputError
from irm_core.execution.backend import Backend
from irm_core.execution.slurm import SlurmOptions


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"SLURM: {text}")


def _backend(
    *,
    device: flags.Device = "auto",
    workers: flags.Workers = 1,
    slurm: Annotated[bool, flags.switch("--slurm", "Submit a SLURM job array.")] = False,
    partition: Annotated[str | None, _option("NAME", "the partition.")] = None,
    account: Annotated[str | None, _option("NAME", "the account.")] = None,
    qos: Annotated[str | None, _option("NAME", "the quality of service.")] = None,
    constraint: Annotated[str | None, _option("FEATURES", "what a node must have.")] = None,
    gpus: Annotated[int, _option("N", "GPUs for each run.")] = 0,
    cpus: Annotated[int, _option("N", "CPUs for each run.")] = 1,
    mem: Annotated[str | None, _option("SIZE", "memory for each run, such as 8G.")] = None,
    time_limit: Annotated[int, _option("MINUTES", "time for each run.")] = 60,
    sbatch: Annotated[list[str] | None, _option("NAME[=VALUE]", "any other sbatch option.")] = None,
) -> Backend:
    others = tuple(sbatch or ())
    cluster = SlurmOptions(partition, account, gpus, cpus, time_limit, mem, qos, constraint, others)
    if not slurm and cluster != SlurmOptions():
        names = ", ".join(f"--{name.replace('_', '-')}" for name in list(_PARAMETERS)[3:])
        raise InputError(f"These options need --slurm: {names}.")
    if slurm and workers > 1:
        raise InputError(f"Give --slurm or --workers {workers}, not both.")
    return Backend(device, workers, cluster if slurm else None)


_PARAMETERS = inspect.signature(_backend).parameters


def with_backend_options(command: flags.Command) -> flags.Command:
    return flags.expanded(command, "backend", _PARAMETERS.values(), _backend)
