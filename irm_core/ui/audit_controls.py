"""What the Audit page's form and its results both know about the controls."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from irm_core.auditing.result import Finding
from irm_core.common import InputError
from irm_core.ui import display, url

TITLES = {
    "label": "Label",
    "prediction": "Prediction",
    "attribute": "Attribute",
    "environment": "Environment",
    "second-attribute": "Second attribute",
    "scan": "Scan all columns",
    "each": "A result for each",
    "metadata": "Metadata",
    "key": "Key",
    "bins": "Bin edges",
    "allow-missing": "Allow rows without a value",
    "positive": "Positive label",
    "threshold": "Threshold",
    "encoding": "Encoding",
}
"""The control that stands for each flag."""
_FLAGS = re.compile(r"(?<= \()--[a-z-]+[ A-Z=]*(or --[a-z-]+[ A-Z=]*)?(?=\))")


def in_page_words(message: str) -> str:
    """The core's messages end their advice with a flag in brackets. A page has controls."""

    def controls_of(match: re.Match[str]) -> str:
        flags = re.findall(r"--([a-z-]+)", match[0])
        return "see " + " or ".join(f"“{TITLES.get(flag, flag)}”" for flag in flags)

    return _FLAGS.sub(controls_of, message)


@contextmanager
def problems() -> Iterator[None]:
    with display.problems():
        try:
            yield
        except InputError as error:
            raise InputError(in_page_words(str(error))) from error


def made_for(role: str) -> list[str]:
    """The choices that were made for a role's column, and so go when it is changed."""
    if role == "prediction":
        return ["positive", "threshold"]
    pairs = [name for name in url.parameters() if name.startswith("pair")]
    return [*pairs, "train_shares", *(["positive"] if role == "label" else ["bins", "held_out"])]


def audit_by(finding: Finding) -> None:
    """Set the controls to a column of the scan."""
    for name in made_for(finding.role):
        url.put(name, None)
    url.put("by", finding.role)
    url.put(finding.role, finding.column)
    if url.get("second_attribute") == finding.column:
        url.put("second_attribute", None)
    if finding.has_missing:
        url.put("allow_missing", "true")
