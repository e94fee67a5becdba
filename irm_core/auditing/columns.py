"""An audit's columns: those that its options name, or else the usual ones."""

from collections.abc import Sequence

from irm_core.auditing.options import ROLES, Options
from irm_core.common import InputError, checks
from irm_core.common.errors import ChoiceNeeded
from irm_core.tables import Table, header_key, ids
from irm_core.tables.roles import OF_PREDICTIONS


def expected(options: Options) -> list[str]:
    usual = [name for role in ROLES for name in _names_for(role, options)]
    return [*usual, ids.PANDAS_INDEX, *filter(None, [options.second_attribute])]


def given(table: Table, options: Options) -> list[str | None]:
    names = (getattr(options, role) for role in (*ROLES, "second_attribute", "unit"))
    return [table.find(name) for name in names if name]


def _names_for(role: str, options: Options) -> Sequence[str]:
    given = getattr(options, role)
    return getattr(OF_PREDICTIONS, role) if given is None else [given]


def find(table: Table, role: str, options: Options) -> str | None:
    given = getattr(options, role)
    return OF_PREDICTIONS.find(role, table.names) if given is None else table.find(given)


def needed(table: Table, role: str, options: Options) -> str:
    if name := find(table, role, options):
        return name
    wanted, advice = checks.shown(_names_for(role, options)[0]), f"(--{role} COLUMN)"
    if role == "attribute" and options.attribute is None:
        wanted += " or 'environment'"
        advice = "(--attribute COLUMN or --environment COLUMN), or try them all (--scan)"
    kind = ChoiceNeeded if getattr(options, role) is None else InputError
    raise table.no_column(wanted, f"Say which to use {advice}.", kind)


def grouping_role(table: Table, options: Options) -> str:
    for role in ("attribute", "environment"):
        if getattr(options, role) is not None:
            return role
    return OF_PREDICTIONS.grouping_role(table.names)


def guess_notes(table: Table, role: str, name: str, options: Options) -> list[str]:
    """What to say about a column that was chosen by its name."""
    if getattr(options, role) is not None:
        return []
    second = options.second_attribute and table.find(options.second_attribute)
    plain = [f"Column {checks.shown(name)} is taken as the {role}."] * (header_key(name) != role)
    return list(OF_PREDICTIONS.doubts(role, name, table.names, [second])) or plain
