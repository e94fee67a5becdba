"""Which columns does the model's accuracy depend on? See docs/scans.md."""

from __future__ import annotations

import dataclasses
import math
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from irm_core.auditing import counting, grouping
from irm_core.auditing.grouping import Grouping
from irm_core.auditing.options import Options
from irm_core.auditing.reading import Predictions
from irm_core.auditing.result import Finding, Origin, Scan
from irm_core.auditing.scanning import own_columns, pairs
from irm_core.auditing.scanning.candidates import Candidate
from irm_core.auditing.scanning.chance import Evidence, evidence, tallies
from irm_core.auditing.scanning.own_columns import IsOutput, LeftOut
from irm_core.auditing.scanning.rows import RowsOfScan
from irm_core.common import InputError
from irm_core.progress import Observer, reported
from irm_core.scores import contrasts
from irm_core.tables import Categories

if TYPE_CHECKING:
    from irm_core.auditing.scanning.pictures import PictureColumns

FALSE_ALARMS = 0.05


class _Tried(NamedTuple):
    evidence: Evidence
    finding: Finding
    candidate: Candidate
    values: Categories | None
    """If it can be one of a pair."""


def scan(predictions: Predictions, options: Options, observer: Observer) -> Scan:
    """Columns, words and pairs each get an equal share of the false alarms.

    So the hundreds of words and pairs do not drown the few columns.
    """
    pictures = None
    if options.images is not None:
        from irm_core.auditing.scanning.pictures import PictureColumns

        pictures = PictureColumns(predictions, options, observer)
    tried, left_out = _singles(predictions, pictures, observer)
    ranked = sorted(tried, key=lambda own: own.evidence)
    pairable = [(own.candidate, own.values) for own in ranked if own.values]
    columns = [values for _, values in pairable]
    paired = pairs.how_many(columns, len(predictions.labels.names))
    counts = Counter(_family(own.candidate) for own in tried)
    counts += Counter(pair=math.comb(paired, 2))
    tries = {family: count * len(counts) for family, count in counts.items()}
    if paired > 1:
        order = [own.candidate for own in tried]
        most_p = FALSE_ALARMS / tries["pair"]
        for *places, found in pairs.standing_out(columns[:paired], predictions, most_p):
            one, other = sorted(map(pairable.__getitem__, places), key=lambda c: order.index(c[0]))
            pair = one[0].crossed_with(other[0])
            groups = Grouping(pair.name, grouping.crossed(one[1], other[1]))
            tried.append(_tried(pair, groups, predictions)._replace(evidence=found))

    corrected = [(own.evidence.among(tries[_family(own.candidate)]), own.finding) for own in tried]
    findings = tuple(
        dataclasses.replace(finding, p_value=min(p, 1.0), significant=p <= FALSE_ALARMS)
        for (p, *_), finding in sorted(corrected, key=lambda entry: entry[0])
    )
    whole = getattr(options.images, "table", None) or predictions.whole or predictions.table
    outputs = [name for name, reason in left_out.items() if isinstance(reason, IsOutput)]
    candidates = {own.candidate.name: own.candidate for own in tried}
    rows = RowsOfScan(predictions, whole, outputs, candidates, pictures)
    reasons = {name: str(reason) for name, reason in left_out.items()}
    notes = [f"Only the {paired} clearest columns were tried in pairs."] * (paired < len(columns))
    warnings = tuple(pictures.warnings) if pictures else ()
    return Scan(findings, reasons, dict(counts), tuple(notes), warnings, rows)


def _family(candidate: Candidate) -> str:
    return {Origin.WORD: "word", Origin.PAIR: "pair"}.get(candidate.origin, "column")


def _singles(
    predictions: Predictions, pictures: PictureColumns | None, observer: Observer
) -> tuple[list[_Tried], dict[str, LeftOut]]:
    """The columns that could be tried, and why each other one is left out."""
    table, scores = predictions.table, own_columns.scores_of(predictions)
    tried, left_out = [], {}

    def add(candidate: Candidate, groups: Grouping) -> None:
        try:
            tried.append(_tried(candidate, groups, predictions))
        except LeftOut as reason:
            if candidate.origin is not Origin.WORD:
                left_out[candidate.name] = reason

    names = [name for name in dict.fromkeys(table.names) if name not in predictions.columns]
    for name in reported(names, "Scanning columns", observer):
        try:
            for candidate, groups in own_columns.grouped(name, predictions, scores):
                # A table that a scan wrote has some of the added columns already.
                if candidate.name == name or candidate.name not in table.names:
                    add(candidate, groups)
        except LeftOut as reason:
            left_out[name] = reason
        except InputError as error:
            cause = str(error).partition(": ")[2].rstrip(".") or error
            left_out[name] = LeftOut(f"it cannot be read ({cause})")
    for candidate in pictures.candidates() if pictures else ():
        add(candidate, candidate.groups_of(table))
    return tried, left_out


def _tried(candidate: Candidate, groups: Grouping, predictions: Predictions) -> _Tried:
    values = groups.with_missing().values
    rows, wrong = tallies(values, predictions)
    if not ((rows > 0).sum(axis=1) > 1).any():
        raise LeftOut("one value" if len(values.names) == 1 else "one value for each label")
    found, cells = evidence(rows, wrong), counting.cells_of(predictions, values)
    # A shortcut helps one label where it hurts another, and its curve needs every cell.
    is_shortcut = not found.is_throughout and rows.shape[0] == rows.shape[1] and rows.all()
    finding = Finding(
        column=candidate.name,
        spread=contrasts.spread(cells),
        worst_group_acc=min(cell.acc for cell in cells),
        groups=len(values.names),
        role="attribute" if groups.is_binned or is_shortcut else "environment",
        has_missing=len(values.names) > len(groups.values.names),
        origin=candidate.origin,
        model_labelled=candidate.model_labelled,
    )
    can_pair = _family(candidate) == "column" and len(values.names) <= pairs.MOST_VALUES
    small = Categories(values.names, values.codes.astype(np.int8)) if can_pair else None
    return _Tried(found.among(candidate.tries), finding, candidate, small)
