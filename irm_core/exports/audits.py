"""An audit as tables, sentences and files, which its page and its command share."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from irm_core.auditing import Audit
from irm_core.auditing.result import Scan
from irm_core.common import checks, plurals, spreadsheet
from irm_core.common.text import shortened
from irm_core.config.command import train_command
from irm_core.exports import run_tables, strips
from irm_core.exports.summary import Number, Summary, VerdictCell
from irm_core.progress import Observer, ignore
from irm_core.results import captions, verdicts
from irm_core.results.groups import SeedGroup
from irm_core.scores import catalogue
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.catalogue import Detail
from irm_core.scores.intervals import Tally, proportion

_NAMED = 12
_MOST_CELLS = 500
_WITH_EXAMPLES = 3
_NEGATIVE = re.compile(r"-\d*\.?\d+([eE][-+]?\d{1,3})?", re.ASCII)


def headline(audit: Audit, grid: Grid) -> str:
    return verdicts.with_range(audit.headline, grid, [audit.judgement])


def figures(audit: Audit, grid: Grid = DEFAULT_GRID) -> Summary:
    """Every figure that the audit has, a row for each."""
    table = run_tables.one_model(audit.score, grid)
    notes = [f"{audit.source} has {plurals.count(audit.rows, 'row')}.", *_grouping([audit])]
    return replace(table, note=" ".join([*notes, table.note]), headline=headline(audit, grid))


def beside_runs(audit: Audit, runs: Sequence[SeedGroup], grid: Grid) -> Summary:
    table = run_tables.results(runs, grid, audit=replace(audit, source=audit.title))
    return replace(table, note=" ".join([*_grouping([audit]), table.note]))


def findings_of(audit: Audit, beside: Sequence[SeedGroup], grid: Grid) -> list[Summary]:
    """The tables without which no export is whole."""
    found = [figures(audit, grid)]
    if audit.judgement and beside:
        found = [beside_runs(audit, beside, grid), *found, run_tables.settings(beside)]
    if audit.score.by_shortcut:
        found.insert(1, shortcuts(audit, grid))
    if audit.scanned:
        found.append(replace(scan(audit.scanned), headline=scan_sentence(audit.scanned)))
    return found


def _grouping(audits: Collection[Audit]) -> list[str]:
    """What the gaps are of. Not every headline names it."""
    columns, *others = {audit.columns for audit in audits}
    if others or not columns:
        return []
    shown = catalogue.present(audit.score for audit in audits)
    said = f"The rows are grouped by {plurals.joined(map(checks.shown, columns))}."
    return [said, *(m.meaning for m in shown if m == catalogue.SECOND_GAP)]


def group_title(audit: Audit) -> str:
    return ", ".join(audit.columns) or "Group"


def cells(audit: Audit, most: int | None = None) -> Summary:
    """Of more than `most` cells, the worst."""
    shown, note = list(audit.score.cells), ""
    if most and len(shown) > most:
        note = f"These are the worst {most} of {len(shown):,} groups."
        shown = sorted(shown, key=lambda cell: (cell.acc, -cell.rows))[:most]
    rows = [[cell.label, cell.group, *_accuracy(cell.tally)] for cell in shown]
    header = ["Label", group_title(audit), "Rows", "Accuracy %", "95% interval"]
    return Summary("Groups", header, rows, note)


def groups(audit: Audit) -> Summary:
    rows = [[group.name, *_accuracy(group.tally)] for group in audit.groups]
    has_curve = audit.score.has_betas
    title, first = ("Behind the curve", "Rows with") if has_curve else ("Over all labels", "Value")
    return Summary(title, [first, "Rows", "Accuracy %", "95% interval"], rows)


def shortcuts(audit: Audit, grid: Grid = DEFAULT_GRID) -> Summary:
    rows = [
        [name, run_tables.with_interval(catalogue.GAP, score, grid), VerdictCell(score.judgement)]
        for name, score in audit.score.by_shortcut
    ]
    note = "Each gap is measured with the other column as the table has it."
    gap = catalogue.GAP.over(grid, (score for _, score in audit.score.by_shortcut))
    header = ["Column", gap.heading, verdicts.heading(grid, [audit.judgement])]
    return Summary("Shortcuts", header, rows, note)


def scan(scanned: Scan) -> Summary:
    rows = [
        [
            found.column,
            "yes" if found.significant else "no evidence",
            Number.share(found.spread),
            Number.share(found.worst_group_acc),
            Number.whole(found.groups),
            Number("under 0.001" if found.p_value < 0.001 else f"{found.p_value:.3f}"),
        ]
        for found in scanned.listed
    ]
    tried = plurals.joined(plurals.count(count, kind) for kind, count in scanned.tried.items())
    note = (
        "A scan finds associations, not causes: a column may only go along with what the model "
        "uses. Spread is the largest difference between two groups of one label, in points, and "
        "small groups can make it large by luck. The p-values are corrected for all that was "
        f"tried: {tried or 'nothing'}."
    )
    if len(scanned.tried) > 1:
        note += " A word or a pair is listed only if accuracy depends on it."
    note = " ".join([note, *scanned.notes])
    reasons = [f"{checks.shown(name)} ({why})" for name, why in scanned.left_out.items()]
    note += f" Left out: {plurals.joined(reasons, _NAMED)}." if reasons else ""
    header = ["Column", "Accuracy depends on it", "Spread", "Worst group %", "Values", "p-value"]
    return Summary("Scan", header, rows, note)


def scan_sentence(scanned: Scan) -> str:
    if not scanned.findings:
        return "The table has no column to scan."
    if clear := [checks.shown(found.column) for found in scanned.marked]:
        said = f"Accuracy depends on {plurals.joined(clear, _NAMED)}."
        if rough := [checks.shown(own.column) for own in scanned.marked if own.model_labelled]:
            said += f" The groups of {plurals.joined(rough, _NAMED)} are model-labelled."
        return said
    return "The scan shows no column that accuracy depends on. More rows might show a small effect."


def examples(audit: Audit, most: int = _WITH_EXAMPLES) -> list[tuple[str, str]]:
    """A title and HTML: for the column that groups the rows, and for the first findings."""
    if not (audit.scanned and (rows := audit.scanned.rows)):
        return []
    chosen = [*filter(None, map(audit.scanned.of, audit.columns)), *audit.scanned.marked]
    return [
        (f"Examples by {found.column}", strips.html(own, found.model_labelled))
        for found in list(dict.fromkeys(chosen))[:most]
        if (own := rows.strips(found.column))
    ]


def metadata_csv(audit: Audit, observer: Observer = ignore) -> str:
    """A negative number is no formula, and has to stay a number."""
    frame = audit.metadata(observer).map(lambda t: Decimal(t) if _NEGATIVE.fullmatch(t) else t)
    return spreadsheet.to_csv(frame.to_dict("records"))


def parts(column: str, audits: Mapping[str, Audit], grid: Grid = DEFAULT_GRID) -> Summary:
    """A row for each value of a column."""
    scores = [audit.score for audit in audits.values()]
    # Every figure with its interval would not fit on a line.
    figures = [
        (
            m.heading,
            [
                Number.share(m.of(s, grid)) if m.is_share else run_tables.with_interval(m, s, grid)
                for s in scores
            ],
        )
        for m in catalogue.present(scores, Detail.ONE_MODEL, grid)
    ]
    judged = [VerdictCell(audit.judgement) if audit.judgement else "" for audit in audits.values()]
    # A scan may choose another column for each.
    grouped_by = [", ".join(audit.columns) for audit in audits.values()]
    return Summary.of_columns(
        "Results",
        [
            (column, list(audits)),
            ("Rows", [Number.whole(audit.rows) for audit in audits.values()]),
            *[("Grouped by", grouped_by)] * (len(set(grouped_by)) > 1),
            *figures,
            (verdicts.heading(grid, (audit.judgement for audit in audits.values())), judged),
        ],
        *_grouping(audits.values()),
        captions.environments(scores, grid) * any(score.has_betas for score in scores),
        "Brackets hold 95% intervals.",
        headline=_of_parts(column, audits, grid),
    )


def _of_parts(column: str, audits: Mapping[str, Audit], grid: Grid) -> str:
    """The part whose worst group does best, and the one whose worst group does worst."""
    ranked = sorted((catalogue.WORST_GROUP.of(a.score) or 0.0, v) for v, a in audits.items())
    (least, last), (most, first) = ranked[0], ranked[-1]
    if first == last:
        return headline(audits[first], grid)
    return (
        f"By {shortened(column)}, the worst group is {most:.0%} right for {shortened(first)}, "
        f"which does best, and {least:.0%} for {shortened(last)}, which does worst."
    )


def pairing_sentence(audit: Audit) -> str:
    """Empty if the audit has no pairing."""
    pairs = [f"label {label!r} with {value!r}" for label, value in audit.pairing.items()]
    return f"Paired {plurals.joined(pairs, _NAMED, last=', ')}." if pairs else ""


def audit_report(audit: Audit, beside: Sequence[SeedGroup], grid: Grid) -> str:
    # Plotly is slow to import, and the command needs it only for a report.
    from irm_core.exports.report import report
    from irm_core.figures.audit import audit_figure
    from irm_core.figures.cells import cells_figure

    findings, charts = [], [cells_figure(audit.score.cells, group_title(audit))]
    tables = [*findings_of(audit, beside, grid), cells(audit, _MOST_CELLS)]
    if audit.judgement:
        findings.append(verdicts.statement(audit.judgement))
        charts.insert(0, audit_figure(audit, beside, grid))
        tables.append(groups(audit))
    if audit.scanned:
        findings.append(scan_sentence(audit.scanned))
    return report(
        f"Audit of {audit.source}",
        headline(audit, grid),
        charts,
        tables,
        findings=[*findings, *audit.cautions(), pairing_sentence(audit)],
        examples=examples(audit),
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
    tables += run_tables.for_a_paper(beside, grid) if beside else []
    return report(
        f"Audit for each {column}",
        tables[0].headline,
        [
            cells_figure(audit.score.cells, f"{group_title(audit)} ({name})")
            for name, audit in named.items()
        ],
        tables,
        findings=[
            f"{name}: {sentence}"
            for name, audit in named.items()
            for sentence in [headline(audit, grid), *audit.cautions()]
            + ([scan_sentence(audit.scanned)] if audit.scanned else [])
        ],
        examples=[
            (f"{title} ({name})", html)
            for name, audit in named.items()
            for title, html in examples(audit, 1)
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
    first, both = "".join(audit.columns[:1]), ", ".join(audit.columns)
    column_of = {catalogue.SECOND_GAP.key: "".join(audit.columns[1:]), "worst_group_acc": both}

    def row(kind: str, name: object, value: float, ends: Any, **more: Any) -> dict[str, Any]:
        return dict(kind=kind, name=name, value=value, **ends._asdict(), column=first) | more

    values = audit.summary(grid)
    betas = " ".join(map(str, grid)) if audit.score.has_betas else ""
    rows = [
        row("figure", name, values[name], ends, column=column_of.get(name, first), test_betas=betas)
        for name, ends in audit.intervals(grid).items()
    ]
    points = zip(values["curve"], audit.uncertainty.curve(grid), strict=True)
    rows += [row("curve", p["beta"], p["acc"], ends) for p, ends in points if "beta" in p]
    rows += [
        row("group", g.name, g.tally.acc, g.interval, rows=g.tally.examples) for g in audit.groups
    ]
    rows += [
        row("cell", c.group, c.acc, c.interval, column=both, rows=c.rows, label=c.label)
        for c in audit.score.cells
    ]
    rows += [
        row("shortcut", name, own.gap(grid), own.gap_estimate(grid).interval)
        | {"column": name, "test_betas": betas * own.has_betas, "verdict": own.verdict}
        for name, own in audit.score.by_shortcut
    ]
    rows += [
        {"kind": "scan", "name": found.column, "value": found.spread}
        | {"significant": found.significant, "p_value": found.p_value}
        | {"worst_group_acc": found.worst_group_acc, "model_labelled": found.model_labelled}
        for found in (audit.scanned.findings if audit.scanned else ())
    ]
    judged_by = audit.judgement.column if audit.judgement else ""
    return [*rows, {"kind": "verdict", "column": judged_by} | audit.answer()]


def _accuracy(tally: Tally) -> list[Number]:
    return [Number.whole(tally.examples), Number.share(tally.acc), Number.range(proportion(tally))]
