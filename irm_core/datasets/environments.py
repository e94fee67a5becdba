"""Environments and evaluation sets: what a dataset hands to training."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from irm_core.common.lazy import Tensor, torch


class Environment(ABC):
    """Labelled examples. Indices live on the same device as the labels."""

    labels: Tensor
    attributes: Tensor | None = None
    """Each example's spurious attribute, as a number. Only methods that declare it may look."""
    units: Tensor | None = None
    """On the CPU, a number for each example's person or case, if some have several examples."""
    resident: bool = True
    """Whether all inputs fit on the device at once. Photographs stream instead."""
    rows_at_once: int = 2048
    """How many go through a network together when it is scored."""

    def __len__(self) -> int:
        return len(self.labels)

    @abstractmethod
    def inputs(self, indices: Tensor) -> Tensor: ...

    def all_indices(self) -> Tensor:
        return torch.arange(len(self), device=self.labels.device)


class TensorEnvironment(Environment):
    def __init__(self, inputs: Tensor, labels: Tensor) -> None:
        self._inputs = inputs
        self.labels = labels

    def inputs(self, indices: Tensor) -> Tensor:
        return self._inputs.index_select(0, indices)


@dataclass(frozen=True)
class ShiftSet:
    """Examples with clean labels, parted by whether their attribute agrees with the label."""

    agree: Environment
    disagree: Environment
    label_noise: float
    pairing: tuple[Tensor, Tensor] | None = None
    """If both hold the same images, repainted: the indices that put each in one shared order."""
    label_names: tuple[str, ...] = ()
    attribute_names: tuple[str, ...] = ()
    """Without names, cells go by number."""
    attributes: tuple[Tensor, Tensor] | None = None
    """Each example's attribute, for both parts. It is needed unless attribute y agrees with
    label y and there are two of each."""


@dataclass(frozen=True, kw_only=True)
class TwoShortcutSet(ShiftSet):
    """Two labels and two repainted shortcuts. As a ShiftSet, it has the second as in training."""

    by_second: tuple[ShiftSet, ShiftSet]
    """The same images with the second shortcut agreeing, and with it disagreeing."""
    names: tuple[str, str]
    second_names: tuple[str, str]
    betas: tuple[float, float]
    """The mean training β of each shortcut."""

    def passes(self) -> list[tuple[Environment, Tensor]]:
        """With both agreeing, the first only, the second only, and neither.

        Each comes with the indices that put its images in one shared order.
        """
        return [
            ((own.agree, own.disagree)[side], own.pairing[side].cpu())
            for side in (0, 1)
            for own in self.by_second
            if own.pairing
        ]


@dataclass(frozen=True)
class DomainSet:
    domains: dict[str, Environment]
    held_out: str | None = None
    label_names: tuple[str, ...] = ()


EvaluationSet = ShiftSet | DomainSet


@dataclass(frozen=True)
class Data:
    train: list[Environment]
    validation: EvaluationSet
    test: EvaluationSet
    input_shape: tuple[int, ...]
    classes: int
    notes: tuple[str, ...] = ()
    """What to know about this copy of the data. They are stored with the run."""
    scaling: Tensor | None = None
    """For frozen features: a row that was subtracted from them, and a row that multiplied them."""
    drawn_betas: tuple[float, ...] | None = None
    """Where environments are drawn from groups: each one's β, after rounding to whole examples."""
    probes: Tensor | None = None
    """A few inputs, whose answers every checkpoint records for the pages. They steer nothing."""
    encoder: str = ""
    """For a table: how its columns became inputs, as JSON. It is stored with the weights."""
    pixel_range: tuple[float, float] | None = None
    """For pictures of more than 8 bits: the values that became black and white."""
