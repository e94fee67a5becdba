"""NumPy's .npz and .npy files: each array is a column, or one for each of its own columns."""

import dataclasses
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import IO, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from irm_core.common import InputError, checks
from irm_core.tables import layout
from irm_core.tables.cells import header_key
from irm_core.tables.limits import MAX_COLUMNS, MAX_LIST_LENGTH
from irm_core.tables.table import Table

START = b"\x93NUMPY"

Array = NDArray[Any]


def holds_arrays(archive: zipfile.ZipFile) -> bool:
    return any(name.endswith(".npy") for name in archive.namelist())


def read_archive(source: str, archive: zipfile.ZipFile, expected: Collection[str]) -> Table:
    names = [name for name in archive.namelist() if name.endswith(".npy")]
    files = {name.removesuffix(".npy"): partial(archive.open, name) for name in names}
    return _read(source, files, expected)


def read_array(source: str, contents: bytes, unnamed: Sequence[str]) -> Table:
    name = unnamed[0] if len(unnamed) == 1 else "array"
    return _read(source, {name: partial(io.BytesIO, contents)}, ())


def _read(
    source: str, files: Mapping[str, Callable[[], IO[bytes]]], expected: Collection[str]
) -> Table:
    try:
        arrays = {name: _outline(file()) for name, file in files.items()}
        _table(source, arrays, expected)  # refuses what it can before anything is unpacked
        for name, outline in arrays.items():
            if outline is not None and _is_tabular(outline):
                arrays[name] = np.lib.format.read_array(files[name](), allow_pickle=False)
    except InputError:
        raise
    except (ValueError, MemoryError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{source} is damaged ({error}).") from error
    return _table(source, arrays, expected)


def _outline(file: IO[bytes]) -> Array | None:
    """Zeros of the array's shape and type, which take no memory.

    None for Python objects: unpickling them could run code.
    """
    npy = np.lib.format
    is_first = npy.read_magic(file) == (1, 0)
    shape, _, kind = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    return None if kind.hasobject else np.broadcast_to(np.zeros((), kind), shape)


def _table(source: str, arrays: dict[str, Array | None], expected: Collection[str]) -> Table:
    pickled = [name for name, array in arrays.items() if array is None]
    usable = {name: a for name, a in arrays.items() if a is not None and _is_tabular(a)}
    if not usable:
        if pickled:
            _refuse_pickled(source, pickled[0])
        raise InputError(
            f"{source} holds no array with a value, or up to {MAX_LIST_LENGTH:,}, for each row."
        )
    keys = set(map(header_key, expected))
    known = {name: len(array) for name, array in usable.items() if header_key(name) in keys}
    if len(set(known.values())) > 1:
        lengths = ", ".join(f"{checks.shown(name)} has {n:,}" for name, n in known.items())
        raise InputError(f"The arrays of {source} differ in length: {lengths}.")
    lengths_seen = Counter(known.values() or map(len, usable.values()))
    rows = max(lengths_seen, key=lambda length: (lengths_seen[length], length))

    kept = {name: array for name, array in usable.items() if len(array) == rows}
    found = (column for name, array in kept.items() for column in _columns(name, array))
    columns = list(islice(found, MAX_COLUMNS + 1))
    names = [*(name for name, _ in columns), *pickled]

    def cells_of(place: int) -> list[str]:
        if place >= len(columns):
            _refuse_pickled(source, names[place])
        values = columns[place][1]
        if values.dtype.kind == "S":
            values = np.char.decode(values, "utf-8", "replace")
        return values.astype(str).tolist()

    others = [name for name, array in arrays.items() if name not in kept and array is not None]
    others += [f for a in kept.values() for f in a.dtype.names or () if not _is_tabular(a[f])]
    table = layout.of_columns(source, names, range(rows), cells_of, layout.left_out(source, others))
    return dataclasses.replace(table, array_of=dict(enumerate(a for _, a in columns)).get)


def _is_tabular(array: Array) -> bool:
    is_narrow = array.ndim == 1 or (array.ndim == 2 and array.shape[1] <= MAX_LIST_LENGTH)
    return is_narrow and array.size > 0


def _columns(name: str, array: Array) -> list[tuple[str, Array]]:
    if fields := array.dtype.names:
        usable = [field for field in fields if _is_tabular(array[field])]
        return [column for field in usable for column in _columns(field, array[field])]
    grid = array.reshape(len(array), -1)
    return list(zip(layout.item_names(name, grid.shape[1]), grid.T, strict=True))


def _refuse_pickled(source: str, name: str) -> NoReturn:
    raise InputError(
        f"{source}: {checks.shown(name)} holds pickled Python objects, which are never loaded "
        "because they can run code. Save it as text, with array.astype(str)."
    )
