"""The audit of a table of predictions."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from irm_core.auditing import columns, counting, grouping, results_within, weighting
from irm_core.auditing.grouping import MAX_ENVIRONMENTS, Grouping
from irm_core.auditing.options import Options
from irm_core.auditing.pairing import BY_ANSWERS, choose_pairing
from irm_core.auditing.reading import Predictions, read_predictions, table_of
from irm_core.auditing.result import Audit, Finding, Origin, Scan
from irm_core.common import InputError, checks, plurals
from irm_core.progress import Observer, ignore
from irm_core.runs import Run
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import DomainScore, Score, Shortcut
from irm_core.tables import Categories, Column, Source, Table, roles

ALL_ROWS = "all rows"

Scanner = Callable[[Predictions, Options, Observer], Scan]
"""A caller that audits the same predictions many times can give one that remembers."""


def scan_of(predictions: Predictions, options: Options, observer: Observer) -> Scan:
    from irm_core.auditing.scanning import scan  # it brings SciPy

    return scan(predictions, options, observer)


def audit_parts(
    source: Source | Run,
    column: str | None,
    options: Options,
    observer: Observer = ignore,
    scanner: Scanner = scan_of,
) -> tuple[str | None, dict[str, Audit]]:
    """The column that parts the table, and an audit for each part. A whole table's has no name.

    All parts share their bins and their pairing, so that they can be compared.
    """
    if isinstance(source, Run):
        source, options = _of_run(source, options, observer)
    if (options.ask or options.describe) and options.images is None:
        raise InputError("Questions are about pictures, so say where those are (--images FOLDER).")

    def scan(own: Predictions) -> Scan | None:
        return scanner(own, options, observer) if options.scan else None

    table = table_of(source, options)
    by = [table.column(column).name] if column else []
    used = [*by, *columns.given(table, options)]
    predictions = read_predictions(results_within.test_rows(table, used), options, used)
    predictions = dataclasses.replace(predictions, whole=table)
    groupings = _groupings(predictions, options)
    if by and by[0] in (*predictions.columns, *(groups.column for groups in groupings)):
        raise InputError(f"Column {checks.shown(by[0])} has another role in this audit.")
    if not (by := by + results_within.dividing(predictions.table, used)):
        return None, {"": _audit(predictions, groupings, options, scan(predictions))}
    found = {}
    for name, own in results_within.parts(predictions.table, by).items():
        rows = np.array(own)
        part = predictions.take(rows, f"{predictions.table.source} ({by[0]} {name})")
        found[name] = _audit(part, [groups.take(rows) for groups in groupings], options, scan(part))
    return by[0], found


def _of_run(run: Run, options: Options, observer: Observer) -> tuple[Table, Options]:
    from irm_core.auditing.run_pictures import tested  # it brings torch

    if options.images is not None:
        raise InputError("A stored run brings its own pictures, so it takes no folder.")
    table, album = tested(run, options.device, observer)
    return table, dataclasses.replace(options, images=album)


def _groupings(predictions: Predictions, options: Options) -> list[Grouping]:
    """By the attribute or the environment, and by a second attribute. A scan needs neither."""
    table, role = predictions.table, columns.grouping_role(predictions.table, options)
    if options.scan and not options.second_attribute and not columns.find(table, role, options):
        return []
    chosen = [table.column(columns.needed(table, role, options))]
    chosen += [table.column(options.second_attribute)] if options.second_attribute else []
    used = [*predictions.columns, *(column.name for column in chosen)]
    if len(set(used)) < len(used):
        parts = f", the {role} and the second attribute" if chosen[1:] else f" and the {role}"
        raise InputError(f"The label, the prediction{parts} must be different columns.")
    most = grouping.most_values("attribute", len(predictions.labels.names))
    edged = max(chosen, key=lambda own: _suits_edges(own, most)) if chosen[1:] else chosen[0]
    found: list[Grouping] = []
    for column, own_role in zip(chosen, (role, "attribute"), strict=False):
        own = dataclasses.replace(
            options,
            bins=options.bins if column is edged else None,
            pairing=None if found else options.pairing,
        )
        found.append(_grouping(predictions, column, own_role, own))
    notes = (*columns.guess_notes(table, role, chosen[0].name, options), *found[0].notes)
    return [dataclasses.replace(found[0], notes=notes), *found[1:]]


def _suits_edges(column: Column, most: int) -> tuple[bool, bool]:
    """Best a column that would be put in bins anyway, and else one of more than two numbers."""
    return grouping.is_measurement(column, most), (
        grouping.has_more_values(column, 2) and column.is_mostly_numbers()
    )


def _grouping(predictions: Predictions, column: Column, role: str, options: Options) -> Grouping:
    edges = () if options.pairing and options.bins is None else options.bins
    most = grouping.most_values(role, len(predictions.labels.names))
    groups = grouping.grouped(column, most, edges, allow_missing=options.allow_missing)
    return _paired(predictions, groups, role, options)


def _paired(predictions: Predictions, groups: Grouping, role: str, options: Options) -> Grouping:
    labels = predictions.labels
    # No bin of ages belongs to a label, unless the user says so.
    if role == "environment" or (groups.is_binned and not options.pairing):
        if options.pairing:
            raise InputError("A pairing needs an attribute; this audit is by environment.")
        return groups
    paired, why = choose_pairing(labels, groups.values, predictions.answers.codes, options.pairing)
    has_direction = BY_ANSWERS not in why
    # Of spare values, the model's own answers would pick those that make the gap look largest.
    if not (has_direction or options.pairing) and len(groups.values.names) > len(labels.names):
        is_second = groups.column == predictions.table.find(options.second_attribute or "")
        advice = "make it the attribute and " * is_second + "pair them (--pair LABEL=VALUE)"
        note = (
            f"No value of {checks.shown(groups.column)} goes with a label in this table, so each "
            f"is a group of its own. For a β curve, {advice}."
        )
        return dataclasses.replace(groups, notes=(*groups.notes, note))
    if options.second_attribute:
        why = f"Column {checks.shown(groups.column)}: {why[0].lower()}{why[1:]}"
    return dataclasses.replace(
        groups, paired=paired, has_direction=has_direction, notes=(*groups.notes, why)
    )


def _audit(
    predictions: Predictions, groupings: Sequence[Grouping], options: Options, scanned: Scan | None
) -> Audit:
    table = predictions.table
    if scanned:
        groupings = _after_scan(predictions, scanned, groupings, options)
    if not groupings:
        everything = Categories((ALL_ROWS,), np.zeros(len(table), np.int64))
        counts = Counts(counting.cells_of(predictions, everything))
        found = counting.audit_of(table.source, DomainScore.of_counts(counts))
    else:
        found = _by_groups(predictions, groupings, options)
    notes = (*predictions.notes, *(note for own in groupings for note in own.notes), *found.notes)
    names = tuple(groups.column for groups in groupings)
    warnings = (*predictions.answers.warnings, *_unused_weights(table, names))
    warnings += scanned.warnings if scanned else ()
    return dataclasses.replace(
        found, notes=notes, warnings=warnings, columns=names, scanned=scanned
    )


def _after_scan(
    predictions: Predictions, scanned: Scan, usual: Sequence[Grouping], options: Options
) -> Sequence[Grouping]:
    """By the column that was asked for, or else by the first finding.

    A column that does not stand out gets no verdict: the clearest of many would mislead.
    """
    table, role = predictions.table, columns.grouping_role(predictions.table, options)
    name = getattr(options, role)
    if usual and (name or _are_for_a_column(options)):
        return usual
    if name:
        if not (found := scanned.of(name)):
            raise table.no_column(checks.shown(name), "The scan adds none of that name either.")
        return [_of_finding(predictions, scanned, found, role, options)]
    if not scanned.marked or (usual and usual[0].column == scanned.marked[0].column):
        return usual
    first = scanned.marked[0]
    groups = _of_finding(predictions, scanned, first, first.role, options)
    note = (
        f"The rows are grouped by {checks.shown(first.column)}, the clearest column of the scan. "
        "Its intervals do not allow for that choice."
    )
    if first.role == "attribute":
        note += " To set its bins or its pairing, name it (--attribute COLUMN)."
    return [dataclasses.replace(groups, notes=(note, *groups.notes))]


def _are_for_a_column(options: Options) -> bool:
    """Such options were given with the usual column in mind, and would not fit another."""
    has_value = options.bins is not None or options.held_out is not None
    others = options.second_attribute, options.pairing, options.train_shares, options.label_noise
    return has_value or any(others)


def _of_finding(
    predictions: Predictions, scanned: Scan, found: Finding, role: str, options: Options
) -> Grouping:
    if found.origin is Origin.TABLE:
        own = dataclasses.replace(options, allow_missing=True)
        return _grouping(predictions, predictions.table.column(found.column), role, own)
    assert scanned.rows
    return _paired(predictions, scanned.rows.grouping(found.column, options.bins), role, options)


def _by_groups(predictions: Predictions, groupings: Sequence[Grouping], options: Options) -> Audit:
    first, *others = groupings
    if first.paired and options.held_out is not None:
        raise InputError("Only an environment can be held out, and this audit is by attribute.")
    if options.label_noise and not all(groups.paired for groups in groupings):
        raise InputError("Label noise needs a β curve, which environments and bins do not have.")
    held_out = None
    if options.held_out is not None:
        held_out = first.values.names[first.values.code_of("environment", options.held_out)]
    noise = options.label_noise or 0.0
    score = _score(predictions, first, noise, held_out)
    notes = [f"The curve and the groups are for labels flipped at a rate of {noise:g}."] * (
        noise > 0
    )
    if options.train_shares:
        mean, note = weighting.weighted(score.cells, options.train_shares)
        score, notes = dataclasses.replace(score, weighted=mean), notes + [note] * bool(note)
    for second in others:
        crossed = _counts(predictions, first, noise, grouping.crossed(first.values, second.values))
        each = (
            Shortcut(first.column, score),
            Shortcut(second.column, _score(predictions, second, noise)),
        )
        score = dataclasses.replace(score, counts=crossed, by_shortcut=each)
        if pairs := [f"{a!r} with {b!r}" for a, b in second.pairing(predictions.labels).items()]:
            paired = plurals.joined(pairs, 12, last=", ")
            notes.append(f"In column {checks.shown(second.column)}, paired {paired}.")
    found = counting.audit_of(predictions.table.source, score, first.pairing(predictions.labels))
    return dataclasses.replace(found, notes=tuple(notes))


def _counts(predictions: Predictions, groups: Grouping, noise: float, cells: Categories) -> Counts:
    labels, agrees = predictions.labels, None
    if groups.paired:
        agrees = np.array(groups.paired)[labels.codes] == groups.values.codes
    return Counts(counting.cells_of(predictions, cells, agrees), noise)


def _score(
    predictions: Predictions, groups: Grouping, noise: float, held_out: str | None = None
) -> Score:
    source, counts = predictions.table.source, _counts(predictions, groups, noise, groups.values)
    if groups.paired:
        source += f", by column {checks.shown(groups.column)},"
        curve = counting.shift_score(source, counts, groups.pairing(predictions.labels))
        return dataclasses.replace(curve, column=groups.column, has_direction=groups.has_direction)
    score = DomainScore.of_counts(counts, held_out)
    if not 2 <= len(score.domains) <= MAX_ENVIRONMENTS:
        raise InputError(
            f"An audit compares 2 to {MAX_ENVIRONMENTS} environments; column "
            f"{checks.shown(groups.column)} of {source} has {len(score.domains):,}."
        )
    domains = sorted(score.domains, key=lambda domain: groups.values.names.index(domain.name))
    return dataclasses.replace(score, domains=tuple(domains), column=groups.column)


def _unused_weights(table: Table, used: Sequence[str]) -> list[str]:
    found = (table.column(name) for name in roles.WEIGHT if table.find(name))
    return [
        f"Column {checks.shown(column.name)} is not used as a weight: every row counts once."
        for column in found
        if column.name not in used and column.is_mostly_numbers() and len(column.counts) > 1
    ]
