"""The controls that choose a user's table and name its columns, and what was read from it."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from irm_core.common import InputError
from irm_core.common.files import drafted, mark
from irm_core.common.paths import data_folder, home_folder
from irm_core.config.run_config import DATASET_OPTIONS
from irm_core.datasets.base import COLUMN_FIELDS
from irm_core.datasets.images.listing import is_hidden
from irm_core.datasets.labelling import Reading
from irm_core.datasets.table import EXAMPLE, SUFFIXES
from irm_core.datasets.tabular.arrays import INDEX_FILE, own_columns
from irm_core.results.glossary import FIELD_HELP, FIELD_TITLES
from irm_core.tables import read_table, roles, sheet_names
from irm_core.tables.units import NO_UNIT
from irm_core.ui import access, controls, display, links, url

Values = dict[str, Any]

OF_ONE_FILE = (*DATASET_OPTIONS, "by", "held_out", "metadata", "sheet", "encoding")
"""The URL's parameters that another file or folder makes meaningless."""
EXAMPLE_CHOICES = {"data": "example/hospitals.csv", "label": "disease", "environment": "hospital"}
_ROLES = {"environment": "Environment", "attribute": "Attribute"}
_SCALINGS = {"standard": "Standard", "none": "None"}
_MORE = "More about the table"
_MOST_LISTED = 60


def in_data_folder(is_wanted: Callable[[Path], bool]) -> dict[str, Path]:
    """A page may choose only among these. A link that leads out of the data folder is not."""
    found: dict[str, Path] = {}
    if not access.sees_own_data():
        return found
    with contextlib.suppress(OSError):
        root = data_folder().resolve()
        for path in sorted(data_folder().iterdir()):
            is_shown = is_wanted(path) and path.name.isprintable() and not is_hidden(path.name)
            if is_shown and path.resolve().is_relative_to(root):
                found[path.name] = path
    return found


def offered() -> dict[str, Path]:
    """The data folder's tables, the stored arrays and the example."""
    found = in_data_folder(lambda path: path.suffix.lower() in SUFFIXES)
    arrays = (home_folder() / "arrays").glob(f"*/{INDEX_FILE}") if access.sees_own_data() else ()
    others = [*sorted(index.parent for index in arrays), EXAMPLE]
    return found | {links.data_key(path): path for path in others}


def file() -> Values:
    tables = offered()
    chosen = controls.optional_choice(
        "Table",
        "data",
        {name: name for name in tables},
        forgets=OF_ONE_FILE,
        placeholder="choose",
        help=f"One of the tables in {display.plain(data_folder())}.",
    )
    if chosen:
        return {"data": str(tables[chosen])}
    if access.why_not_manage():
        return {}
    explanation = "It is kept in the data folder."
    if upload := st.file_uploader("Or upload one", help=explanation, on_change=_forget_the_file):
        contents = upload.getvalue()
        how = _sheet(sheets) if (sheets := sheet_names(contents)) else encoding()
        with display.problems():
            url.put("data", keep(upload.name, contents, **how))
            st.rerun()
    return {}


def _forget_the_file() -> None:
    for name in OF_ONE_FILE:
        url.put(name, None)


def keep(name: str, contents: bytes, **how: Any) -> str:
    """Put an upload in the data folder, and return its name there. No other file is replaced."""
    read_table(contents, name=name, **how)  # refuses what is no table
    given = Path(re.split(r"[\\/]", name)[-1])
    stem = re.sub(r"[^\w -]+", "_", given.stem)[:60].strip() or "table"
    suffix = given.suffix.lower() if given.suffix.lower() in SUFFIXES else ".csv"
    path = data_folder() / f"{stem}{suffix}"
    if path.exists() and not (path.is_file() and path.read_bytes() == contents):
        path = path.with_stem(f"{stem}-{hashlib.sha256(contents).hexdigest()[:8]}")
    with drafted(path) as draft:
        draft.write_bytes(contents)
    return path.name


def columns(path: Path, *, of_images: bool = False, by_site: bool = False) -> Values:
    if path.is_dir():
        with controls.panel(_MORE, "view_column"):
            names = _names_in_arrays(path)
            return _given({"unit": unit(names)} | _features(names))
    chosen = _sheet(sheets := _sheets(path, mark(path)))
    # The chosen columns can tell which sheet is meant.
    given: Values = {role: url.get(role) for role in COLUMN_FIELDS if len(sheets) > 1}
    expected = [*Reading(**given).expected(), *roles.FILE_OR_ID * of_images]
    if not (names := _names(path, mark(path), expected, chosen.get("sheet"), url.get("encoding"))):
        return chosen if sheets else encoding()

    usual = roles.OF_IMAGES if of_images else roles.OF_FEATURES
    # A folder's metadata usually names its own columns, and then they are folded away too.
    needed = "label", usual.grouping_role(names)
    is_plain = of_images and all(usual.find(role, names) for role in needed)
    if not is_plain:
        chosen |= (_label_and_site if by_site else _roles)(names, usual)
    with controls.panel("Columns of the metadata" if is_plain else _MORE, "view_column"):
        chosen |= _roles(names, usual) if is_plain else {}
        chosen["split"] = _column(
            "Split", "split", names, usual.find("split", names) or "automatic"
        )
        chosen["unit"] = unit(names)
        chosen |= {} if of_images else _features(names)
        chosen |= {} if sheets else encoding()
        chosen["skip_incomplete"] = controls.toggle(
            FIELD_TITLES["skip_incomplete"], "skip_incomplete", help=FIELD_HELP["skip_incomplete"]
        )
    return _given(chosen)


def _given(chosen: Values) -> Values:
    return {name: value for name, value in chosen.items() if value}


def _sheet(sheets: Sequence[str]) -> Values:
    if len(sheets) < 2:
        return {}
    others = [name for name in OF_ONE_FILE if name not in ("metadata", "sheet")]
    return _given({"sheet": _column("Sheet", "sheet", sheets, "automatic", forgets=others)})


def encoding() -> Values:
    typed = controls.text(
        "Encoding", "encoding", placeholder="automatic", help=FIELD_HELP["encoding"]
    )
    return _given({"encoding": typed})


def _features(names: Sequence[str]) -> Values:
    types = controls.text(
        FIELD_TITLES["types"], "types", placeholder="zip=code, note=text", help=FIELD_HELP["types"]
    )
    explanation = "Give each column of numbers a mean of 0 and a deviation of 1."
    scaled = controls.segments("Scaling", "scaling", _SCALINGS, "standard", help=explanation)
    keys = {name.replace(",", "%2C"): name for name in names}
    dropped = controls.choices(FIELD_TITLES["drop"], "drop", keys, help=FIELD_HELP["drop"])
    scaling = None if scaled == "standard" else scaled
    return {"types": types, "scaling": scaling, "drop": [keys[key] for key in dropped]}


def unit(names: Sequence[str]) -> str | None:
    return _column("Unit", "unit", [NO_UNIT, *names], "automatic")


def _roles(names: Sequence[str], usual: roles.Usual) -> Values:
    found = {role: usual.find(role, names) for role in _ROLES}
    guessed = usual.grouping_role(names) if any(found.values()) else "environment"
    role = controls.segments(
        "Group the rows by",
        "by",
        _ROLES,
        next(filter(url.get, ("attribute", "environment")), guessed),
        forgets=(*_ROLES, "held_out", "whole_split", "train_betas"),
        help="An environment is where a row comes from, such as a hospital. An attribute is a "
        "shortcut that goes with the label.",
    )
    left, right = controls.cells(2)
    with left:
        label = _column("Label", "label", names, usual.find("label", names) or "choose")
    with right:
        group = _column(_ROLES[role], role, names, found[role] or "choose", forgets=["held_out"])
    return {"label": label, role: group or (None if role == guessed else found[role])}


def _label_and_site(names: Sequence[str], usual: roles.Usual) -> Values:
    chosen = {}
    titles = {"label": "Label", "environment": "Site"}
    for (role, title), cell in zip(titles.items(), controls.cells(2), strict=True):
        with cell:
            found = usual.find(role, names)
            chosen[role] = _column(title, role, names, found or "choose") or found
    return chosen


def _column(title: str, role: str, names: Sequence[str], usual: str, **more: Any) -> str | None:
    titles = {name: name for name in names}
    return controls.optional_choice(
        title, role, titles, placeholder=usual, help=FIELD_HELP[role], **more
    )


_cached = st.cache_data(max_entries=16, show_spinner="Reading the table")
_names_in_arrays = _cached(own_columns)


@_cached
def _sheets(path: Path, marked: str) -> list[str]:
    """The mark is here for the cache alone."""
    return sheet_names(path)


@_cached
def _names(
    path: Path, marked: str, expected: list[str], sheet: str | None, encoding: str | None
) -> tuple[str, ...]:
    with contextlib.suppress(InputError):  # the view beside the form says why
        return read_table(path, expected, sheet=sheet, encoding=encoding or None).names
    return ()


def treatments(found: Sequence[tuple[str, str]]) -> None:
    rows = [[display.plain(name), display.plain(text)] for name, text in found[:_MOST_LISTED]]
    if rows:
        display.table(rows, "How each column is read", ["Column", "Read as"])
    if len(found) > _MOST_LISTED:
        st.caption(f"`irm-lab data` lists all {len(found):,} columns.")
