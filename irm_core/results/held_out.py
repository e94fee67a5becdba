"""Leave one domain out: a run for each domain, and the accuracy on the one that it never saw."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from irm_core import datasets
from irm_core.common import InputError
from irm_core.config import RunConfig
from irm_core.results import comparison
from irm_core.results.comparison import Spread
from irm_core.runs import Run
from irm_core.scores.evaluation import DomainScore
from irm_core.sweep import Sweep, plan_sweep


def every_domain(base: Mapping[str, Any]) -> list[str]:
    config = RunConfig.of_task(base)
    domains = datasets.get(config.dataset).domains(config)
    if not domains:
        raise InputError(
            f"{config.dataset} has no domains to leave out. Use pacs, vlcs, a folder laid out "
            "as root/domain/class/image, or a table with --environment."
        )
    return domains


def plan(
    base: Mapping[str, Any],
    domains: Sequence[str],
    axes: Mapping[str, Sequence[Any]],
    hold: str | None = None,
) -> Sweep:
    """A sweep for each domain, so that each gets the preset that was tuned without it."""
    sweeps = [plan_sweep({**base, "held_out": domain}, axes, hold) for domain in domains]
    return Sweep({key: config for sweep in sweeps for key, config in sweep.configs.items()})


@dataclass(frozen=True)
class Row:
    """Runs that differ only in their seed and their held-out domain."""

    label: str
    accuracies: dict[str, dict[int, float]]
    """By held-out domain and seed."""

    def on(self, domain: str) -> Spread | None:
        by_seed = self.accuracies.get(domain)
        return Spread.of(list(by_seed.values())) if by_seed else None

    def mean(self, domains: Sequence[str]) -> Spread | None:
        """Over the seeds that have every domain: without a hard one, a mean would flatter."""
        columns = [self.accuracies.get(domain, {}) for domain in domains]
        seeds = set(columns[0]).intersection(*columns)
        means = [fmean(column[seed] for column in columns) for seed in sorted(seeds)]
        return Spread.of(means) if means else None


def table(runs: Iterable[Run], domains: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """A header and rows of held-out accuracy, in percent."""
    scored = [(run, run.score) for run in runs if isinstance(run.score, DomainScore)]
    labels = comparison.labels([run.config for run, _ in scored], leave_out=["held_out"])
    found: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for (run, score), label in zip(scored, labels, strict=True):
        for domain in (domain for domain in score.domains if domain.held_out):
            found[label][domain.name][run.config.seed] = domain.acc
    lines = []
    for row in (Row(label, accuracies) for label, accuracies in found.items()):
        cells = [*map(row.on, domains), row.mean(domains)]
        lines.append([row.label, *(cell.percent() if cell else "" for cell in cells)])
    return ["Held-out accuracy %", *domains, "Mean"], lines
