"""The audit of a table of predictions."""

import dataclasses

import numpy as np

from irm_core.auditing import counting
from irm_core.auditing.answers import Answers, read_answers, score_columns
from irm_core.auditing.options import USUAL_NAMES, Options
from irm_core.auditing.pairing import choose_pairing
from irm_core.auditing.result import Audit
from irm_core.common import InputError, checks
from irm_core.tables import Categories, Source, Table, header_key, listed, read_table

MAX_CROSSINGS = 4_000_000
"""Of labels with attribute values."""


def audit_table(source: Source, options: Options) -> Audit:
    table = read_table(
        source, options.expected_columns(), sheet=options.sheet, encoding=options.encoding
    )
    role = grouping_role(table, options)
    labels = _categories(table, "label", options)
    if not score_columns(table, labels):
        _column_name(table, "prediction", options)
    used = {part: table.find(*options.names_for(part)) for part in ("label", "prediction", role)}
    if len(set(used.values())) < len(used):
        raise InputError(f"The label, the prediction and the {role} must be different columns.")
    answers, groups = read_answers(table, labels, options), _categories(table, role, options)

    build = _by_attribute if role == "attribute" else _by_environment
    found = build(table.source, labels, answers, groups, options)
    notes = (*table.notes, *_column_notes(table, used, options), *labels.notes, *groups.notes)
    return dataclasses.replace(found, notes=(*notes, *answers.notes, *found.notes))


def grouping_role(table: Table, options: Options) -> str:
    """Whether rows are grouped by "attribute" or by "environment"."""
    for role in ("attribute", "environment"):
        if getattr(options, role) is not None:
            return role
    by_environment = table.find(*USUAL_NAMES["environment"])
    return (
        "environment"
        if by_environment and not table.find(*USUAL_NAMES["attribute"])
        else "attribute"
    )


def _column_name(table: Table, role: str, options: Options) -> str:
    names = options.names_for(role)
    if name := table.find(*names):
        return name
    wanted, flags = checks.shown(names[0]), f"--{role} COLUMN"
    if role == "attribute" and options.attribute is None:
        wanted, flags = f"{wanted} or 'environment'", f"{flags} or --environment COLUMN"
    raise InputError(
        f"{table.source} has no column {wanted}. Its columns are {listed(table.names)}. "
        f"Say which to use ({flags})."
    )


def _categories(table: Table, role: str, options: Options) -> Categories:
    name = _column_name(table, role, options)
    found = table.column(name).categories()
    if role == "label" and len(found.names) == 1:
        raise InputError(
            f"Every row of {table.source} has the label {listed(found.names)}. "
            "An audit needs at least two classes."
        )
    return found


def _column_notes(table: Table, used: dict[str, str | None], options: Options) -> list[str]:
    notes = [
        f"Column {checks.shown(name)} is taken as the {role}."
        for role, name in used.items()
        if name and getattr(options, role) is None and header_key(name) != role
    ]
    unused = table.find(*USUAL_NAMES["environment"])
    if unused and "attribute" in used and options.attribute is None:
        notes.append(f"Column {checks.shown(unused)} is not used: the attribute comes first.")
    return notes


def _by_attribute(
    source: str, labels: Categories, answers: Answers, attributes: Categories, options: Options
) -> Audit:
    if options.held_out is not None:
        raise InputError("Only an environment can be held out, and this audit is by attribute.")
    if len(labels.names) * len(attributes.names) > MAX_CROSSINGS:
        raise InputError(
            f"{source} has {len(labels.names):,} labels and {len(attributes.names):,} attribute "
            f"values. Their product may be at most {MAX_CROSSINGS:,}."
        )
    paired, reason = choose_pairing(labels, attributes, answers.codes, options.pairing)
    found = counting.by_agreement(
        source,
        labels,
        answers.codes == labels.codes,
        np.array(paired)[labels.codes] == attributes.codes,
        pairing={
            name: attributes.names[code] for name, code in zip(labels.names, paired, strict=True)
        },
        label_noise=options.label_noise or 0.0,
    )
    noise = f"The curve is for labels flipped at a rate of {options.label_noise or 0:g}."
    return dataclasses.replace(found, notes=(reason, noise) if options.label_noise else (reason,))


def _by_environment(
    source: str, labels: Categories, answers: Answers, environments: Categories, options: Options
) -> Audit:
    if options.pairing or options.label_noise:
        raise InputError(
            "A pairing and label noise need an attribute; this audit is by environment."
        )
    held_out = None
    if options.held_out is not None:
        held_out = environments.names[environments.code_of("environment", options.held_out)]
    correct = answers.codes == labels.codes
    return counting.by_environment(source, labels, correct, environments, held_out)
