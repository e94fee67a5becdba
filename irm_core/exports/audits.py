"""An audit as tables, sentences and files, which its page and its command share."""

from collections.abc import Mapping, Sequence
from typing import Any

from irm_core.auditing import Audit
from irm_core.auditing.result import Scan
from irm_core.common import checks, plurals, spreadsheet
from irm_core.config.command import train_command
from irm_core.exports import summaries
from irm_core.exports.summaries import Summary
from irm_core.results import measures, verdicts
from irm_core.results.groups import SeedGroup
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.evaluation import ShiftScore
from irm_core.scores.shortcuts import Shortcut, TwoShortcutScore

HEADLINES = {
    "held_out_acc": ("Held out", "Accuracy in the environment that the model did not train on."),
    "worst_group_acc": ("Worst group", "The lowest accuracy of a group."),
    "balanced_acc": ("Balanced accuracy", "The mean over the labels of each label's accuracy."),
    "accuracy": ("Accuracy", "The plain share of rows that are right."),
    "weighted_acc": ("Weighted as in training", "The mean over the groups, by training share."),
    "flip_rate": ("Flip rate", "The share of answers that change with the attribute alone."),
}
"""The title and the meaning of each figure that is not read off the curve."""

_OF_THE_CURVE = (measures.AVERAGE, measures.GAP, measures.WORST)
_NAMED = 12
_MOST_CELLS = 500


def headlines(audit: Audit) -> dict[str, float]:
    return {name: value for name in HEADLINES if (value := getattr(audit, name)) is not None}


def figures(audit: Audit, grid: Grid = DEFAULT_GRID) -> Summary:
    """Every figure that the audit has, a row for each."""
    values, intervals = audit.figures(grid), audit.intervals(grid)
    titles = {name: f"{HEADLINES[name][0]} %" for name in headlines(audit)}
    note = f"{audit.source} has {plurals.count(audit.rows, 'row')}."
    if audit.judgement:
        titles |= {measure.key: measure.title for measure in _OF_THE_CURVE}
        note += f" {verdicts.title(audit.judgement)}. {summaries.meaning([audit.score], grid)}"
    if audit.by_shortcut:
        note += f" They are those of {checks.shown(audit.columns[0])}; the verdict covers both."
    rows = [[title, _percent(values[n]), intervals[n].percent()] for n, title in titles.items()]
    return Summary("Figures", ["Figure", "Value", "95% interval"], rows, note)


def group_title(audit: Audit) -> str:
    return ", ".join(audit.columns) or "Group"


def cells(audit: Audit, most: int | None = None) -> Summary:
    """Of more than `most` cells, the worst."""
    shown, note = list(audit.score.cells), ""
    if most and len(shown) > most:
        note = f"These are the worst {most} of {len(shown):,} groups."
        shown = sorted(shown, key=lambda cell: (cell.acc, -cell.rows))[:most]
    rows = [[c.label, c.group, f"{c.rows:,}", _percent(c.acc), c.interval.percent()] for c in shown]
    header = ["Label", group_title(audit), "Rows", "Accuracy %", "95% interval"]
    return Summary("Groups", header, rows, note)


def groups(audit: Audit) -> Summary:
    rows = [
        [g.name, f"{g.tally.examples:,}", _percent(g.tally.acc), g.interval.percent()]
        for g in audit.groups
    ]
    has_curve = isinstance(audit.score, ShiftScore)
    title, first = ("Behind the curve", "Rows with") if has_curve else ("Over all labels", "Value")
    return Summary(title, [first, "Rows", "Accuracy %", "95% interval"], rows)


def shortcuts(audit: Audit, grid: Grid = DEFAULT_GRID) -> Summary:
    rows = [
        [
            name,
            f"{_percent(score.gap(grid))} ({score.intervals(grid)['acc_gap'].percent()})",
            verdicts.title(score.judgement),
        ]
        for name, score in audit.by_shortcut
    ]
    leading = checks.shown(Shortcut.leading(audit.by_shortcut).name)
    note = (
        f"The verdict goes by {leading}, whose gap is the larger. The curve and its figures are "
        f"those of {checks.shown(audit.columns[0])}. Each gap is measured with the other column "
        "as the table has it."
    )
    return Summary("Shortcuts", ["Column", "Gap", "Verdict"], rows, note)


def scan(scanned: Scan) -> Summary:
    rows = [
        [
            found.column,
            "yes" if found.significant else "no evidence",
            _percent(found.spread),
            f"{found.groups:,}",
            "under 0.001" if found.p_value < 0.001 else f"{found.p_value:.3f}",
        ]
        for found in scanned.findings
    ]
    note = (
        "A scan finds associations, not causes: a column may only go along with what the model "
        "uses. Spread is the largest difference between two groups of one label, in points, and "
        "small groups can make it large by luck. The p-values are corrected for the number of "
        f"columns tried, which is {len(rows):,}."
    )
    reasons = [f"{checks.shown(name)} ({why})" for name, why in scanned.left_out.items()]
    note += f" Left out: {_some(reasons)}." if reasons else ""
    header = ["Column", "Accuracy depends on it", "Spread", "Values", "p-value"]
    return Summary("Scan", header, rows, note)


def scan_sentence(scanned: Scan) -> str:
    if not scanned.findings:
        return "The table has no column to scan."
    if clear := [checks.shown(found.column) for found in scanned.findings if found.significant]:
        *first, last = clear
        return f"Accuracy depends on {f'{_some(first)} and ' * bool(first)}{last}."
    return "The scan shows no column that accuracy depends on. More rows might show a small effect."


def parts(column: str, audits: Mapping[str, Audit], grid: Grid = DEFAULT_GRID) -> Summary:
    """A row for each value of a column."""
    names = list(dict.fromkeys(name for audit in audits.values() for name in headlines(audit)))
    rows = []
    for value, audit in audits.items():
        own, gap = headlines(audit), audit.intervals(grid).get("acc_gap")
        row = [value, f"{audit.rows:,}", *(_percent(own[n]) if n in own else "" for n in names)]
        row.append(f"{_percent(audit.score.gap(grid))} ({gap.percent()})" if gap else "")
        rows.append([*row, verdicts.title(audit.judgement) if audit.judgement else ""])
    header = [column, "Rows", *(f"{HEADLINES[name][0]} %" for name in names), "Gap", "Verdict"]
    return Summary("Results", header, rows, "Brackets hold 95% intervals.")


def pairing_sentence(audit: Audit) -> str:
    """Empty if the audit has no pairing."""
    pairs = [f"label {label!r} with {value!r}" for label, value in audit.pairing.items()]
    return f"Paired {_some(pairs)}." if pairs else ""


def audit_report(audit: Audit, beside: Sequence[SeedGroup], grid: Grid) -> str:
    # Plotly is slow to import, and the command needs it only for a report.
    from irm_core.exports.report import report
    from irm_core.figures.audit import audit_figure
    from irm_core.figures.cells import cells_figure

    findings, charts = [], [cells_figure(audit.score.cells, group_title(audit))]
    tables = [figures(audit, grid), cells(audit, _MOST_CELLS)]
    if audit.judgement:
        findings.append(verdicts.statement(audit.judgement))
        charts.insert(0, audit_figure(audit, beside, grid))
        tables.append(groups(audit))
    if audit.judgement and beside:
        tables.insert(0, summaries.results(beside, grid, audit=audit, with_settings=True))
    if audit.by_shortcut:
        tables.insert(1, shortcuts(audit, grid))
    if audit.scanned:
        findings.append(scan_sentence(audit.scanned))
        tables.append(scan(audit.scanned))
    return report(
        f"Audit of {audit.source}",
        charts,
        tables,
        findings=[*findings, *audit.cautions(), pairing_sentence(audit)],
        notes=audit.notes,
        commands=[train_command(group.config) for group in beside],
    )


def parts_report(
    column: str, audits: Mapping[str, Audit], beside: Sequence[SeedGroup], grid: Grid
) -> str:
    from irm_core.exports.report import report
    from irm_core.figures.cells import cells_figure

    named = {f"{column} {value}": audit for value, audit in audits.items()}
    tables = [parts(column, audits, grid)]
    tables += [summaries.results(beside, grid, with_settings=True)] if beside else []
    return report(
        f"Audit for each {column}",
        [
            cells_figure(audit.score.cells, f"{group_title(audit)} ({name})")
            for name, audit in named.items()
        ],
        tables,
        findings=[
            f"{name}: {sentence}"
            for name, audit in named.items()
            for sentence in audit.cautions()
            + ([scan_sentence(audit.scanned)] if audit.scanned else [])
        ],
        notes=list(dict.fromkeys(note for audit in audits.values() for note in audit.notes)),
        commands=[train_command(group.config) for group in beside],
    )


def audit_csv(audit: Audit, grid: Grid = DEFAULT_GRID) -> str:
    """Every number of the audit, unrounded, with its 95% interval."""
    return spreadsheet.to_csv(_numbers(audit, grid))


def parts_csv(audits: Mapping[str, Audit], grid: Grid = DEFAULT_GRID) -> str:
    return spreadsheet.to_csv(
        [{"each": value} | row for value, own in audits.items() for row in _numbers(own, grid)]
    )


def _numbers(audit: Audit, grid: Grid) -> list[dict[str, Any]]:
    def row(kind: str, name: object, value: float, ends: Any, **more: Any) -> dict[str, Any]:
        return {"kind": kind, "name": name, "value": value} | ends._asdict() | more

    values = audit.figures(grid)
    betas = " ".join(map(str, grid)) if isinstance(audit.score, ShiftScore) else ""
    rows = [
        row("figure", name, values[name], ends, test_betas=betas)
        for name, ends in audit.intervals(grid).items()
        if name in values  # a second shortcut's gap has a row below
    ]
    points = zip(values["curve"], audit.uncertainty.curve(grid), strict=True)
    rows += [row("curve", p["beta"], p["acc"], ends) for p, ends in points if "beta" in p]
    rows += [
        row("group", g.name, g.tally.acc, g.interval, rows=g.tally.examples) for g in audit.groups
    ]
    rows += [
        row("cell", c.group, c.acc, c.interval, rows=c.rows, label=c.label)
        for c in audit.score.cells
    ]
    score = audit.score
    each = score.by_shortcut if isinstance(score, TwoShortcutScore) else audit.by_shortcut
    rows += [
        row("shortcut", name, own.gap(grid), own.intervals(grid)["acc_gap"], verdict=own.verdict)
        for name, own in each
    ]
    rows += [
        {"kind": "scan", "name": found.column, "value": found.spread}
        | {"significant": found.significant, "p_value": found.p_value}
        for found in (audit.scanned.findings if audit.scanned else ())
    ]
    return rows + ([{"kind": "verdict"} | audit.judgement.to_json()] if audit.judgement else [])


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _some(items: list[str]) -> str:
    more = f", and {len(items) - _NAMED:,} more" if len(items) > _NAMED else ""
    return ", ".join(items[:_NAMED]) + more
