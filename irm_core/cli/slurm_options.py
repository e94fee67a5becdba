"""The SLURM options, declared once for every command that trains many runs."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from irm_core.common import InputError
from irm_core.execution.slurm import SlurmOptions


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"SLURM: {text}")


def _cluster(
    *,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit a SLURM job array.")] = False,
    partition: Annotated[str | None, _option("NAME", "the partition.")] = None,
    account: Annotated[str | None, _option("NAME", "the account.")] = None,
    qos: Annotated[str | None, _option("NAME", "the quality of service.")] = None,
    constraint: Annotated[str | None, _option("FEATURES", "what a node must have.")] = None,
    gpus: Annotated[int, _option("N", "GPUs for each run.")] = 0,
    cpus: Annotated[int, _option("N", "CPUs for each run.")] = 1,
    mem: Annotated[str | None, _option("SIZE", "memory for each run, such as 8G.")] = None,
    time_limit: Annotated[int, _option("MINUTES", "time for each run.")] = 60,
    sbatch: Annotated[list[str] | None, _option("NAME[=VALUE]", "any other sbatch option.")] = None,
) -> SlurmOptions | None:
    others = tuple(sbatch or ())
    cluster = SlurmOptions(partition, account, gpus, cpus, time_limit, mem, qos, constraint, others)
    if not slurm and cluster != SlurmOptions():
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in list(_PARAMETERS)[1:])
        raise InputError(f"These options need --slurm: {flags}.")
    return cluster if slurm else None


_PARAMETERS = inspect.signature(_cluster).parameters


def with_slurm_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put the options in the place of the command's `cluster`, which is None without --slurm."""

    @functools.wraps(command)
    def wrapper(*first: Any, **given: Any) -> None:
        cluster = _cluster(**{name: given.pop(name) for name in _PARAMETERS})
        if cluster and given.get("workers", 1) > 1:
            raise InputError(f"Give --slurm or --workers {given['workers']}, not both.")
        command(*first, cluster=cluster, **given)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for own in inspect.signature(command).parameters.values()
        for parameter in (_PARAMETERS.values() if own.name == "cluster" else [own])
    ]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
