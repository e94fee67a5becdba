"""A user's table of file, label, attribute and optionally split, as groups."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from irm_core.common import InputError
from irm_core.datasets.domains.tree import MAX_CLASSES, name_key
from irm_core.datasets.images import arrangement
from irm_core.datasets.images.arrangement import SPLITS, TEST, TRAIN, VALIDATION, dealt, scrambled
from irm_core.datasets.images.listing import Listing
from irm_core.datasets.images.photographs import skipped, some_of
from irm_core.datasets.shifts.groups import Group, Groups
from irm_core.tables import Categories, Column, Table, read_table, value_key

FILE = ("file", "filename", "file_name", "img_filename", "filepath", "file_path", "path", "image")
LABEL = ("label", "y", "class", "target")
ATTRIBUTE = ("attribute", "a", "attr", "spurious", "place", "background")
SPLIT = ("split", "partition")

_SPLIT_NAMES = {
    **dict.fromkeys(["0", "train", "training"], TRAIN),
    **dict.fromkeys(["1", "val", "valid", "validation", "dev"], VALIDATION),
    **dict.fromkeys(["2", "test", "testing"], TEST),
}
_WITHOUT_TEST = (TRAIN, VALIDATION, *[TRAIN] * 6)


class Entry(NamedTuple):
    label: int
    attribute: int
    split: str


class Metadata(NamedTuple):
    groups: Groups
    can_flip_labels: bool
    """Only with two labels and two attributes does a flip turn agreeing into disagreeing."""


@lru_cache(maxsize=4)
def read_metadata(listing: Listing, name: str, _stamp: str, encoding: str | None) -> Metadata:
    """The table at `name` in the listing. Its files are looked for in that listing alone."""
    table = read_table(listing.root / name, (*FILE, *LABEL, *ATTRIBUTE, *SPLIT), encoding=encoding)
    labels, attributes = (_categories(table, names) for names in (LABEL, ATTRIBUTE))
    rows = list(map(Entry, labels.codes.tolist(), attributes.codes.tolist(), _splits(table)))
    entries, file_notes = _entries(listing, name, table.column(*FILE), rows)

    paired = _pairing(labels.names, attributes.names, list(entries.values()))
    titles = {}
    for label, title in enumerate(labels.names):
        usual = attributes.names[paired[label]]
        is_binary = len(attributes.names) == 2
        other = attributes.names[1 - paired[label]] if is_binary else f"other than {usual}"
        titles[Group(label, True)] = f"label {title}, attribute {usual}"
        titles[Group(label, False)] = f"label {title}, attribute {other}"

    folder = name.removesuffix(name.rpartition("/")[2])
    given: dict[str, dict[Group, list[str]]] = {s: {group: [] for group in titles} for s in SPLITS}
    for file, entry in _scrambled_entries(entries, folder):
        given[entry.split][Group(entry.label, entry.attribute == paired[entry.label])].append(file)
    if not table.find(*SPLIT):
        _deal_training_images(given, arrangement.USUAL_DEAL)
    elif not any(given[VALIDATION].values()):
        _deal_training_images(given, _WITHOUT_TEST)

    pairs = [
        f"{title} with {attributes.names[a]}" for title, a in zip(labels.names, paired, strict=True)
    ]
    notes = (*table.notes, *labels.notes, *attributes.notes, *file_notes)
    notes += (f"A label agrees with one attribute: {some_of(pairs)}.",)
    can_flip = len(labels.names) == len(attributes.names) == 2
    names = tuple(labels.names), tuple(attributes.names)
    attribute_of = {file: entry.attribute for file, entry in entries.items()}
    return Metadata(Groups(listing, titles, given, notes, *names, attribute_of), can_flip)


def _categories(table: Table, names: Sequence[str]) -> Categories:
    column = table.column(*names)
    values = column.categories()
    if not 2 <= len(values.names) <= MAX_CLASSES:
        raise InputError(
            f"{table.source}: column {column.name!r} needs 2 to {MAX_CLASSES:,} different values; "
            f"it has {len(values.names):,} ({some_of(values.names)})."
        )
    keys = set(map(value_key, values.names))
    for code, name in enumerate(values.names):
        if (bare := name.rstrip(".,;:!?")) != name and value_key(bare) in keys:
            reason = f"and other rows hold {bare!r}. Spell them alike, or more differently."
            column.refuse(values.codes.tolist().index(code), reason)
    return values


def _splits(table: Table) -> list[str]:
    if not table.find(*SPLIT):
        return [TRAIN] * len(table)
    column = table.column(*SPLIT)
    meanings = {text: _SPLIT_NAMES.get(value_key(text), "") for text in set(column.texts())}
    splits = [meanings[text] for text in column.texts()]
    if "" in splits:
        column.refuse(splits.index(""), "but a split is train, val or test (or 0, 1 or 2).")
    for needed in (TRAIN, TEST):
        if needed not in splits:
            raise InputError(
                f"{table.source}: column {column.name!r} marks no row as {needed}. "
                "Mark some, or remove the column to have the images split for you."
            )
    return splits


def _entries(
    listing: Listing, table_name: str, column: Column, rows: Sequence[Entry]
) -> tuple[dict[str, Entry], tuple[str, ...]]:
    """The rows by their file's name in the listing, and notes on those that are left out."""
    finder = _Finder(listing, table_name)
    entries: dict[str, Entry] = {}
    absent, repeated = [], []
    for row, (text, entry) in enumerate(zip(column.texts(), rows, strict=True)):
        match finder.matches(text):
            case []:
                absent.append(text)
            case [file] if file not in entries:
                entries[file] = entry
            case [file] if entries[file] == entry:
                repeated.append(text)
            case [_]:
                column.refuse(row, "which an earlier row lists with other values. Remove one.")
            case several:
                column.refuse(row, f"which could be any of {some_of(several)}. Give its path.")
    if not entries:
        raise InputError(
            f"None of the files in {column.table.source}, such as {absent[0]!r}, is under "
            f"{listing.root}. The images must be in the table's folder or below it."
        )
    notes = skipped(absent, "that the table lists but the folder lacks")
    return entries, notes + skipped(repeated, "listed a second time")


class _Finder:
    """Tables are written on other machines, with other slashes, cases and leading folders."""

    def __init__(self, listing: Listing, table_name: str) -> None:
        self._files = listing.stamps
        self._folder = table_name.removesuffix(table_name.rpartition("/")[2])
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        self._by_path: dict[str, list[str]] = defaultdict(list)
        for name in listing.images:
            parts = name_key(name.removeprefix(self._folder)).split("/")
            self._by_path["/".join(parts)].append(name)
            for ending in _endings(parts):
                self._by_ending[ending].append(name)
        self._top_folders = {path.partition("/")[0] for path in self._by_path if "/" in path}

    def matches(self, text: str) -> list[str]:
        if self._folder + text in self._files:
            return [self._folder + text]
        parts = [part for part in name_key(text).replace("\\", "/").split("/") if part != "."]
        # A path that starts in one of our folders has no foreign start to drop.
        is_local = not parts or parts[0] in self._top_folders
        tried = _endings(parts)[:1] if is_local else _endings(parts)
        whole = (self._by_path[ending] for ending in tried if ending in self._by_path)
        return next(whole, None) or self._by_ending.get("/".join(parts), [])


def _endings(parts: Sequence[str]) -> list[str]:
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _pairing(labels: Sequence[str], attributes: Sequence[str], rows: Sequence[Entry]) -> list[int]:
    """For each label, the attribute of the same name, or else the one most typical of it."""
    by_key = {value_key(name): code for code, name in enumerate(attributes)}
    if set(by_key) == set(map(value_key, labels)):
        return [by_key[value_key(name)] for name in labels]
    rows = [row for row in rows if row.split == TRAIN] or rows
    both = Counter((row.label, row.attribute) for row in rows)
    of_label, of_attribute = Counter(r.label for r in rows), Counter(r.attribute for r in rows)

    def excess(pair: tuple[int, int]) -> int:
        return both[pair] * len(rows) - of_label[pair[0]] * of_attribute[pair[1]]

    ranked = sorted(sorted(both), key=excess, reverse=True)
    paired: dict[int, int] = {}
    for may_share in (False, True):  # there may be fewer attributes than labels
        for label, attribute in ranked:
            if label not in paired and (may_share or attribute not in paired.values()):
                paired[label] = attribute
    return [paired.get(label, 0) for label in range(len(labels))]


def _scrambled_entries(entries: dict[str, Entry], folder: str) -> list[tuple[str, Entry]]:
    own_names = {file.removeprefix(folder): file for file in entries}
    return [(own_names[name], entries[own_names[name]]) for name in scrambled(own_names)]


def _deal_training_images(files: dict[str, dict[Group, list[str]]], deal: Sequence[str]) -> None:
    for group, names in list(files[TRAIN].items()):
        for split, part in dealt(names, deal).items():
            files[split][group] = part
