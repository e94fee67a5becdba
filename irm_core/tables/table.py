"""A table that has been read, and its columns as texts, categories or numbers."""

from __future__ import annotations

import contextlib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from irm_core.common import InputError, checks, plurals
from irm_core.tables import cells
from irm_core.tables.limits import MAX_CATEGORIES

T = TypeVar("T")

MISSING = -1
"""The code of a row without a value, where those are allowed."""

# Words in at most this share of a column of numbers are slips, not values.
_STRAY_SHARE = 0.01
_NAMES_LISTED = 12
_GLANCE = 100
_MOSTLY = 0.9
_FILL_IN = "Fill it in or remove the row."
SKIP_ADVICE = " You can skip such rows (--skip-incomplete true)."


def listed(names: Sequence[str]) -> str:
    return plurals.joined(map(checks.shown, names), _NAMES_LISTED, last=", ")


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    """The file's name, for messages."""
    names: tuple[str, ...]
    """The columns. One without a name is called "column 1", "column 2" and so on."""
    row_numbers: Sequence[int] = field(repr=False)
    """Each row's number as a spreadsheet shows it."""
    cells_of: Callable[[int], list[str]] = field(repr=False)
    notes: tuple[str, ...] = ()
    """What was assumed in reading it, for the user to see."""
    array_of: Callable[[int], NDArray[Any] | None] = field(default=lambda _: None, repr=False)
    """A column of numbers as it is stored, in the formats that have types."""

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, name in enumerate(self.names):
            places[cells.header_key(name)].append(place)
        return dict(places)

    def find(self, *names: str) -> str | None:
        """The table's spelling of the first of these columns that it has."""
        for name in names:
            if own := [self.names[place] for place in self._places.get(cells.header_key(name), ())]:
                return name if name in own else own[0]
        return None

    def column(self, *names: str) -> Column:
        """The first of these columns that the table has."""
        name = self.find(*names)
        if name is None:
            raise self.no_column(checks.shown(names[0]))
        places = self._places[cells.header_key(name)]
        contents = self.cells_of(places[0])
        for other in places[1:]:
            if self.cells_of(other) != contents:
                raise InputError(
                    f"{self.source}: columns {places[0] + 1} and {other + 1} are both called "
                    f"{checks.shown(name)}, and they differ. Rename one."
                )
        return Column(self, name, contents)

    def no_column(
        self, wanted: str, advice: str = "", kind: type[InputError] = InputError
    ) -> InputError:
        found = " ".join([f"Its columns are {listed(self.names)}.", *self.notes])
        return kind(f"{self.source} has no column {wanted}. {found} {advice}".rstrip())

    def stored_numbers(self, name: str) -> NDArray[np.float64] | None:
        """The column's numbers without the way through text, if that gives the same ones."""
        place, *others = self._places[cells.header_key(name)]
        array = None if others else self.array_of(place)
        if array is None or not (array.dtype.kind in "iu" or array.dtype == np.float64):
            return None
        return np.where(np.isfinite(array), array, np.nan)

    @cached_property
    def has_decimal_commas(self) -> bool:
        """Whether some column starts with numbers such as 42,7."""
        starts = (self.cells_of(place)[:_GLANCE] for place in range(len(self.names)))
        return any(map(cells.show_decimal_commas, starts))

    def take(self, rows: Sequence[int]) -> Table:
        """These rows, counted from 0. Messages still give their numbers in the file."""

        def cells_of(place: int) -> list[str]:
            return list(map(self.cells_of(place).__getitem__, rows))

        def array_of(place: int) -> NDArray[Any] | None:
            return None if (array := self.array_of(place)) is None else array[list(rows)]

        numbers = list(map(self.row_numbers.__getitem__, rows))
        return Table(self.source, self.names, numbers, cells_of, self.notes, array_of)

    def complete(
        self, names: Iterable[str], what: str, may_skip: bool | None
    ) -> tuple[Table, tuple[str, ...]]:
        """Its rows with a value in all of these columns, and a note on the others."""
        columns = list(map(self.column, names))
        lacking = np.any([column.missing() for column in columns], axis=0)
        if not lacking.any():
            return self, ()
        if not may_skip or lacking.all():
            for column in columns:
                column.refuse_missing(_FILL_IN + SKIP_ADVICE * (not lacking.all()))
        note = f"Skipped {plurals.count(int(lacking.sum()), 'row')} with no {what}."
        return self.take(np.flatnonzero(~lacking).tolist()), (note,)


@dataclass(frozen=True, eq=False)
class Categories:
    names: tuple[str, ...]
    """The distinct values: numbers in rising order, then words in alphabetical order."""
    codes: NDArray[np.int64]
    """For each row, the place of its value in `names`."""
    notes: tuple[str, ...] = ()
    """Words that were taken as one value."""

    @property
    def are_numbers(self) -> bool:
        """True and false count as 1 and 0."""
        return all(cells.plain_number(cells.value_key(name)) for name in self.names)

    def code_of(self, what: str, value: object) -> int:
        """The code of a value that the user typed, in any spelling."""
        (code,) = self.codes_of([str(value)])
        if code == MISSING:
            raise InputError(
                f"No row has the {what} {checks.shown(value)}. Choose from: {listed(self.names)}."
            )
        return code

    def codes_of(self, texts: Sequence[str]) -> list[int]:
        """The code of each of another column's values, or MISSING.

        0.50 finds 0.5, unless either column tells the two spellings apart.
        """
        exact = {cells.spelling_key(name): code for code, name in enumerate(self.names)}
        loose = {cells.value_key(name): code for code, name in enumerate(self.names)}
        if cells.are_two_letters(exact):
            exact = {key.swapcase(): code for key, code in exact.items()} | exact
        own, theirs = (Counter(map(cells.value_key, side)) for side in (self.names, texts))
        clear = {key: code for key, code in loose.items() if own[key] == theirs[key] == 1}
        return [
            exact.get(cells.spelling_key(text), clear.get(cells.value_key(text), MISSING))
            for text in texts
        ]


@dataclass(frozen=True, eq=False)
class Column:
    """Each way of reading it refuses a cell without a value, by its row, unless `allow_missing`."""

    table: Table
    name: str
    cells: list[str] = field(repr=False)

    @cached_property
    def counts(self) -> Mapping[str, int]:
        """How often each cell occurs, as it is typed."""
        return Counter(self.cells)

    def texts(self) -> list[str]:
        """The cells as typed, without spaces around them: for file names and the like."""
        texts = [cell.strip() for cell in self.cells]
        if not all(texts):
            self._refuse_missing([cell for cell in set(self.cells) if not cell.strip()])
        return texts

    def texts_or_empty(self) -> list[str]:
        """As `texts`, with an empty one in place of NA, ? and the like."""
        missing = _missing(self.counts)
        return ["" if cell in missing else cell.strip() for cell in self.cells]

    def decoded(self, meanings: Mapping[str, T], reason: str) -> list[T]:
        """What each cell stands for, by its `value_key`. Any other is refused for this reason."""
        texts = self.texts()
        keys = {text: cells.value_key(text) for text in dict.fromkeys(texts)}
        if unknown := [text for text, key in keys.items() if key not in meanings]:
            self.refuse(texts.index(unknown[0]), reason)
        return [meanings[keys[text]] for text in texts]

    def categories(self, *, allow_missing: bool = False) -> Categories:
        """The cells as a few distinct values, in which 1 and 1.0, or Cat and cat, are one."""
        counts = Counter(self.counts)
        if len(counts) > MAX_CATEGORIES:
            raise InputError(
                f"{self.table.source}: column {checks.shown(self.name)} has {len(counts):,} "
                f"different values; at most {MAX_CATEGORIES:,} classes or groups are allowed."
            )
        missing = _missing(counts)
        if not allow_missing:
            self._refuse_missing(missing)
        for cell in missing:
            del counts[cell]
        keys = {cell: cells.spelling_key(cell) for cell in counts}
        if cells.are_two_letters(set(keys.values())):
            keys = {cell: key.lower() for cell, key in keys.items()}
        words = [cell for cell in counts if cells.plain_number(keys[cell]) is None]
        in_words = sum(counts[word] for word in words)
        if 0 < in_words <= max(2, _STRAY_SHARE * len(self.cells)) and in_words * 4 < counts.total():
            self.refuse(self.cells.index(words[0]), "but the rest of the column is numbers.")

        names: dict[str, str] = {}
        notes: dict[str, None] = {}
        for cell, _ in counts.most_common():
            is_number = cells.plain_number(cells.tidy(cell))
            name = keys[cell] if is_number else unicodedata.normalize("NFC", cell.strip())
            if names.setdefault(keys[cell], name) != name:
                taken = f"{checks.shown(name)} as {checks.shown(names[keys[cell]])}"
                notes[f"Column {checks.shown(self.name)}: read {taken}."] = None
        ordered = sorted(names, key=_numbers_first)
        place = {key: code for code, key in enumerate(ordered)}
        code_of = {cell: place[key] for cell, key in keys.items()} | dict.fromkeys(missing, MISSING)
        codes = np.fromiter(map(code_of.__getitem__, self.cells), np.int64, len(self.cells))
        return Categories(tuple(names[key] for key in ordered), codes, tuple(notes))

    def numbers(self, *, allow_missing: bool = False) -> NDArray[np.float64]:
        """The cells as finite numbers, with a decimal point or comma. 93% is 0.93.

        With `allow_missing`, a cell without a value is NaN.
        """
        with contextlib.suppress(ValueError):
            numbers = np.fromiter(map(float, self.cells), np.float64, len(self.cells))
            if np.isfinite(numbers).all():
                return numbers
        numbers = np.fromiter(map(_number, self.cells), np.float64, len(self.cells))
        if faulty := np.flatnonzero(~np.isfinite(numbers)).tolist():
            missing = _missing({self.cells[row] for row in faulty})
            if not allow_missing:
                self._refuse_missing(missing)
            for row in faulty:
                if self.cells[row] not in missing:
                    self.refuse(row, "which is not a number.")
            numbers[faulty] = np.nan
        with_comma = [cell for cell in self.cells if "," in cell]
        if with_comma and all(cells.is_ambiguous(cells.tidy(cell)) for cell in with_comma):
            self.refuse(
                self.cells.index(with_comma[0]),
                "whose comma could be decimal or mark thousands. Write it with a point or without.",
            )
        in_percent = np.array(["%" in cell for cell in self.cells])
        if in_percent.any() and (bare := (np.abs(numbers) > 1) & ~in_percent).any():
            other = checks.shown(self.cells[in_percent.argmax()])
            reason = f"and other rows hold {other}. Write a percent sign in all rows, or in none."
            self.refuse(int(bare.argmax()), reason)
        return numbers

    def missing(self) -> NDArray[np.bool_]:
        """For each row, whether it has no value: an empty cell, NA, NaN, ? and the like."""
        missing = _missing(self.counts)
        return np.fromiter(map(missing.__contains__, self.cells), np.bool_, len(self.cells))

    def is_mostly_numbers(self) -> bool:
        """Whether most values are numbers, by cells from all over. `numbers` names any other."""
        filled = list(filter(None, self.cells))
        sample = filled[:: max(1, len(filled) // (10 * _GLANCE))]
        missing = _missing(set(sample))
        numbers = np.array([_number(cell) for cell in sample if cell not in missing])
        return bool(np.isfinite(numbers).sum() > _MOSTLY * len(numbers))

    def is_mostly_fractions(self) -> bool:
        """Whether its first cells look like measurements, as opposed to classes."""
        numbers = [cells.to_float(cells.tidy(cell)) for cell in self.cells[:_GLANCE]]
        return sum(number % 1 > 0 for number in numbers) > len(numbers) / 2

    def refuse(self, row: int, reason: str) -> NoReturn:
        """Raise an InputError that shows the cell in this row, counted from 0."""
        raise InputError(f"{self._place(row)} holds {checks.shown(self.cells[row])}, {reason}")

    def refuse_missing(self, advice: str = _FILL_IN) -> None:
        """Raise an InputError that shows the first cell without a value, if there is one."""
        self._refuse_missing(_missing(self.counts), advice)

    def _refuse_missing(self, spellings: Collection[str], advice: str = _FILL_IN) -> None:
        if not (missing := set(spellings)):
            return
        rows = [row for row, cell in enumerate(self.cells) if cell in missing]
        first = self.cells[rows[0]].strip()
        state = f"holds {checks.shown(first)} in place of a value" if first else "is empty"
        more = f" {len(rows):,} rows lack a value there." if len(rows) > 1 else ""
        raise InputError(f"{self._place(rows[0])} {state}.{more} {advice}")

    def _place(self, row: int) -> str:
        number = self.table.row_numbers[row]
        return f"{self.table.source}: row {number} of column {checks.shown(self.name)}"


def _missing(distinct: Collection[str]) -> set[str]:
    tidied = {cell: cells.tidy(cell) for cell in distinct}
    missing = cells.missing_among(set(tidied.values()))
    return {cell for cell, text in tidied.items() if text in missing}


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return cells.to_float(cells.tidy(cell))


def _numbers_first(key: str) -> tuple[bool, float, str]:
    is_word = cells.plain_number(key) is None
    return is_word, 0.0 if is_word else float(key), key
