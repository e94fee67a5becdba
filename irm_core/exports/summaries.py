"""Results as tables of plain text, which pages, the terminal and every export share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from irm_core.auditing import Audit
from irm_core.results.comparison import SeedGroup, group_labels, number_text
from irm_core.results.differences import MEASURES, Pairing
from irm_core.results.glossary import TERMS
from irm_core.results.verdicts import VERDICTS
from irm_core.scores.evaluation import DEFAULT_GRID, DomainScore, Grid, Score

_FIGURES = ("Average %", "Gap", "Worst %")
_SETTINGS = ("Dataset", "Network", "Batch", "Steps", "Penalty weight", "Estimator", "Selection")
_PAIRS_NAMED = 12


@dataclass(frozen=True)
class Summary:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def results(
    groups: Sequence[SeedGroup],
    grid: Grid = DEFAULT_GRID,
    *,
    audit: Audit | None = None,
    with_settings: bool = False,
) -> Summary:
    """A row for the audit, if there is one, and for each group."""
    rows = [_audit_row(audit, grid) + [""] * (len(_SETTINGS) * with_settings)] if audit else []
    for label, group in zip(group_labels(groups), groups, strict=True):
        spreads = (group.average, group.gap, group.worst)
        figures = [spread(grid).percent() if group.scores else "no model" for spread in spreads]
        row = [label, *figures, str(len(group.runs)), _verdicts(group)]
        rows.append(row + _settings(group) * with_settings)
    scores = [
        *(score for group in groups for score in group.scores),
        *([audit.score] if audit else []),
    ]
    notes = [_meaning(scores, grid)]
    if any(len(group.scores) > 1 for group in groups):
        notes.append("± is one standard deviation over the seeds.")
    if audit:
        notes.append("Brackets hold 95% intervals.")
    header = ["Run", *_FIGURES, "Seeds", "Verdict", *_SETTINGS * with_settings]
    if not groups:
        header, rows = [*header[:4], "Verdict"], [[*row[:4], row[5]] for row in rows]
    return Summary("Results", header, rows, " ".join(notes))


def differences(reference: str, pairings: Mapping[str, Pairing]) -> Summary:
    rows = [
        [
            label,
            *(pairing.differences[name].points() if pairing.seeds else "" for name in MEASURES),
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
        "Differences", ["Run", "Average", "Gap", "Worst", "Seeds", "Reading"], rows, note
    )


def audit_groups(audit: Audit) -> Summary:
    rows = [
        [g.name, f"{g.tally.examples:,}", f"{100 * g.tally.acc:.1f}", g.interval.percent()]
        for g in audit.groups
    ]
    return Summary("Groups", ["Group", "Rows", "Accuracy %", "95% interval"], rows)


def pairing_sentence(audit: Audit) -> str:
    """Empty if the audit has no pairing."""
    pairs = [f"label {label!r} with {value!r}" for label, value in audit.pairing.items()]
    more = f", and {len(pairs) - _PAIRS_NAMED:,} more" if len(pairs) > _PAIRS_NAMED else ""
    return f"Paired {', '.join(pairs[:_PAIRS_NAMED])}{more}." if pairs else ""


def _audit_row(audit: Audit, grid: Grid) -> list[str]:
    summary, intervals = audit.score.summary(grid), audit.intervals(grid)
    figures = [
        f"{100 * summary[name]:.1f} ({intervals[name].percent()})"
        for name in ("avg_acc", "acc_gap", "worst_acc")
    ]
    return [audit.source, *figures, "", VERDICTS[audit.verdict].title]


def _verdicts(group: SeedGroup) -> str:
    counts = group.verdicts()
    return ", ".join(
        VERDICTS[name].title + f" ×{n}" * (len(counts) > 1) for name, n in counts.items()
    )


def _settings(group: SeedGroup) -> list[str]:
    config, steps = group.config, max(run.steps for run in group.runs)
    values = (config.dataset, config.network, config.batch_size, steps, config.penalty_weight)
    return [
        "" if v is None else number_text(v) for v in (*values, config.estimator, config.selection)
    ]


def _meaning(scores: Sequence[Score], grid: Grid) -> str:
    kinds = {isinstance(score, DomainScore) for score in scores}
    over_betas = (
        f"Average and worst are over {len(grid)} test β from {min(grid):g} to {max(grid):g}, and "
        "gap is the best minus the worst, in points."
    )
    if tuple(grid) != DEFAULT_GRID:
        over_betas += f" {TERMS['verdict grid']}"
    return " ".join(TERMS["domain figures"] if domains else over_betas for domains in sorted(kinds))
