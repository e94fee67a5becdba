"""Values as people type them, on the command line, in a text box or in a URL."""

import math
import re
from collections.abc import Iterable

from irm_core.common import InputError, checks
from irm_core.common.settings import Value
from irm_core.scores.betas import MAX_GRID_POINTS, Grid, checked_grid

MAX_SEEDS = 10_000


def value(text: str) -> Value:
    """A number or a switch if it reads as one, else the text. The config checks the result."""
    text = text.strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def items(text: str) -> list[str]:
    found = [item.strip() for item in text.split(",") if item.strip()]
    if not found:
        raise InputError(f"Give values separated by commas; got {checks.shown(text)}.")
    return found


def ungrouped(text: str) -> str:
    """A list without the commas inside numbers such as 10,000 and 1,024.

    Such a comma is known by the zero after it, with which no other number would start.
    """

    def joined(number: re.Match[str]) -> str:
        zeros = {group.startswith("0") for group in number[0].split(",")[1:]}
        if len(zeros) > 1:
            raise InputError(
                f"{checks.shown(number[0])} could be one number or several. Write numbers "
                "without commas inside them."
            )
        return number[0].replace(",", "") if True in zeros else number[0]

    return re.sub(r"(?<![\w.])[1-9]\d{0,2}(,\d{3}(?![\w.]))+", joined, text)


def values(text: str) -> list[Value]:
    return [value(item) for item in items(text)]


def betas(text: str) -> list[Value]:
    """Read "0.1, 0.2", "0.1 0.2", or "0,1; 0,2" where commas are decimal."""
    if ";" in text:
        text = text.replace(",", ".")
    elif "." not in text and re.search(r"0,\d.*\s\d", text):
        raise InputError(f"{checks.shown(text)} is ambiguous. Write β values as 0.1, 0.2.")
    return values(re.sub(r"[;\s]+", ",", text))


def beta_sets(text: str) -> list[tuple[Value, ...]]:
    """Read "0.1, 0.2; 0.05, 0.25", or the same with / or | between the sets."""
    if re.search(r"(?<![\d.])0,\d+(?![\d.])", text) and "." not in text:
        raise InputError(f"{checks.shown(text)} is ambiguous. Write sets as 0.1, 0.2; 0.05, 0.25.")
    parts = [part for part in re.split(r"[;/|]", text) if part.strip()]
    found = list(dict.fromkeys(tuple(betas(part)) for part in parts or [text]))
    if parts == [text] and len(found[0]) > 3:
        raise InputError(
            f"{checks.shown(text)} is one set of {len(found[0])} environments. Put a semicolon "
            "between sets, as in 0.1, 0.2; 0.05, 0.25, or after this one if it is meant."
        )
    return found


def seeds(text: str) -> list[Value]:
    """Read "0,1,2" or "0-2"."""
    found: list[Value] = []
    for item in items(ungrouped(text)):
        span = re.fullmatch(r"(\d{1,10})-(\d{1,10})", item)
        if not span:
            found.append(value(item))
        elif 0 <= int(span[2]) - int(span[1]) < MAX_SEEDS - len(found):
            found.extend(range(int(span[1]), int(span[2]) + 1))
        else:
            raise InputError(
                f"A range of seeds must rise, to at most {MAX_SEEDS:,} seeds; got {item}."
            )
    return found


def assignments(texts: Iterable[str]) -> dict[str, list[str]]:
    """Every value of each name, in order."""
    found: dict[str, list[str]] = {}
    for text in texts:
        name, equals, rest = text.partition("=")
        if not equals:
            raise InputError(f"Write a setting as NAME=VALUE; got {checks.shown(text)}.")
        found.setdefault(name.strip().replace("-", "_"), []).append(rest)
    return found


def pair(text: str) -> tuple[str, str]:
    # Labels such as <=50K hold an equals sign themselves.
    label, equals, paired = text.rpartition("=")
    if not (label and equals and paired):
        raise InputError(f"Write a pair as LABEL=VALUE; got {checks.shown(text)}.")
    return label.strip(), paired.strip()


def grid(text: str) -> Grid:
    """Read "low:high:step", or a list of β values."""
    if ":" not in text:
        return checked_grid(betas(text))
    parts = [value(part) for part in text.split(":")]
    if len(parts) != 3:
        raise InputError(f"Write test β as LOW:HIGH:STEP or as a list; got {checks.shown(text)}.")
    low, high = checked_grid(parts[:2])
    if low > high:
        raise InputError(f"The test β range must run from low to high; got {checks.shown(text)}.")
    step = checks.number("The test β step", parts[2], 1 / (MAX_GRID_POINTS - 1), 1)
    return grid_between(low, high, step)


def grid_between(low: float, high: float, step: float = 0.05) -> Grid:
    count = math.floor((high - low) / step + 1e-9) + 1
    return tuple(round(low + index * step, 10) for index in range(count))
