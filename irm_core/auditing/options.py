"""How to read a table of predictions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irm_core.auditing import typed
from irm_core.common import InputError, checks, devices
from irm_core.config import FIELDS, parsing
from irm_core.config.fields import COLUMN, NAME, PATH, SWITCH, ValueType, check_all, declare, number

if TYPE_CHECKING:
    from irm_core.auditing.albums import Album
    from irm_core.tables import Source

MAX_EDGES = 50
MAX_QUESTIONS = MAX_DESCRIPTIONS = 50


ROLES = ("label", "prediction", "attribute", "environment")


def _checked_edges(_: str, bins: Any) -> tuple[float, ...]:
    if isinstance(bins, str) or not hasattr(bins, "__len__") or len(bins) > MAX_EDGES:
        raise InputError(
            f"The bins must be a list of up to {MAX_EDGES} edges, such as 40 and 65; "
            f"got {checks.shown(bins)}."
        )
    return tuple(sorted({checks.number("Each edge of a bin", e, -1e30, 1e30) for e in bins}))


def _mapping(meaning: str, name: str, value: object) -> object:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must map {meaning}; got {checks.shown(value)}.")
    return value


def _checked_questions(name: str, value: Any) -> dict[str, tuple[str, ...]]:
    _mapping("each question's name to its descriptions", name, value)
    checks.whole("The number of questions", len(value), 0, MAX_QUESTIONS)
    for title, texts in value.items():
        NAME.check("A question's name", title)
        are_texts = isinstance(texts, list | tuple) and all(isinstance(t, str) for t in texts)
        different = {text.strip().lower() for text in texts} - {""} if are_texts else ()
        if not (2 <= len(different) == len(texts) <= MAX_DESCRIPTIONS):
            raise InputError(
                f"Question {checks.shown(title)} needs 2 to {MAX_DESCRIPTIONS} different "
                "descriptions, such as 'a person wearing glasses' and 'a person'; "
                f"got {checks.shown(texts)}."
            )
    return {title: tuple(texts) for title, texts in value.items()}


def _folder(name: str, value: object) -> object:
    """A stored run's pictures come as an album."""
    return value if hasattr(value, "pictures") else PATH.check(name, value)


def _unchecked(metavar: str, parse: Callable[[str], Any] = str) -> ValueType:
    """Only the table can tell whether the value is right."""
    return ValueType(metavar, lambda _, value: value, parse)


_FLAG = ValueType("", checks.switch, bool)
_EDGES = ValueType("EDGES", _checked_edges, typed.edges)
_QUESTIONS = ValueType("NAME=TEXT|TEXT", _checked_questions, typed.questions, repeats=True)
_SHARES = ValueType(
    "LABEL,GROUP=N", partial(_mapping, "groups to numbers"), typed.shares, repeats=True
)
_PAIRS = ValueType(
    "LABEL=VALUE",
    partial(_mapping, "labels to attribute values"),
    lambda texts: dict(map(parsing.pair, texts)),
    repeats=True,
)


@dataclass(frozen=True, kw_only=True)
class Options:
    """What is left as None is worked out from the table."""

    label: str | None = declare(COLUMN, "The true classes.")
    prediction: str | None = declare(COLUMN, "Classes or probabilities.")
    attribute: str | None = declare(COLUMN, "The spurious attribute: a β curve.")
    environment: str | None = declare(COLUMN, "The domain: a bar for each.")
    second_attribute: str | None = declare(COLUMN, "Another possible shortcut.")
    unit: str | None = declare(COLUMN, "One value is one person or case; or none.")
    scan: bool = declare(
        _FLAG, "Rank the columns that accuracy depends on.", default=False, title="Scan all columns"
    )
    images: str | Path | Album | None = declare(
        ValueType("FOLDER", _folder), "Also scan the pictures that the table names.", title="Folder"
    )
    ask: Mapping[str, Sequence[str]] | None = declare(
        _QUESTIONS, "Group the pictures by the description that fits best.", title="Questions"
    )
    describe: bool = declare(
        _FLAG, "Ask about style, setting and more.", default=False, title="Describe the pictures"
    )
    device: str = declare(
        ValueType("|".join(devices.DEVICES), lambda _, name: devices.check_name(name)),
        "Where pictures' features are computed.",
        default="auto",
    )
    metadata: Source | None = declare(_unchecked("FILE", Path), "Labels and attributes kept apart.")
    key: str | None = declare(COLUMN, "Joins the metadata. OWN=THEIRS if its names differ.")
    bins: Sequence[float] | None = declare(
        _EDGES, "For a column of numbers: 40,65, or none.", title="Bin edges"
    )
    allow_missing: bool = declare(
        _FLAG,
        "Rows with no attribute form a group.",
        default=False,
        title="Allow rows without a value",
    )
    skip_incomplete: bool | None = declare(
        SWITCH,
        "Leave out rows that lack a needed value.",
        title=FIELDS["skip_incomplete"].title,
    )
    train_shares: Mapping[Any, float] | None = declare(
        _SHARES,
        "A group's rows in training, for a weighted mean.",
        flag="--train-share",
        title="Training shares",
    )
    pairing: Mapping[Any, Any] | None = declare(
        _PAIRS, "The attribute value that agrees with a label.", flag="--pair"
    )
    positive: object = declare(
        _unchecked("LABEL"), "The class that probabilities are of.", title="Positive label"
    )
    threshold: float | None = declare(
        number(-1e30, 1e30), "Scores above it predict that class.  [default: 0.5]"
    )
    label_noise: float | None = declare(
        number(0, 0.5), "Score as if this share of the labels were flipped."
    )
    held_out: object = declare(
        _unchecked("NAME"), "Mark an environment as held out.", title="Held out"
    )
    sheet: str | None = declare(NAME, "The sheet of a workbook.")
    metadata_sheet: str | None = declare(NAME, "The same for the metadata.")
    encoding: str | None = declare(NAME, FIELDS["encoding"].help)

    def __post_init__(self) -> None:
        check_all(self)
        if self.images is not None:
            object.__setattr__(self, "scan", True)
        if self.attribute is not None and self.environment is not None:
            raise InputError("Give an attribute column or an environment column, not both.")
        if self.key is not None and self.metadata is None:
            raise InputError("A key joins the predictions to their metadata (--metadata FILE).")
