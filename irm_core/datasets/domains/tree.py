"""Finding domains and classes in a tree of root/domain/class/image."""

from __future__ import annotations

import dataclasses
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from irm_core.common import InputError, plurals
from irm_core.datasets.caching import digest
from irm_core.datasets.images.arrangement import SPLITS, dealt, scrambled
from irm_core.datasets.images.listing import Listing
from irm_core.datasets.images.photographs import skipped, some_of

MAX_DOMAINS = 17
MAX_CLASSES = 1_000

_SPLIT_FOLDERS = {"train", "val", "valid", "validation", "crossval", "test", "full"}

Labelled = list[tuple[str, int]]
"""File names with their labels."""


@dataclass(frozen=True, eq=False)
class Tree:
    listing: Listing
    top: str
    """The folder of the domains, as the start of the files' names."""
    classes: tuple[str, ...]
    domains: dict[str, Labelled]
    """Each in order of label, and scrambled within a label."""
    notes: tuple[str, ...]

    def __post_init__(self) -> None:
        for domain, files in self.domains.items():
            if len(files) < len(SPLITS):
                raise InputError(
                    f"The domain {domain!r} has too few usable images ({len(files)}). "
                    f"It needs at least {len(SPLITS)}: for training, validation and testing."
                )

    @cached_property
    def files(self) -> list[str]:
        return [name for files in self.domains.values() for name, _ in files]

    @cached_property
    def splits(self) -> dict[str, dict[str, Labelled]]:
        return {domain: dealt(files) for domain, files in self.domains.items()}

    @cached_property
    def fingerprint(self) -> str:
        stamps = self.listing.stamps
        return digest([(name.removeprefix(self.top), stamps[name]) for name in self.files])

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
def read_tree(listing: Listing, known_domains: tuple[str, ...] = ()) -> Tree:
    """`known_domains` only helps to find the tree among other folders."""
    top = _top(listing, known_domains)
    below = [name for name in listing.stamps if name.startswith(top)]
    images = {name for name in listing.images if name.startswith(top)}
    found, misplaced = _by_domain_and_class(sorted(images), top)
    strays = _stray_domains(found)
    misplaced += [
        name for domain in strays for names in found.pop(domain).values() for name in names
    ]

    spellings = {name_key(name): name for classes in reversed(found.values()) for name in classes}
    labels = {key: label for label, key in enumerate(sorted(spellings))}
    _check_counts(listing.root / top, list(found), list(spellings.values()))
    domains: dict[str, Labelled] = {}
    notes = skipped(misplaced, "outside the domains' class folders")
    others = [name for name in below if name not in images and "/" in name.removeprefix(top)]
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
    return Tree(listing, top, tuple(spellings[key] for key in labels), domains, notes)


def _top(listing: Listing, known_domains: Sequence[str]) -> str:
    """The folder that holds the domains, which may be below the root that was given."""
    paths = [name.split("/")[:-1] for name in listing.images]
    if not paths:
        raise InputError(f"{listing.root} holds no images. Expected root/domain/class/image.")
    for path in paths:
        for depth, folder in enumerate(path[:-1]):
            if name_key(folder) in known_domains:
                return "".join(f"{part}/" for part in path[:depth])

    depths = Counter(len(path) for path in paths if len(path) >= 2)
    if not depths:
        raise InputError(
            f"{listing.root} has images such as {listing.images[0]!r}, with no folders for both "
            "domain and class. Expected root/domain/class/image, or a table called metadata.csv."
        )
    depth = depths.most_common(1)[0][0]
    usual = [path for path in paths if len(path) == depth]
    own_levels = 3 if depth > 2 and _has_split_folders(usual) else 2
    tops = sorted({"".join(f"{part}/" for part in path[: depth - own_levels]) for path in usual})
    if len(tops) > 1:
        raise InputError(
            f"{listing.root} has more levels than root/domain/class/image, in {some_of(tops)}. "
            "Give the folder that holds the domains."
        )
    return tops[0]


def _has_split_folders(paths: Sequence[Sequence[str]]) -> bool:
    """Some copies of VLCS have domain/split/class. In set/split/class, the splits are domains."""
    in_splits = all(path[-2].lower() in _SPLIT_FOLDERS for path in paths)
    return in_splits and len({path[-3] for path in paths}) > 1


def _by_domain_and_class(
    images: Sequence[str], top: str
) -> tuple[dict[str, dict[str, list[str]]], list[str]]:
    paths = {name: name.removeprefix(top).split("/") for name in images}
    # Beside a folder called full, the other splits repeat its images.
    has_full = {path[0] for path in paths.values() if len(path) > 3 and path[1].lower() == "full"}
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    misplaced = []
    for name, (domain, *rest) in paths.items():
        if len(rest) > 2 and rest[0].lower() in _SPLIT_FOLDERS:
            split, *rest = rest
            if domain in has_full and split.lower() != "full":
                continue
        if len(rest) < 2:
            misplaced.append(name)
        else:
            found[unicodedata.normalize("NFC", domain)][rest[0]].append(name)
    return dict(sorted(found.items())), misplaced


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
