"""Arrays from Python, kept under their contents so that any process can read them."""

import hashlib
import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irm_core.common import InputError, checks
from irm_core.common.files import UNREADABLE, drafted
from irm_core.common.paths import home_folder
from irm_core.datasets.labelling import Reading, read_labelling, without_skipping
from irm_core.datasets.tabular.rows import Block, Rows, in_parts, rows_of
from irm_core.tables import Table, header_key, ids, read_table
from irm_core.tables.roles import NO_FEATURES, OF_FEATURES
from irm_core.tables.units import NO_UNIT, names_a_person

INDEX_FILE, _NUMBERS_FILE = "arrays.json", "x.npy"
SOURCE = "from_arrays"
_MOST_READ_AS_TEXT = 1_000_000

Cells = dict[str, list[str]]


def store(x: Any, given: Mapping[str, Any]) -> str:
    """`given` holds the label and the other roles, by role."""
    roles = {role: _cells(_argument(role), values) for role, values in given.items()}
    is_frame = hasattr(x, "columns") and hasattr(x, "iloc")
    if is_frame:
        _check_indexes(x, given)
        x = _without_roles(x, given)
    # A DataFrame's columns have names and kinds, and are read as a file's would be.
    is_table = is_frame and (x.size <= _MOST_READ_AS_TEXT or not _is_numeric(x))
    columns = _frame_cells(x) if is_table else {}
    if is_frame and not is_table and (aside := _not_plain_numbers(x)).any():
        columns, x = _frame_cells(x.loc[:, aside]), x.loc[:, ~aside]
    numbers = np.empty((len(x), 0), np.float32) if is_table else as_numbers(x)
    for role, cells in roles.items():
        if len(cells) != len(numbers):
            raise InputError(
                f"x has {len(numbers):,} rows, but {_argument(role)} has {len(cells):,}."
            )
    if len(classes := set(roles["label"])) < 2:
        raise InputError(
            f"y needs at least 2 classes; it has a single class, {checks.shown(classes.pop())}."
        )
    names = list(map(str, x.columns)) if is_frame and not is_table else []
    index = {"columns": columns | roles, "names": names, "is_table": is_table, "roles": list(roles)}
    with without_skipping():  # this refuses what no config could train on
        read_labelling(*_table(index, Reading(unit=NO_UNIT)), OF_FEATURES)

    text = json.dumps(index).encode()
    found = hashlib.sha256(text + f"{numbers.shape}{numbers.dtype}".encode())
    found.update(numbers.reshape(-1).data)
    folder = home_folder() / "arrays" / found.hexdigest()[:16]
    with drafted(folder / _NUMBERS_FILE) as draft:
        np.save(draft, numbers, allow_pickle=False)
    with drafted(folder / INDEX_FILE) as draft:
        draft.write_bytes(text)
    return str(folder)


def read(folder: Path, reading: Reading) -> Rows:
    try:
        index = json.loads((folder / INDEX_FILE).read_bytes())
        numbers = np.load(folder / _NUMBERS_FILE, mmap_mode="r", allow_pickle=False)
        if {len(cells) for cells in index["columns"].values()} != {len(numbers)}:
            raise ValueError("their lengths differ")
        table, reading = _table(index, reading)
        if index["is_table"]:
            return rows_of(table, reading)
        if not all(map(table.find, reading.drop or ())):
            raise InputError(
                "These arrays are used whole. Drop columns before calling from_arrays."
            )
        return rows_of(table, reading, Block(numbers, tuple(index["names"]), folder.name))
    except InputError:
        raise
    except (*UNREADABLE, EOFError) as error:
        raise InputError(
            f"The arrays in {folder} are damaged: {error}. Call from_arrays again."
        ) from error


def own_columns(folder: Path) -> tuple[str, ...]:
    """Those that a config can leave out, or name as the unit."""
    with suppress(*UNREADABLE):
        index = json.loads((folder / INDEX_FILE).read_bytes())
        return tuple(name for name in index["columns"] if name not in index["roles"])
    return ()


def _table(index: Mapping[str, Any], reading: Reading) -> tuple[Table, Reading]:
    cells, roles = list(index["columns"].values()), {role: role for role in index["roles"]}
    table = Table(SOURCE, tuple(index["columns"]), range(len(cells[0])), cells.__getitem__)
    roles |= {"unit": reading.unit} if reading.unit else {}
    return table, reading._replace(skip_incomplete=None, **roles)


def as_numbers(x: Any) -> NDArray[Any]:
    """N×d or N×C×H×W, and all finite. Images of bytes stay bytes, and all else is float32."""
    try:
        values = _as_array(x)
        if values.dtype.kind not in "biufO":
            raise TypeError(f"it holds {values.dtype}")
        are_pixels = values.ndim == 4 and values.dtype == np.uint8
        with np.errstate(over="ignore"):
            values = np.ascontiguousarray(values, np.uint8 if are_pixels else np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"x must be an array of numbers, or a DataFrame if it has words; {error}."
        ) from error
    if values.ndim not in (2, 4) or not values.size:
        raise InputError(f"x must be N×d or N×C×H×W, and not empty; got {values.shape}.")
    if values.ndim == 4 and values.shape[3] <= 4 < values.shape[1]:
        raise InputError(
            f"x must have its channels first, N×C×H×W; got {values.shape}. "
            "Use x.transpose(0, 3, 1, 2), or permute in torch."
        )
    for start, part in in_parts(np.arange(len(values)), values[0].size):
        if not (finite := np.isfinite(values[part])).all():
            row, column, *_ = np.unravel_index(finite.argmin(), finite.shape)
            where = checks.shown(x.columns[column]) if hasattr(x, "columns") else column
            raise _not_finite("x", start + int(row), f", column {where}" * (values.ndim == 2))
    return values


def _as_array(values: Any) -> NDArray[Any]:
    if "torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() else values
    if hasattr(values, "toarray"):
        values = values.toarray()
    return np.asarray(values)


def _argument(role: str) -> str:
    return "y" if role == "label" else role


def _not_finite(name: str, row: int, column: str = "") -> InputError:
    return InputError(
        f"{name} holds NaN, an infinite or a missing value in row {row}{column}. Fill it in or "
        "remove the row. A table in a file has its missing values filled for it."
    )


def _cells(name: str, values: Any) -> list[str]:
    import pandas as pd

    # As objects, so that NumPy does not turn a NaN among words into the word "nan".
    column = np.array(values, object) if isinstance(values, list | tuple) else _as_array(values)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise InputError(f"{name} must have one value for each row; got the shape {column.shape}.")
    if (lacking := pd.isna(column)).any():
        raise _not_finite(name, int(lacking.argmax()))
    cells = column.tolist()
    floats = (cell for cell in cells if isinstance(cell, float | np.floating))
    if name == "y" and (found := next((cell for cell in floats if not cell.is_integer()), None)):
        raise InputError(f"y must hold classes, not measurements such as {found:g}.")
    return list(map(str, cells))


def _check_indexes(x: Any, given: Mapping[str, Any]) -> None:
    for role, values in given.items():
        is_comparable = hasattr(values, "iloc") and len(values) == len(x)
        if is_comparable and not x.index.equals(values.index) and x.index.isin(values.index).all():
            raise InputError(f"x and {_argument(role)} have their rows in different orders.")


def _without_roles(x: Any, given: Mapping[str, Any]) -> Any:
    """`from_arrays(frame, frame.disease, …)` must not make the label a feature."""
    names = [getattr(values, "name", None) for values in given.values()]
    own = {header_key(name) for name in (*given, *names) if isinstance(name, str)}
    kept = [header_key(str(name)) not in own for name in x.columns]
    return x if all(kept) else x.loc[:, kept]


def _not_plain_numbers(x: Any) -> NDArray[np.bool_]:
    """For each column, whether it may be an id, a code or a role, as it could in a file."""
    return np.array(
        [
            ids.has_id_name(str(name))
            or names_a_person(str(name))
            or header_key(str(name)) in NO_FEATURES
            or ids.counts_rows(values.to_numpy(np.float64, na_value=np.nan))
            for name, values in x.items()
        ]
    )


def _is_numeric(x: Any) -> bool:
    return all(kind.kind in "biuf" for kind in x.dtypes)


def _frame_cells(x: Any) -> Cells:
    lacking = (x.isna() | x.isin([np.inf, -np.inf])).to_numpy()
    if lacking.any():
        row, column = np.unravel_index(lacking.argmax(), lacking.shape)
        raise _not_finite("x", int(row), f", column {checks.shown(x.columns[column])}")
    table = read_table(x.reset_index(drop=True), name="x")
    return {name: table.column(name).cells for name in table.names}
