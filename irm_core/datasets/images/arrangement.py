"""Which pictures go where: the plain lists that a dataset decides on before anything is loaded."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, zip_longest
from typing import TypeVar

from irm_core.datasets.caching import digest

T = TypeVar("T")

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")
SPLIT_NAMES = {
    **dict.fromkeys(["0", "train", "training"], TRAIN),
    **dict.fromkeys(["1", "val", "valid", "validation", "dev", "crossval"], VALIDATION),
    **dict.fromkeys(["2", "test", "testing"], TEST),
}
FOLDER_SPLITS = {name: split for name, split in SPLIT_NAMES.items() if name.isalpha()}
# By whether validation is lacking, and whether testing is.
_DEALS = {
    # 70 / 10 / 20%, in an order that gives the first three images one split each.
    (True, True): (TRAIN, TEST, VALIDATION, TRAIN, TRAIN, TRAIN, TEST, TRAIN, TRAIN, TRAIN),
    (True, False): (TRAIN, VALIDATION, *[TRAIN] * 6),
    (False, True): (TRAIN, TEST, TRAIN, TRAIN, TRAIN),
    (False, False): (TRAIN,),
}

Examples = list[tuple[int, int]]
"""A picture's row and its label, for each example."""


@dataclass(frozen=True)
class Arrangement:
    train: list[Examples]
    validation: dict[str, Examples]
    """By domain, or by AGREE and DISAGREE."""
    test: dict[str, Examples]
    label_names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    repainted: bool = False
    """Whether AGREE and DISAGREE hold the same images, in the same order."""
    attribute_names: tuple[str, ...] = ()
    attributes: Sequence[int] = ()
    """By row. Domains have none."""
    drawn_betas: tuple[float, ...] | None = None
    units: Sequence[int] = ()
    """By row, if some people or cases have several."""


def scrambled(names: Iterable[str]) -> list[str]:
    """A random order that no seed changes, so that no run tests on what another was tuned on."""
    return sorted(names, key=digest)


def completed(given: Mapping[str, list[T]], lacking: Collection[str]) -> dict[str, list[T]]:
    """With the lacking splits dealt out of the training examples."""
    deal = _DEALS[VALIDATION in lacking, TEST in lacking]
    dealt: dict[str, list[T]] = {split: [] for split in deal}
    for item, split in zip(given[TRAIN], cycle(deal)):
        dealt[split].append(item)
    return {**given, **dealt}


def in_turn(lists: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first of each, then the second of each, and so on."""
    return (item for turn in zip_longest(*lists) for item in turn if item is not None)
