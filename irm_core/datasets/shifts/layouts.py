"""Folders whose levels the user names, and lists of paths and labels, as the table they imply."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from irm_core.common import InputError, checks
from irm_core.datasets.images.arrangement import SPLIT_NAMES, TEST, TRAIN
from irm_core.datasets.images.listing import FileList, is_image
from irm_core.datasets.images.photographs import masks_note, skipped, some_of
from irm_core.datasets.labelling import Reading, without_skipping
from irm_core.datasets.shifts.metadata import Metadata, from_table
from irm_core.tables import Table, read_table

LEVELS = ("domain", "attribute", "class", "split", "any")
MOST_LISTS = 100
_LIST_NAME = re.compile(
    r"(?P<domain>.+?)[_-](?P<split>train|val|valid|crossval|test)(_kfold)?", re.I
)


@lru_cache(maxsize=4)
@without_skipping()
def from_levels(listing: FileList, levels: str) -> Metadata:
    """The levels are the last folders above the images. What is above them must be one folder."""
    patterns = _patterns(levels)
    paths = {name: name.split("/")[:-1] for name in listing.photographs}
    if not paths:
        raise InputError(f"{listing.root} holds no images.")
    depth = Counter(map(len, paths.values())).most_common(1)[0][0]
    usual = {name: path for name, path in paths.items() if len(path) == depth}
    tops = sorted({"/".join(path[: -len(patterns)]) for path in usual.values()})
    if depth < len(patterns) or len(tops) > 1:
        raise InputError(
            f"{checks.shown(levels)} names {len(patterns)} levels (--levels), but images such as "
            f"{next(iter(usual))!r} have {depth}. A level that means nothing is called any."
        )
    rows = []
    for name, path in usual.items():
        rows.append({"file": name})
        for (level, pattern), folder in zip(patterns, path[-len(patterns) :], strict=True):
            if not (found := pattern.fullmatch(folder)):
                raise InputError(f"The folder {folder!r}, of {name!r}, does not fit {level!r}.")
            rows[-1] |= found.groupdict()
    notes = masks_note(listing) + skipped([n for n in paths if n not in usual], "at another depth")
    table = _table(f"The folders of {listing.root.name}", rows, notes)
    return from_table(
        listing, table, Reading(), tops[0] + "/" if tops[0] else "", split_folders=False
    )


def _patterns(levels: str) -> list[tuple[str, re.Pattern[str]]]:
    patterns, named = [], []
    for level in levels.replace("\\", "/").strip("/").split("/"):
        parts = re.split(r"\{(.*?)\}", level if "{" in level else f"{{{level.strip()}}}")
        names = [checks.choice("level", name, LEVELS) for name in parts[1::2]]
        named += [name for name in names if name != "any"]
        if len(set(named)) < len(named) or len(names) > 4:
            raise InputError(
                f"Name each level once, and four to a folder at most; got {checks.shown(levels)}."
            )
        parts[::2] = map(re.escape, parts[::2])
        parts[1::2] = [".+?" if name == "any" else f"(?P<{name}>.+?)" for name in names]
        patterns.append((level, re.compile("".join(parts), re.DOTALL)))
    if "class" not in named or ("domain" in named) == ("attribute" in named):
        raise InputError(
            "The levels (--levels) must name class, and either domain or attribute, as in "
            f"class/domain; got {checks.shown(levels)}."
        )
    return patterns


def lists_in(listing: FileList) -> list[str]:
    """The files of the root that are named like day_train.txt."""
    texts = (name for name in listing.marks if name.lower().endswith(".txt") and "/" not in name)
    return [name for name in texts if _LIST_NAME.fullmatch(name[:-4])][:MOST_LISTS]


def is_list(listing: FileList, name: str) -> bool:
    """Whether its first line is a path and a label, as opposed to a header."""
    try:
        with (listing.root / name).open("rb") as file:
            line = file.readline(2_000).decode(errors="ignore").replace("\0", "").strip()
    except OSError:
        return False
    return is_image(re.sub(r"[\s,;]+[^\s,;]+$", "", line).strip('"'))


@lru_cache(maxsize=4)
@without_skipping()
def from_lists(listing: FileList, names: tuple[str, ...], encoding: str | None) -> Metadata:
    """Each list is a domain, or one split of a domain, as its name says."""
    rows: list[dict[str, str]] = []
    for name in names:
        table = read_table(listing.root / name, unnamed=("file", "label"), encoding=encoding)
        stem = PurePosixPath(name).stem
        found = _LIST_NAME.fullmatch(stem)
        place = {
            "domain": found["domain"] if found else stem,
            "split": SPLIT_NAMES[found["split"].lower()] if found else TRAIN,
        }
        pairs = zip(table.column("file").texts(), table.column("label").texts(), strict=True)
        rows += [{"file": file, "label": label} | place for file, label in pairs]
    # A test list often repeats its whole domain, for when that domain is held out.
    listed = {(row["domain"], row["file"]) for row in rows if row["split"] != TEST}
    rows = [r for r in rows if r["split"] != TEST or (r["domain"], r["file"]) not in listed]
    if len({row["split"] for row in rows}) < 2:
        rows = [{name: row[name] for name in ("file", "label", "domain")} for row in rows]
    note = f"Read as lines of path and label, with no header: {some_of(names)}."
    return from_table(listing, _table(some_of(names), rows, (note,)), Reading(), least_domains=1)


def _table(source: str, rows: Sequence[Mapping[str, str]], notes: tuple[str, ...]) -> Table:
    names = tuple(rows[0])
    numbers = range(1, len(rows) + 1)
    return Table(source, names, numbers, lambda place: [row[names[place]] for row in rows], notes)
