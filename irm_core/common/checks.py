"""Checks on users' values. Each returns the value in its normal form, or says what is allowed."""

import difflib
from collections.abc import Collection
from numbers import Real
from typing import TypeGuard

from irm_core.common.errors import InputError


def shown(value: object) -> str:
    """A value as it appears in a message: quoted if it is text, and never very long."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def number(name: str, value: object, low: float, high: float) -> float:
    if _is_within(value, low, high):
        return float(value) + 0.0  # adding 0.0 turns -0.0 into 0.0
    raise InputError(f"{name} must be a number from {low:g} to {high:g}; got {shown(value)}.")


def whole(name: str, value: object, low: int, high: int) -> int:
    if _is_within(value, low, high) and value % 1 == 0:
        return int(float(value))
    raise InputError(f"{name} must be a whole number from {low:,} to {high:,}; got {shown(value)}.")


def switch(name: str, value: object) -> bool:
    if isinstance(value, bool):
        return value
    raise InputError(f"{name} must be true or false; got {shown(value)}.")


def choice(name: str, value: object, allowed: Collection[str]) -> str:
    if isinstance(value, str) and value in allowed:
        return value
    close = difflib.get_close_matches(str(value).lower()[:60], list(allowed), n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    raise InputError(f"Unknown {name} {shown(value)}. Choose from: {', '.join(allowed)}.{hint}")


def _is_within(value: object, low: float, high: float) -> TypeGuard[Real]:
    if not isinstance(value, Real) or isinstance(value, bool):
        return False
    return not value < low and value <= high  # false for NaN
