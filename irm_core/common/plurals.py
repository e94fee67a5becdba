"""Counts and lists in words."""

from collections.abc import Iterable


def count(number: float, noun: str) -> str:
    return f"{number:,.12g} {noun}{'s' * (number != 1)}"


def joined(
    items: Iterable[str], most: int | None = None, *, between: str = ", ", last: str = " and "
) -> str:
    """As "a, b and c" or, with more items than `most`, as "a, b and 3 more"."""
    names = list(items)
    if most is not None and len(names) > most:
        return f"{between.join(names[:most])} and {len(names) - most:,} more"
    return last.join(filter(None, [between.join(names[:-1]), *names[-1:]]))
