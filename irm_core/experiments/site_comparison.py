"""A finished comparison over held-out sites: its recommendation, as data and as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from irm_core import methods
from irm_core.common import IrmLabError, plurals, spreadsheet
from irm_core.experiments.comparison import Comparison, Entry, as_columns, as_json
from irm_core.exports.summary import Number, Summary
from irm_core.results.differences import Difference
from irm_core.results.standings import YARDSTICKS, Ranking, Standing
from irm_core.runs import Run

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_MOST_SITES = 8


@dataclass(frozen=True, repr=False)
class SiteComparison(Comparison):
    """Each entry has its runs for every held-out site."""

    ranking: Ranking
    model: Run | None
    """The recommended method, fitted on all sites."""

    @property
    def recommended(self) -> str | None:
        """It is None only if no method finished."""
        return self.ranking.recommended.method if self.ranking.recommended else None

    @property
    def headline(self) -> str:
        return self.ranking.headline(self.model)

    @property
    def problems(self) -> list[str]:
        if not self.recommended or (self.model and self.model.score):
            return super().problems
        cause = self.model.message if self.model else "It could not be tuned."
        return [*super().problems, f"The fit on all sites failed. {cause}"]

    def noted(self, entry: Entry) -> Sequence[Run]:
        return [self.model] if self.model and entry.method == self.recommended else []

    def plot(self) -> "Figure":
        from irm_core.figures.sites import sites_figure

        if not self.recommended:
            raise IrmLabError(self.headline)
        return sites_figure(self.ranking)

    def to_json(self) -> list[dict[str, Any]]:
        return [
            self._record(standing)
            | {
                "by_held_out": standing.by_site("accuracy"),
                "differences": {key: as_json(lead) for key, lead in self._leads(standing).items()},
                "runs": [run.id for run in entry.runs],
                "problems": entry.problems,
                "note": self.note,
            }
            for entry, standing in self._pairs()
        ]

    def to_csv(self) -> str:
        rows = [
            self._record(standing)
            | {"flaws": entry.flaws}
            | {f"acc_at_{site}": acc for site, acc in standing.by_site("accuracy").items()}
            | as_columns(self._leads(standing))
            for entry, standing in self._pairs()
        ]
        return spreadsheet.to_csv(rows)

    def table(self, *, narrow: bool = False) -> Summary:
        ranking, by = self.ranking, self.ranking.by
        sites = [*ranking.scored[0].by_site(by)] if ranking.scored else []
        sites *= not narrow and len(sites) <= _MOST_SITES
        rows = []
        for entry, own in self._pairs():
            remarks = filter(None, ["recommended" * (own is ranking.recommended), entry.flaws])
            lead, each = ranking.lead(own), own.by_site(by)
            figures = [own.mean(by), min(each.values(), default=None), *map(each.get, sites)]
            name = own.title + "".join(f" ({remark})" for remark in remarks)
            rows.append([name, *map(Number.share, figures), Number(lead.points() if lead else "")])
        header = ["Method", "Mean %", "Worst %", *sites, "Lead"]
        title = f"{YARDSTICKS[by].title} at a held-out site"
        return Summary(title, header, rows, self.note, self.headline)

    @property
    def note(self) -> str:
        ranking = self.ranking
        reference = (ranking.scored or ranking.standings)[0]
        sentences = [
            f"{YARDSTICKS[ranking.by].title} at each of {len(reference.runs):,} sites, for a model "
            f"trained on the others. The lead is over {reference.title}, with a 95% interval that "
            f"covers the held-out rows{' and the seeds' * (len(self.seeds) > 1)}, and is corrected "
            "for the number of methods."
        ]
        if not all(methods.is_baseline(entry.method) for entry in self.entries):
            tuned = f"were tuned with {plurals.count(self.trials, 'trial')} for each site"
            sentences.append(
                f"Networks {tuned if self.trials else 'use their presets'}, and have "
                f"{plurals.count(len(self.seeds), 'seed')}."
            )
        sentences.append(
            "This is cross-validation over sites: only the choice of method reads held-out data."
        )
        return " ".join(sentences)

    def _pairs(self) -> list[tuple[Entry, Standing]]:
        return list(zip(self.entries, self.ranking.standings, strict=True))

    def _record(self, own: Standing) -> dict[str, Any]:
        ranking, is_chosen = self.ranking, own is self.ranking.recommended
        return {
            "method": own.method,
            "recommended": is_chosen,
            **{yardstick.key: own.mean(by) for by, yardstick in YARDSTICKS.items()},
            "worst_held_out_acc": min(own.by_site("accuracy").values(), default=None),
            "seeds": len(own.finished[0]) if own.finished else 0,
            "by": ranking.by,
            "reference": ranking.scored[0].method if ranking.scored else None,
            "model": self.model.id if is_chosen and self.model and self.model.score else None,
            "headline": self.headline,
        }

    def _leads(self, own: Standing) -> dict[str, Difference]:
        leads = {stick.key: self.ranking.lead(own, by) for by, stick in YARDSTICKS.items()}
        return {key: lead for key, lead in leads.items() if lead}
