"""Finding domains and classes in a tree of root/domain/class/image."""

from __future__ import annotations

import dataclasses
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from irm_core.common import InputError, plurals
from irm_core.datasets.domains.holding_out import split_up
from irm_core.datasets.images.arrangement import FOLDER_SPLITS, SPLITS, TEST, TRAIN, scrambled
from irm_core.datasets.images.hashing import FileSet
from irm_core.datasets.images.listing import FileList, is_image
from irm_core.datasets.images.photographs import masks_note, skipped, some_of, with_counts

MAX_DOMAINS = 200
MAX_CLASSES = 1_000

_FULL = "full"
_SPLIT_FOLDERS = FOLDER_SPLITS | {_FULL: _FULL}
_KEY_AND_VALUE = re.compile(r"(?:^|_)([a-z][a-z_]*)-([^_]+)")

Labelled = list[tuple[str, int]]
"""File names with their labels."""


class _Place(NamedTuple):
    domain: str
    path: tuple[str, ...]
    """From the class's folder to the file."""
    split: str | None


@dataclass(frozen=True, eq=False)
class Tree(FileSet):
    top: str
    """The folder of the domains, as the start of the files' names."""
    classes: tuple[str, ...]
    domains: dict[str, Labelled]
    """Each in order of label, and scrambled within a label."""
    notes: tuple[str, ...]
    marks: Mapping[str, str] = field(default_factory=dict)
    """Each file's split, if the user gave them."""

    def __post_init__(self) -> None:
        for domain, files in self.domains.items():
            if len(files) < len(SPLITS):
                raise InputError(
                    f"The domain {domain!r} has too few usable images ({len(files)}). "
                    f"It needs at least {len(SPLITS)}: for training, validation and testing."
                )

    @cached_property
    def names(self) -> list[str]:
        return [name for files in self.domains.values() for name, _ in files]

    @cached_property
    def splits(self) -> dict[str, dict[str, Labelled]]:
        return {
            domain: split_up(
                files, [self.marks.get(name, TRAIN) for name, _ in files], is_final=bool(self.units)
            )
            for domain, files in self.domains.items()
        }

    @cached_property
    def fingerprint(self) -> str:
        places = [
            (domain, [[label for _, label in files] for files in splits.values()])
            for domain, splits in self.splits.items()
        ]
        dealt = (files for splits in self.splits.values() for files in splits.values())
        return self._by_contents([n for files in dealt for n, _ in files], self.classes, places)

    @cached_property
    def stamped_fingerprint(self) -> str:
        """That version merged split folders, so none of its runs had these marks."""
        return self._by_size_and_time(*self.marks)

    @property
    def split_notes(self) -> tuple[str, ...]:
        if not self.marks or self.units:
            return ()
        counts = Counter(map(self.marks.__getitem__, self.names))
        sizes = with_counts((split, counts[split]) for split in SPLITS)
        note, lacking = f"Your own split is kept: {sizes}.", []
        for split in SPLITS[1:]:
            firsts = {domain: own[split][0][0] for domain, own in self.splits.items() if own[split]}
            if dealt := [domain for domain, name in firsts.items() if self.marks[name] != split]:
                lacking.append(f"{split} ({some_of(dealt)})")
        if lacking:
            note += f" Training images stand in for what it lacks: {', '.join(lacking)}."
        return (note,)

    def own_name(self, name: str) -> str:
        return name.removeprefix(self.top)

    def training(self, held_out: str | None) -> list[str]:
        parts = (own[TRAIN] for domain, own in self.splits.items() if domain != held_out)
        return [name for files in parts for name, _ in files]

    def without(self, names: Collection[str]) -> Tree:
        kept = {
            domain: [(name, label) for name, label in files if name not in names]
            for domain, files in self.domains.items()
        }
        return dataclasses.replace(self, domains=kept)


def name_key(name: str) -> str:
    """Equal for spellings of one name. macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name).casefold().strip()


@lru_cache(maxsize=8)
def read_tree(listing: FileList, known_domains: tuple[str, ...] = ()) -> Tree:
    """`known_domains` mark a benchmark. They find it, and its protocol merges split folders."""
    top, above = _top(listing, known_domains)
    below = [name for name in listing.marks if name.startswith(top)]
    images = [name for name in listing.photographs if name.startswith(top)]
    places = {name: _place(name.removeprefix(top), above) for name in images}
    misplaced = [name for name, place in places.items() if not place]
    placed = {name: place for name, place in places.items() if place}
    kept = _merged(placed) if known_domains else _as_given(placed)
    found = _by_domain_and_class(kept)
    _check_names(listing, found)
    strays = _stray_domains(found)
    misplaced += [
        name for domain in strays for names in found.pop(domain).values() for name in names
    ]

    spellings = {name_key(name): name for classes in reversed(found.values()) for name in classes}
    labels = {key: label for label, key in enumerate(sorted(spellings))}
    _check_counts(listing.root / top, list(found), list(spellings.values()))
    domains: dict[str, Labelled] = {}
    notes: tuple[str, ...] = ()
    marks = {name: place.split or TRAIN for name, place in kept.items()}
    if len(set(marks.values())) < 2:
        marks = {}
    elif known_domains:
        marks, notes = {}, ("The split folders are merged, as in the published protocol.",)
    elif TRAIN not in marks.values():
        raise InputError(
            f"{listing.root} has validation and test folders, but no images to train on. "
            "Put those in a folder called train."
        )
    if repeats := len(placed) - len(kept):
        notes += (f"Left out {plurals.count(repeats, 'image')} that the folders full repeat.",)
    notes += masks_note(listing) + skipped(misplaced, "outside the domains' class folders")
    others = [name for name in below if not is_image(name) and "/" in name.removeprefix(top)]
    notes += skipped(others, "of no known image format")
    for domain, classes in found.items():
        label_of = {
            name.removeprefix(top): labels[name_key(folder)]
            for folder, names in classes.items()
            for name in names
        }
        in_order = sorted(scrambled(label_of), key=label_of.__getitem__)
        domains[domain] = [(top + name, label_of[name]) for name in in_order]
        present = set(map(name_key, classes))
        if lacking := [spellings[key] for key in labels if key not in present]:
            notes += (f"{some_of([domain])} has no images of {some_of(lacking)}.",)
    return Tree(listing, top, tuple(spellings[key] for key in labels), domains, notes, marks)


def _top(listing: FileList, known_domains: Sequence[str]) -> tuple[str, bool]:
    """The tree's folder, which may be below the root, and whether its domains are a level lower."""
    paths = [name.split("/")[:-1] for name in listing.photographs]
    if not paths:
        raise InputError(f"{listing.root} holds no images. Expected root/domain/class/image.")
    for path in paths:
        for depth, folder in enumerate(path[:-1]):
            if name_key(folder) in known_domains:
                return "".join(f"{part}/" for part in path[:depth]), False

    depths = Counter(len(path) for path in paths if len(path) >= 2)
    if not depths:
        raise InputError(
            f"{listing.root} has images such as {listing.images[0]!r}, with no folders for both "
            "domain and class. Expected root/domain/class/image, or a table called metadata.csv."
        )
    depth = depths.most_common(1)[0][0]
    usual = [path for path in paths if len(path) == depth]
    own_levels = 3 if depth > 2 and _has_split_folders(paths, depth) else 2
    tops = sorted({"".join(f"{part}/" for part in path[: depth - own_levels]) for path in usual})
    parents = {top[:-1].rpartition("/")[0] for top in tops}
    lasts = [top[:-1].rpartition("/")[2].lower() for top in tops]
    if len(tops) > 1 == len(parents) and all(n in _SPLIT_FOLDERS or n.isdecimal() for n in lasts):
        return (f"{parent}/" if (parent := parents.pop()) else ""), True
    if len(tops) > 1:
        raise InputError(
            f"{listing.root} has more levels than root/domain/class/image, in {some_of(tops)}. "
            "Give the folder that holds the domains, or name the levels, as in "
            "any/domain/class (--levels)."
        )
    return tops[0], False


def _has_split_folders(paths: Sequence[Sequence[str]], depth: int) -> bool:
    """Whether it is domain/split/class. Some of the domains may have no splits."""
    in_splits = all(path[-2].lower() in _SPLIT_FOLDERS for path in paths if len(path) == depth)
    return in_splits and len({path[depth - 3] for path in paths if len(path) >= depth - 1}) > 1


def _place(name: str, above: bool) -> _Place | None:
    path, split = name.split("/"), None
    if above:
        split = _SPLIT_FOLDERS.get(path.pop(0).lower())
    if len(path) > 3 and path[1].lower() in _SPLIT_FOLDERS:
        split = _SPLIT_FOLDERS[path.pop(1).lower()]
    if len(path) < 3:
        return None
    return _Place(unicodedata.normalize("NFC", path[0]), tuple(path[1:]), split)


def _merged(places: Mapping[str, _Place]) -> dict[str, _Place]:
    """In VLCS, a folder called full repeats the training and validation images."""
    in_full = {place[:2] for place in places.values() if place.split == _FULL}
    has_full = {domain for domain, _ in in_full}
    return {
        name: place
        for name, place in places.items()
        if place.domain not in has_full
        or place.split in (None, _FULL)
        or (place.split == TEST and place[:2] not in in_full)
    }


def _as_given(places: Mapping[str, _Place]) -> dict[str, _Place]:
    """A folder called full may repeat test images, so it only stands in for a lacking train."""
    in_splits = {place[:2] for place in places.values() if place.split in SPLITS}
    has_train = {place.domain for place in places.values() if place.split == TRAIN}
    return {
        name: place._replace(split=TRAIN) if place.split == _FULL else place
        for name, place in places.items()
        if place.split != _FULL or not (place.domain in has_train or place[:2] in in_splits)
    }


def _by_domain_and_class(places: Mapping[str, _Place]) -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, place in places.items():
        found[place.domain][place.path[0]].append(name)
    return dict(sorted(found.items()))


def _check_names(listing: FileList, found: Mapping[str, Mapping[str, Sequence[str]]]) -> None:
    """Refuse folders that are plainly not the domains or the classes."""
    folders = sorted({folder for classes in found.values() for folder in classes})
    pairs = [dict(_KEY_AND_VALUE.findall(folder)) for folder in folders]
    if pairs and len(pairs[0]) > 1 and all(own.keys() == pairs[0].keys() for own in pairs):
        values = {key: sorted({own[key] for own in pairs}) for key in pairs[0]}
        if len(varying := [key for key in values if len(values[key]) > 1]) > 1:
            roles = dict(zip(varying, ("{class}", "{attribute}"), strict=False))
            level = "_".join(f"{key}-{roles.get(key, '{any}')}" for key in values)
            example = next(iter(next(iter(found.values())).values()))[0].split("/")[:-2]
            above = ["split" if part.lower() in _SPLIT_FOLDERS else "any" for part in example]
            masks = f", and {plurals.count(len(listing.masks), 'mask')}" * bool(listing.masks)
            raise InputError(
                f"{listing.root} has {len(listing.photographs):,} photographs of "
                f"{len(values[varying[0]])} classes ({some_of(values[varying[0]])}){masks}, if "
                f"{varying[0]} is the class: folders such as {folders[0]!r} name more than one "
                f"thing. Say which is which, as in {'/'.join([*above, level])!r} (--levels)."
            )
    if len(found) > 1 and all(domain.lower() in _SPLIT_FOLDERS for domain in found):
        raise InputError(
            f"The folders {some_of(list(found))} in {listing.root} are splits, not domains. Add a "
            "level of folders for the domains, or a metadata.csv with an attribute. If they "
            "really are domains, name the levels domain/class (--levels)."
        )


def _stray_domains(found: Mapping[str, Mapping[str, object]]) -> list[str]:
    """Folders that share no class with any other, such as one of figures."""
    classes = {domain: set(map(name_key, folders)) for domain, folders in found.items()}
    counts = Counter(key for keys in classes.values() for key in keys)
    strays = [domain for domain, keys in classes.items() if all(counts[key] == 1 for key in keys)]
    if len(found) < 2:
        return []
    if len(strays) == len(found):
        lists = [f"{domain!r} has {some_of(list(found[domain]))}" for domain in strays[:2]]
        raise InputError(
            f"No class is in more than one domain: {'; '.join(lists)}. "
            "Give a class the same folder name in every domain."
        )
    return strays


def _check_counts(top: object, domains: Sequence[str], classes: Sequence[str]) -> None:
    for names, what, most in ((domains, "domain", MAX_DOMAINS), (classes, "class", MAX_CLASSES)):
        if not 2 <= len(names) <= most:
            raise InputError(
                f"{top} has {plurals.count(len(names), what + ' folder')} with images "
                f"({some_of(sorted(names))}); root/domain/class/image needs 2 to {most:,}."
            )
