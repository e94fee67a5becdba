"""The test β values that a curve is read at. They are a view, and never retrain anything."""

from collections.abc import Iterable, Sequence

from irm_core.common import InputError, checks

Grid = Sequence[float]

DEFAULT_GRID: Grid = tuple(step / 20 for step in range(1, 20))
USUAL_TEST_BETA = 0.9
"""The one β at which most papers test."""
MAX_GRID_POINTS = 1_001


def range_of(grid: Grid = DEFAULT_GRID) -> str:
    return f"β {min(grid):g}" + f" to {max(grid):g}" * (max(grid) > min(grid))


def is_usual(grid: Grid) -> bool:
    """Headlines and badges go by the usual grid, so a figure on any other must name its range."""
    return tuple(grid) == DEFAULT_GRID


def checked_grid(betas: Iterable[object] | None) -> Grid:
    if betas is None:
        return DEFAULT_GRID
    grid = tuple(checks.number("Each test β", beta, 0, 1) for beta in betas)
    if not 1 <= len(grid) <= MAX_GRID_POINTS:
        raise InputError(f"Give 1 to {MAX_GRID_POINTS:,} test β values; got {len(grid):,}.")
    return grid
