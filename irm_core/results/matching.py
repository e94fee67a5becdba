"""One seed gives every method the same data, so runs are set against each other seed by seed."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import TypeVar

T = TypeVar("T")


def matched(columns: Iterable[Mapping[int, T]]) -> dict[int, tuple[T, ...]]:
    """For each seed that every column has, in rising order, its value in each."""
    columns = list(columns)
    seeds = set(columns[0]).intersection(*columns) if columns else set()
    return {seed: tuple(column[seed] for column in columns) for seed in sorted(seeds)}


def mean_by_seed(columns: Iterable[Mapping[int, float]]) -> dict[int, float]:
    """Only of seeds with every column: without a hard one, a mean would flatter."""
    return {seed: fmean(values) for seed, values in matched(columns).items()}
