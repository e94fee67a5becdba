"""Results as tables of plain text, which pages, the terminal and every export share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from irm_core.auditing import Audit
from irm_core.results import captions, measures, verdicts
from irm_core.results.differences import MEASURES, Pairing
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup, erm_beside, group_labels
from irm_core.results.naming import number_text
from irm_core.runs import needs
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.evaluation import DomainScore, Score
from irm_core.scores.intervals import Interval

_SETTINGS = ("Dataset", "Network", "Batch", "Steps", "Penalty weight", "Estimator", "Selection")


@dataclass(frozen=True)
class Summary:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def verdict_first(self) -> "Summary":
        """With the verdict beside each row's name, where a narrow screen still shows it."""
        order = sorted(range(len(self.header)), key=lambda i: i > 0 and self.header[i] != "Verdict")
        header, *rows = ([row[i] for i in order] for row in (self.header, *self.rows))
        return Summary(self.title, header, rows, self.note)


def results(
    groups: Sequence[SeedGroup],
    grid: Grid = DEFAULT_GRID,
    *,
    audit: Audit | None = None,
    with_settings: bool = False,
) -> Summary:
    """A row for the audit, if there is one, and for each group."""
    scores = [
        *(score for group in groups for score in group.scores),
        *([audit.score] if audit else []),
    ]
    shown = measures.present(scores, grid)
    rows, (needs_title, *needed) = [], needs.columns([group.runs[0] for group in groups])
    if audit:
        figures = _with_intervals(audit.score, audit.intervals(grid), shown, grid)
        row = [audit.source, *figures, *[""] * bool(groups), verdicts.title(audit.judgement)]
        rows.append(row + [""] * (len(needs_title) + len(_SETTINGS) * with_settings))
    for label, group, own in zip(group_labels(groups), groups, needed, strict=True):
        figures = [measure.text(group, grid) for measure in shown]
        verdict = verdicts.of_group(group, erm_beside(group, groups))
        rows.append(
            [label, *figures, str(len(group.runs)), verdict, *own]
            + _settings(group) * with_settings
        )
    notes = [meaning(scores, grid), *captions.terms(shown), captions.drawn_betas(groups)]
    if any(len(group.scores) > 1 for group in groups):
        notes.append("± is one standard deviation over the seeds.")
    notes.append("Brackets hold 95% intervals.")
    notes.append(needs.NOTE * len(needs_title))
    header = ["Run", *(measure.title for measure in shown), *["Seeds"] * bool(groups), "Verdict"]
    return Summary(
        "Results",
        [*header, *needs_title, *_SETTINGS * with_settings],
        rows,
        " ".join(filter(None, notes)),
    )


def one_model(score: Score, grid: Grid = DEFAULT_GRID) -> Summary:
    """Every figure that the model has, a row for each."""
    spans = score.intervals(grid)
    rows = [
        [m.title, f"{100 * value:.1f}", spans[m.key].percent() if m.key in spans else ""]
        for m in measures.EVERY
        if (value := m.of(score, grid)) is not None
    ]
    note = "The intervals cover the luck of the test sample, and not that of the seed."
    return Summary("Figures", ["Figure", "Value", "95% interval"], rows, note)


def differences(reference: str, pairings: Mapping[str, Pairing]) -> Summary:
    found = {name for pairing in pairings.values() for name in pairing.differences}
    names = [name for name in MEASURES if name in found | {"average", "gap", "worst"}]
    rows = [
        [
            label,
            *(d.points() if (d := pairing.differences.get(name)) else "" for name in names),
            str(len(pairing.seeds)),
            pairing.reading(),
        ]
        for label, pairing in pairings.items()
    ]
    note = (
        f"Each run minus {reference}, seed by seed, in points, with a 95% interval in brackets. "
        "A difference is within the noise if its interval includes 0. Of twenty differences that "
        "are only noise, about one will still look real."
    )
    return Summary(
        "Differences", ["Run", *map(str.capitalize, names), "Seeds", "Reading"], rows, note
    )


def _with_intervals(
    score: Score, spans: Mapping[str, Interval], shown: Sequence[measures.Measure], grid: Grid
) -> list[str]:
    return [
        ""
        if (value := measure.of(score, grid)) is None
        else f"{100 * value:.1f}"
        + (f" ({spans[measure.key].percent()})" if measure.key in spans else "")
        for measure in shown
    ]


def _settings(group: SeedGroup) -> list[str]:
    config, steps = group.config, max(run.steps for run in group.runs)
    values = (config.dataset, config.network, config.batch_size, steps, config.penalty_weight)
    return [
        "" if v is None else number_text(v) for v in (*values, config.estimator, config.selection)
    ]


def meaning(scores: Sequence[Score], grid: Grid) -> str:
    kinds = {isinstance(score, DomainScore) for score in scores}
    over_betas = (
        f"Average and worst are over {len(grid)} test β from {min(grid):g} to {max(grid):g}, and "
        "gap is the best minus the worst, in points."
    )
    if tuple(grid) != DEFAULT_GRID:
        over_betas += f" {TERMS['verdict grid']}"
    return " ".join(TERMS["domain figures"] if domains else over_betas for domains in sorted(kinds))
