"""What a method must be given beyond labelled examples. Methods that need more have it easier."""

from collections.abc import Iterable
from enum import StrEnum


class Need(StrEnum):
    ENVIRONMENTS = "environments"
    TRAINING_ATTRIBUTES = "training attributes"
    VALIDATION_ATTRIBUTES = "validation attributes"
    SHIFTED_VALIDATION = "shifted validation"


def in_order(needs: Iterable[str], *, on_domains: bool = False) -> tuple[Need, ...]:
    """On natural domains the domain is the attribute, and validation has no shifted data."""
    found = set(map(Need, needs))
    if on_domains:
        found = {Need.ENVIRONMENTS for need in found if need != Need.SHIFTED_VALIDATION}
    return tuple(need for need in Need if need in found)


def in_words(needs: Iterable[str] | None) -> str:
    return "not declared" if needs is None else ", ".join(needs) or "labels only"
