"""Which column of a table plays which role."""

import re

from irm_core.auditing.options import Options, usual_names
from irm_core.common import InputError, checks
from irm_core.tables import Table, header_key, listed

# Training scripts add the run and the epoch, as in y_pred_run_epoch_3_val.
_STEMS = {"label": "y_true_", "prediction": "y_pred_"}
_ID_WORDS = {"id", "ids", "idx", "index", "indices", "uid", "uuid"}


def words_of(name: str) -> list[str]:
    return header_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).split("_")


def is_named_as_id(name: str) -> bool:
    return not _ID_WORDS.isdisjoint(words_of(name))


def find(table: Table, role: str, options: Options) -> str | None:
    if (name := table.find(*options.names_for(role))) or getattr(options, role) is not None:
        return name
    longer = [n for n in table.names if role in _STEMS and header_key(n).startswith(_STEMS[role])]
    return longer[0] if len(longer) == 1 else None


def needed(table: Table, role: str, options: Options) -> str:
    if name := find(table, role, options):
        return name
    wanted, advice = checks.shown(options.names_for(role)[0]), f"(--{role} COLUMN)"
    if role == "attribute" and options.attribute is None:
        wanted += " or 'environment'"
        advice = "(--attribute COLUMN or --environment COLUMN), or try them all (--scan)"
    raise InputError(
        f"{table.source} has no column {wanted}. Its columns are {listed(table.names)}. "
        f"Say which to use {advice}."
    )


def grouping_role(table: Table, options: Options) -> str:
    """Whether rows are grouped by "attribute" or by "environment"."""
    for role in ("attribute", "environment"):
        if getattr(options, role) is not None:
            return role
    # A name such as place says less than the word environment does.
    by_environment = table.find(*usual_names("environment"))
    is_outranked = table.find("attribute", "spurious")
    return "environment" if by_environment and not is_outranked else "attribute"


def guess_notes(table: Table, role: str, name: str, options: Options) -> list[str]:
    """What to say about a column that was chosen by its name."""
    if getattr(options, role) is not None:
        return []
    shown = checks.shown(name)
    notes = [f"Column {shown} is taken as the {role}."] * (header_key(name) != role)
    kin = {"label": ["label"], "prediction": []}.get(role, ["attribute", "environment"])
    rivals = {table.find(usual) for other in kin for usual in usual_names(other)}
    rivals -= {None, name, options.second_attribute and table.find(options.second_attribute)}
    return notes + [
        f"Column {checks.shown(rival)} is not used: {shown} comes first."
        for rival in table.names
        if rival in rivals
    ]
