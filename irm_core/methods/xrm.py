"""XRM, Cross-Risk Minimization: twin networks find the groups, and a third is trained on them.

Nothing here reads an attribute or shifted data. The second phase weights the groups equally, which
is one of the authors' three choices; its noise-tolerant loss is our addition.
"""

from __future__ import annotations

import copy
import dataclasses
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from irm_core import penalties
from irm_core.common.lazy import Tensor, torch
from irm_core.common.randomness import generator
from irm_core.common.settings import Setting
from irm_core.datasets.environments import Environment
from irm_core.methods import groups
from irm_core.methods.base import EarlierPhase, Method, Objective, Step
from irm_core.methods.plan import Config
from irm_core.models.kinds import Architecture

if TYPE_CHECKING:
    from irm_core.models.network import Network


class Twins(Method):
    """Each twin learns from its own half of the examples, and relabels the other half."""

    name = "xrm"
    penalised = False
    min_environments = 1

    @classmethod
    def architecture(cls, plain: Architecture, config: Config, environments: int) -> Architecture:
        return dataclasses.replace(plain, members=2)

    def set_up(self) -> None:
        self.labels = groups.labels_of(self.environments)
        source = generator(self.config.seed, "twins")
        self.owners = torch.randint(2, self.labels.shape, generator=source).to(self.device)
        self._starts = [0, *itertools.accumulate(map(len, self.environments))]

    def noise(self, index: int, sizes: Sequence[int], source: torch.Generator) -> Tensor:
        return torch.rand(sum(sizes), generator=source, device=self.device)

    def objective(self, step: Step) -> Objective:
        pairs = list(zip(step.environments, self._starts, strict=False))
        rows = torch.cat([outputs.indices + start for outputs, start in pairs])
        features = torch.cat([outputs.features for outputs, _ in pairs]).chunk(2, dim=1)
        # The twins have a half of the head each. Its one bias would link them, so it stays 0.
        first, second = map(torch.nn.functional.linear, features, step.head.weight.chunk(2, dim=1))
        labels, owners = self.labels[rows], self.owners[rows]
        own = torch.where(owners[:, None] == 0, first, second)
        held_out = torch.where(owners[:, None] == 0, second, first).detach()

        if held_out.shape[1] == 1:
            held_out = torch.cat([torch.zeros_like(held_out), held_out], dim=1)
        classes, (chance, answers) = held_out.shape[1], held_out.softmax(dim=1).max(dim=1)
        flips = step.noise < (chance - 1 / classes) * classes / (classes - 1)

        losses = penalties.losses(own, penalties.targets_of(labels, own))
        cells = owners * classes + labels
        given = [outputs.weights for outputs, _ in pairs if outputs.weights is not None]
        weights = torch.cat(given) if given else torch.ones_like(losses)
        sizes = weights.new_zeros(2 * classes).index_add_(0, cells, weights)
        risk = (losses * weights / sizes[cells]).sum()
        return Objective(risk[None], state=(rows, torch.where(flips, answers, labels)))

    def commit(self, state: tuple[Tensor, Tensor], index: int) -> None:
        self.labels[state[0]] = state[1]

    def flipped(self) -> float:
        """The share of labels that changed. Flipping a whole class away counts for nothing."""
        given = groups.labels_of(self.environments)
        lost_a_class = len(self.labels.unique()) < len(given.unique())
        return 0.0 if lost_a_class else float((self.labels != given).float().mean())

    def marks(self, environments: Sequence[Environment]) -> Tensor:
        """Whether either twin gets each example's original label wrong."""
        labels = groups.labels_of(environments)
        first, second = (groups.answers_of(self._alone(twin), environments) for twin in (0, 1))
        return (first != labels) | (second != labels)

    def _alone(self, twin: int) -> Network:
        network = copy.deepcopy(self.network)
        network.head.weight.data.chunk(2, dim=1)[1 - twin].zero_()
        return network


class Xrm(groups.Weighted):
    name = "xrm"
    title = "XRM"
    summary = "Lets twin networks find where the shortcut fails, then weights those groups equally."
    source = "Pezeshki et al. 2024"
    colour = "#0B6E75"
    needs = ()
    cost = 1.5

    twin_steps = Setting(200, "Steps that the twins train for.", low=1, high=100_000)
    twin_batch_size = Setting(256, "Their batch size.", low=1, high=1_000_000)
    twin_l2 = Setting(1e-3, "Their L2 weight.", high=10)
    twin_tries = Setting(
        3,
        "Pairs of twins, each with three times the L2 weight of the last. The pair that flips the "
        "most labels is kept.",
        low=1,
        high=10,
    )
    checkpoint = Setting(
        "best",
        "Unless the selection names a rule: keep the checkpoint that is best on the worst found "
        "group, or the last.",
        choices=("best", "last"),
    )

    @classmethod
    def picks_checkpoint(cls, config: Config) -> bool:
        return config.settings["checkpoint"] == "best"

    def example_weights(self, train: EarlierPhase) -> list[Tensor]:
        phase = groups.first_phase(
            self.config,
            steps=self.twin_steps,
            batch_size=self.twin_batch_size,
            lr=groups.first_phase_rate(self.config),
            schedule="constant",
        )
        tries = (phase.with_values(l2=self.twin_l2 * 3**i) for i in range(self.twin_tries))
        twins = max((train.with_method(Twins, config) for config in tries), key=Twins.flipped)

        self._validation = self.validation_data.like_training()
        self._found = groups.groups_of(twins.marks([self._validation]), self._validation.labels)
        marks, labels = twins.marks(self.environments), groups.labels_of(self.environments)
        if whole := 2 * len(labels.unique()) - len(groups.groups_of(marks, labels).unique()):
            self.run_notes.append(
                f"For {whole} of {len(labels.unique())} classes, one of XRM's two groups came out "
                "empty. Each such class counts as one group."
            )
        return groups.pooled_weights(groups.balancing_weights(marks, labels), self.environments)

    def validation_score(self, model: Network) -> float:
        correct = groups.answers_of(model, [self._validation]) == self._validation.labels
        return groups.worst_group(correct, self._found)
