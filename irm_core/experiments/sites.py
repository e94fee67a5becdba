"""Comparing methods with each site held out in turn, and fitting the chosen one on all sites."""

from collections.abc import Iterable, Mapping
from typing import Any

from irm_core import datasets, methods
from irm_core.common import InputError, checks
from irm_core.config import RunConfig
from irm_core.config.readiness import plan_of
from irm_core.datasets.domains.dataset import DomainDataset
from irm_core.datasets.domains.holding_out import NO_DOMAIN
from irm_core.datasets.folder import Folder
from irm_core.datasets.table import TableDataset
from irm_core.experiments.comparison import Entry
from irm_core.experiments.contest import Contest, Cost, Work, listed_methods
from irm_core.experiments.grid import MAX_RUNS, every_domain
from irm_core.experiments.site_comparison import SiteComparison
from irm_core.results.standings import YARDSTICKS, Ranking, Standing
from irm_core.scores.betas import Grid

_ON_FEATURES = ("logistic", "majority", "erm", "irmv1", "rex", "groupdro")
_ON_COLUMNS = (*_ON_FEATURES[:2], "boosting", "stable", *_ON_FEATURES[2:])
_NO_AUC = (
    "AUC needs exactly two labels, and a site that has both. Go by accuracy or balanced accuracy "
    "(--by balanced)."
)


def usual_methods(fields: Mapping[str, Any]) -> list[str]:
    """Of two sites, one is left to train on, and that rules out what compares environments."""
    task = RunConfig.of_task(fields)
    dataset = datasets.get(task.dataset)
    has_columns = isinstance(dataset, TableDataset) and not dataset.has_images(task)
    names = _ON_COLUMNS if has_columns else _ON_FEATURES
    has_several = len(every_domain(fields)) > 2
    return [name for name in names if has_several or not methods.get(name).needs]


def possible_methods(fields: Mapping[str, Any]) -> list[str]:
    """Those that can train on this data and this network, with one site held out."""
    site = every_domain(fields)[0]

    def can_train(name: str) -> bool:
        try:
            plan_of(RunConfig(**fields, method=name, held_out=site).resolve())
        except InputError:
            if name == "erm":  # then the fault is not the method's
                raise
            return False
        return True

    return list(filter(can_train, methods.with_baselines()))


def possible_yardsticks(fields: Mapping[str, Any]) -> list[str]:
    """A plug-in's dataset does not say how many labels it has, so there only the runs show it."""
    task = RunConfig.of_task(fields)
    dataset, labels = datasets.get(task.dataset), 2
    if isinstance(dataset, TableDataset):
        labels = len(dataset.prepared(task).rows.labelling.labels.names)
    elif isinstance(dataset, DomainDataset | Folder):
        labels = len(dataset.found(task).classes)
    return [name for name in YARDSTICKS if name != "auc" or labels == 2]


class _AtOneSite(Contest):
    def seeds_of(self, name: str) -> list[int]:
        """A site's rows do not depend on the seed, so a baseline would only repeat itself."""
        return self.seeds[:1] if methods.is_baseline(name) else self.seeds


class SiteContest:
    """Like a Contest, whose other arguments it takes."""

    def __init__(
        self, names: Iterable[str] | None, fields: Mapping[str, Any], by: str, **options: Any
    ) -> None:
        if fields.get("held_out"):
            raise InputError("Every site is held out in turn, so name none (--held-out).")
        if fields.get("selection") == "oracle":
            raise InputError("Oracle selection reads the held-out site, which is then not new.")
        self.by = checks.choice("yardstick", by, YARDSTICKS)
        self.names = usual_methods(fields) if names is None else listed_methods(names)
        sites = every_domain(fields)
        if by not in possible_yardsticks(fields):
            raise InputError(_NO_AUC)
        self.on_all = _AtOneSite(self.names, {**fields, "held_out": NO_DOMAIN}, **options)
        options["seeds"] = self.on_all.seeds
        if (count := len(sites) * sum(map(len, map(self.on_all.seeds_of, self.names)))) > MAX_RUNS:
            raise InputError(f"These are {count:,} runs, and the limit is {MAX_RUNS:,}.")
        # Each run would be refused too, but with the advice to hold out none.
        for name, config in self.on_all.configs.items():
            if (method := methods.get(name)).compares_environments(config):
                method.check_environments(len(sites) - 1, f", with one of {len(sites)} held out")
        self.without = {
            site: _AtOneSite(self.names, {**fields, "held_out": site}, **options) for site in sites
        }

    def costs(self) -> list[Cost]:
        """Without the last fit, whose method is not known yet."""
        return [
            {key: sum((row[key] for row in rest), first[key]) for key in first if key != "method"}
            | {"method": first["method"]}
            for first, *rest in zip(*(own.costs() for own in self.without.values()), strict=True)
        ]

    def run(self, grid: Grid, work: Work) -> SiteComparison:
        by_site = dict(zip(self.without, work(list(self.without.values())), strict=True))
        entries, standings = [], []
        for place, name in enumerate(self.names):
            own = {site: found[place] for site, found in by_site.items()}
            standings.append(Standing(name, {site: entry.runs for site, entry in own.items()}))
            failure = next(filter(None, (entry.failure for entry in own.values())), "")
            runs = tuple(run for entry in own.values() for run in entry.runs)
            entries.append(Entry(name, runs, None, failure))

        ranking, last, model = Ranking(standings, self.by), self.on_all, None
        if choice := ranking.recommended:
            ((entry,),) = work([last.only(choice.method)])
            model = entry.runs[0] if entry.runs else None
        elif any(own.mean("accuracy") is not None for own in standings):
            raise InputError(f"{_NO_AUC} The runs are kept.")
        seeds = tuple(last.seeds)
        return SiteComparison(
            tuple(entries), seeds, last.trials, last.repeats, grid, ranking, model
        )
