"""What the Audit page's form and its results share: kept work, and the controls."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from irm_core.auditing.result import Finding
from irm_core.ui import controls, url

T = TypeVar("T")


def remembered(slot: str, inputs: object, make: Callable[[], T]) -> T:
    """What `make` gave last, for as long as the inputs stay the same."""
    kept: dict[str, tuple[object, Any]] = st.session_state.setdefault("audit:made", {})
    if slot not in kept or kept[slot][0] != inputs:
        kept.pop(slot, None)  # so that two large tables are never held at once
        kept[slot] = inputs, make()
    return kept[slot][1]


def one_of(title: str, name: str, values: Sequence[str], **look: Any) -> str | None:
    if url.get(name) not in values:
        url.put(name, None)  # it was chosen for another column, or another file
    look = {"placeholder": "automatic"} | look
    return controls.optional_choice(title, name, {value: value for value in values}, **look)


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
