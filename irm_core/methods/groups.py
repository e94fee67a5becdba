"""What the methods that weight groups of examples share.

A list of tensors has one for each training environment. Groups are numbered by `groups_of`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from irm_core import datasets
from irm_core.common import InputError
from irm_core.common.lazy import Tensor, torch
from irm_core.common.settings import Range, Setting
from irm_core.datasets.environments import Environment
from irm_core.methods.base import OPTIMISER_SEARCH, EarlierPhase, Method, Objective, Step
from irm_core.methods.outputs import Outputs
from irm_core.methods.plan import Config

if TYPE_CHECKING:
    from irm_core.models.network import Network

PROBE_BATCH_SIZE = 128
PROBE_RATE = 2e-3


def groups_of(marks: Tensor, labels: Tensor) -> Tensor:
    """A number from 0 up for each pair of a mark and a label that occurs."""
    return (marks.long() * (labels.max() + 1) + labels).unique(return_inverse=True)[1]


def balancing_weights(marks: Tensor, labels: Tensor) -> Tensor:
    """The inverse size of each example's (mark, label) group, scaled to a mean of 1."""
    groups = groups_of(marks, labels)
    weights = 1 / groups.bincount()[groups]
    return weights / weights.mean()


def worst_group(correct: Tensor, groups: Tensor) -> float:
    sizes = groups.bincount()
    right = groups[correct].bincount(minlength=len(sizes))
    return float((right / sizes)[sizes > 0].min())


def labels_of(environments: Sequence[Environment]) -> Tensor:
    return torch.cat([environment.labels for environment in environments])


def answers_of(model: Network, environments: Sequence[Environment]) -> Tensor:
    from irm_core.batches.predicting import predict

    return torch.cat([predict(model, environment) for environment in environments])


def attributes_of(environments: Sequence[Environment], config: Config) -> Tensor:
    """Every example's attribute. Natural domains have none, so there it is the domain."""
    if config.train_betas is None:
        return torch.cat([torch.full_like(own.labels, i) for i, own in enumerate(environments)])
    known = [own.attributes for own in environments if own.attributes is not None]
    if len(known) < len(environments):
        raise InputError(
            f"{config.method} needs the attribute of each training example, and {config.dataset} "
            "does not give it. xrm and jtt train without."
        )
    return torch.cat(known)


def by_environment(values: Tensor, environments: Sequence[Environment]) -> list[Tensor]:
    return list(values.split([len(environment) for environment in environments]))


def pooled_weights(weights: Tensor, environments: Sequence[Environment]) -> list[Tensor]:
    """The loop gives every environment an equal say. With these, each example has its weight."""
    parts = by_environment(weights / weights.mean(), environments)
    return [part * (len(part) * len(parts) / len(weights)) for part in parts]


def natural_weights(environments: Sequence[Environment], config: Config) -> list[Tensor] | None:
    """In a whole split each example counts once. Equal environments would balance the attribute."""
    if not config.whole_split:
        return None
    ones = torch.ones_like(labels_of(environments), dtype=torch.float32)
    return pooled_weights(ones, environments)


def first_phase(config: Config, **fields: Any) -> Config:
    """Plain ERM with the same data and network."""
    return config.with_values(method="erm", recipe="plain", settings={}, **fields)


def first_phase_rate(config: Config) -> float:
    """The network's own, since the run's rate is tuned for the second phase."""
    return datasets.get(config.dataset).network_of(config).optimiser.get("lr", PROBE_RATE)


class Weighted(Method):
    """ERM on the weights that `example_weights` gives."""

    in_paper = False
    penalised = False
    min_environments = 1
    search = OPTIMISER_SEARCH

    robustness = Setting(
        0.7,
        "Exponent q of the generalised cross-entropy, which discounts labels that look wrong; "
        "0 is the ordinary loss.",
        high=1,
        search=Range(0.1, 1, log=False),
    )

    def objective(self, step: Step) -> Objective:
        return Objective(step.risks(), risk=step.mean(self._robust_risk))

    def _robust_risk(self, outputs: Outputs) -> Tensor:
        if self.robustness == 0:
            return outputs.risk
        # (1 − pᵠ)/q, where p = exp(−loss) is the chance given to the label.
        return outputs.average(-(-self.robustness * outputs.losses).expm1() / self.robustness)


class Probing(Method):
    """It starts with a weak model, which is taken to learn the shortcut and little else."""

    probe_steps = Setting(200, "Steps that the weak model trains for.", low=1, high=100_000)
    probe_l2 = Setting(
        0.01, "The L2 weight that keeps that model weak.", high=10, search=Range(3e-3, 3e-2)
    )

    def probe_answers(self, train: EarlierPhase, rate: float = PROBE_RATE) -> Tensor:
        length = {"batch_size": PROBE_BATCH_SIZE, "steps": self.probe_steps}
        probe = train(first_phase(self.config, **length, lr=rate, l2=self.probe_l2))
        return answers_of(probe, self.environments)
