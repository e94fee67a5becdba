"""Leave one domain out: a run for each domain, and the accuracy on the one that it never saw."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from irm_core.results import naming
from irm_core.results.groups import Spread
from irm_core.runs import Run
from irm_core.scores.evaluation import DomainScore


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
    labels = naming.labels([run.config for run, _ in scored], leave_out=["held_out"])
    found: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for (run, score), label in zip(scored, labels, strict=True):
        for domain in (domain for domain in score.domains if domain.held_out):
            found[label][domain.name][run.config.seed] = domain.acc
    lines = []
    for row in (Row(label, accuracies) for label, accuracies in found.items()):
        cells = [*map(row.on, domains), row.mean(domains)]
        lines.append([row.label, *(cell.percent() if cell else "" for cell in cells)])
    return ["Held-out accuracy %", *domains, "Mean"], lines
