"""The part of a config that datasets read. A RunConfig is one; unset fields are None."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, kw_only=True)
class Task(Protocol):
    dataset: str
    preset: str
    seed: int
    data: str | None
    encoding: str | None
    train_betas: tuple[float, ...] | None
    label_noise: float | None
    held_out: str | None
    environment_size: int | None
    network: str | None
    hidden: int | None
