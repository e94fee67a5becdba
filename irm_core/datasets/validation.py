"""Validation examples as a practitioner would have them: each once, and with noisy labels.

Scoring uses clean labels and every repainting of an image, which no method may learn from.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import torch
from torch import Tensor

from irm_core.common.randomness import generator
from irm_core.datasets.base import Task
from irm_core.datasets.environments import (
    DomainSet,
    Environment,
    EvaluationSet,
    ShiftSet,
    TwoShortcutSet,
)
from irm_core.datasets.shifts.colouring import flipped


class Selected(Environment):
    """Some rows of several environments, which are numbered as if those were joined."""

    def __init__(self, parts: Sequence[Environment], rows: Tensor, labels: Tensor) -> None:
        device = parts[0].labels.device
        self._parts, self._rows, self.labels = parts, rows.to(device), labels.to(device)
        self.resident = all(part.resident for part in parts)
        self.rows_at_once = parts[0].rows_at_once

    def inputs(self, indices: Tensor) -> Tensor:
        rows, order = self._rows[indices].sort()
        found = []
        for part in self._parts:
            if len(own := rows[(rows >= 0) & (rows < len(part))]):
                found.append(part.inputs(own))
            rows = rows - len(part)
        return torch.cat(found)[order.argsort()]


@dataclass(frozen=True)
class Validation:
    _set: EvaluationSet
    _config: Task
    _training_sizes: tuple[int, ...] = ()

    def like_training(self) -> Environment:
        """Examples in which the shortcut holds as often as in training, without attributes."""
        if isinstance(self._set, TwoShortcutSet):
            return self._crossed(self._set, self._set.betas)[0]
        betas = self._config.train_betas
        sizes = self._training_sizes if self._config.whole_split else None
        return self._drawn(fmean(betas, sizes) if betas else None)[0]

    def with_attributes(self) -> Environment:
        """Every example, with its attribute or domain. Repainted ones are drawn at β = 0.5."""
        repainted = isinstance(self._set, ShiftSet) and self._set.pairing is not None
        if isinstance(self._set, TwoShortcutSet):
            examples, attributes = self._crossed(self._set, (0.5, 0.5))
        else:
            examples, attributes = self._drawn(0.5 if repainted else None)
        examples.attributes = attributes.to(examples.labels.device)
        return examples

    def _crossed(self, both: TwoShortcutSet, betas: Sequence[float]) -> tuple[Environment, Tensor]:
        parts, orders = zip(*both.passes(), strict=True)
        clean, source = parts[0].labels.cpu()[orders[0]], generator(self._config.seed, "validation")
        labels = flipped(clean, both.label_noise, source)
        first, second = (flipped(labels, beta, source) for beta in betas)
        part = 2 * (first ^ clean) + (second ^ clean)
        rows = part * len(clean) + torch.stack(orders).gather(0, part[None])[0]
        return Selected(parts, rows, labels), 2 * first + second

    def _drawn(self, beta: float | None) -> tuple[Environment, Tensor]:
        if isinstance(self._set, DomainSet):
            parts = [own for name, own in self._set.domains.items() if name != self._set.held_out]
            labels = torch.cat([part.labels.cpu() for part in parts])
            domains = torch.repeat_interleave(torch.tensor(list(map(len, parts))))
            return Selected(parts, torch.arange(len(labels)), labels), domains

        parts = [self._set.agree, self._set.disagree]
        source = generator(self._config.seed, "validation")
        first, second = (part.labels.cpu() for part in parts)
        clean, known = torch.cat([first, second]), self._set.attributes
        attributes = torch.cat(known).cpu() if known else torch.cat([first, 1 - second])
        pairing = self._set.pairing
        flips = torch.rand(len(pairing[0] if pairing else clean), generator=source)
        flips = flips < self._set.label_noise
        if pairing:
            # A flipped label disagrees with the painting that agreed with the clean one.
            agreeing = (torch.rand(len(flips), generator=source) < (beta or 0.0)) == flips
            rows = torch.where(agreeing, pairing[0].cpu(), pairing[1].cpu() + len(first))
            labels = clean[rows] ^ flips
        else:
            rows, labels = torch.arange(len(clean)), clean ^ flips
            if beta is not None:
                rows = _thinned(labels, (rows < len(first)) != flips, beta, source)
                labels = labels[rows]
        return Selected(parts, rows, labels), attributes[rows]


def _thinned(labels: Tensor, agrees: Tensor, beta: float, source: torch.Generator) -> Tensor:
    """As many rows as can be had if, for each label, a share β of them is to disagree."""
    order, kept = torch.randperm(len(labels), generator=source), []
    for label in labels.unique():
        own = order[labels[order] == label]
        sides = own[agrees[own]], own[~agrees[own]]
        pairs = list(zip(sides, (1 - beta, beta), strict=True))
        count = max(1, min(len(rows) / share for rows, share in pairs if share))
        kept += [rows[: round(count * share)] for rows, share in pairs]
    return torch.cat(kept) if any(map(len, kept)) else order
