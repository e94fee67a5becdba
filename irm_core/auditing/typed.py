"""An audit's options as people type them, on the command line or on its page."""

import re
from collections.abc import Iterable

from irm_core.common import InputError, checks
from irm_core.config import parsing


def edges(text: str) -> list[float]:
    """Read "40,65", "0,5; 1,5" where commas are decimal, or "none"."""
    if text.strip().lower() == "none":
        return []
    if ";" not in text and re.search(r"\d,\d.*\s\d", text):
        raise InputError(f"{checks.shown(text)} is ambiguous. Write the edges as 0.5, 1.5.")
    items = re.split(r"[,;\s]+", text.replace(",", ".") if ";" in text else text)
    found = [checks.number("Each edge of a bin", parsing.value(i), -1e30, 1e30) for i in items if i]
    if not found:
        raise InputError("Give the edges of the bins, such as 40,65, or none.")
    return found


def shares(entries: Iterable[str]) -> dict[str, float]:
    """Read entries such as "cow,grass=3498" or "north=40%"."""
    found = {}
    for entry in entries:
        group, equals, text = (part.strip() for part in entry.rpartition("="))
        if not (group and equals) or group in found:
            raise InputError(
                f"Write each training share once, as LABEL,GROUP=NUMBER; got {checks.shown(entry)}."
            )
        name = f"The training share of {checks.shown(group)}"
        share = checks.number(name, parsing.value(text.removesuffix("%")), 0, 1e15)
        found[group] = share / 100 if text.endswith("%") else share
    return found


def questions(entries: Iterable[str]) -> dict[str, list[str]]:
    """Read entries such as "glasses=a person wearing glasses|a person"."""
    found = {}
    for entry in entries:
        name, equals, text = (part.strip() for part in entry.partition("="))
        if not (name and equals) or name in found:
            raise InputError(
                "Write each question once, as NAME=DESCRIPTION|DESCRIPTION; "
                f"got {checks.shown(entry)}."
            )
        found[name] = [part.strip() for part in text.split("|")]
    return found
