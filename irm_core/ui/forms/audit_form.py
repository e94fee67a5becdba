"""Asking how to read a table of predictions."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from irm_core.auditing import Options, columns, grouping, typed
from irm_core.common import checks
from irm_core.config import parsing
from irm_core.datasets.downloads import fetch_backbone
from irm_core.models.backbones import DESCRIBER
from irm_core.tables import Table, roles
from irm_core.ui import access, controls, display, state, url
from irm_core.ui.audit_controls import made_for, one_of, remembered
from irm_core.ui.forms import data_status, data_table
from irm_core.ui.forms.audit_files import Upload
from irm_core.ui.messages import AUDIT_TITLES as TITLES

# Past this many labels, a menu for each would fill the page.
MOST_MENUS = 10


def options(upload: Upload) -> tuple[Options, str | None]:
    """Also the column for whose values there is to be a result each."""
    table, usual = upload.table, Options()
    left, right = st.columns(2)
    with left:
        label = _column(table, "label", "The true class.")
    with right:
        prediction = _column(table, "prediction", "A class, a probability or a score.")
    role = controls.segments(
        "Group the rows by",
        "by",
        {role: TITLES[role] for role in ("attribute", "environment")},
        columns.grouping_role(table, usual),
        forgets=made_for("attribute"),
        help="An attribute is a possible shortcut, such as the background, and gives a β curve. "
        "An environment is a domain, such as a hospital, and gives a bar each.",
    )
    is_scanned = upload.album is not None or url.get("scan") == "true"
    # A column that the scan adds is picked with its button, and only the scan knows it.
    added = [name for name in [url.get(role)] if name and is_scanned and name not in table.names]
    picked = _column(table, role, f"The column with each row's {role}.", added, is_scanned)
    column = picked or columns.find(table, role, usual)
    label_column = label or columns.find(table, "label", usual)
    answers = prediction or columns.find(table, "prediction", usual)

    labels = upload.values(label_column)
    chosen: dict[str, Any] = {"label": label, "prediction": prediction}
    chosen |= _grouping(upload, role, column, labels) if column and not added else {}
    explanation = "Find the columns, words and pictures that this model's accuracy depends on."
    chosen["scan"] = bool(upload.album) or controls.toggle(TITLES["scan"], "scan", help=explanation)
    if chosen["scan"]:
        chosen |= _pictures(upload)
        if picked or role == columns.grouping_role(table, usual):
            chosen[role] = picked  # without one, the scan's first finding groups the rows
    if not column and role != columns.grouping_role(table, usual) and not chosen["scan"]:
        chosen[role] = role  # so that the audit asks for it, and does not take the other kind

    are_scores = answers is not None and not set(upload.values(answers)) <= set(labels)
    with st.expander("Scores and more options", are_scores, icon=":material/tune:"):
        if len(labels) == 2:
            explanation = "The label that probabilities are of."
            chosen["positive"] = one_of(TITLES["positive"], "positive", labels, help=explanation)
        explanation = "A score above it predicts the positive label. Use 0 for logits."
        chosen["threshold"] = _number(TITLES["threshold"], "threshold", "0.5", explanation)
        if role == "attribute":
            explanation = "Score as if this share of the labels were flipped, as in stored runs."
            chosen["label_noise"] = _number("Label noise", "label_noise", "0", explanation)
        elif groups := upload.values(column):
            title = "Held-out environment"
            chosen["held_out"] = one_of(title, "held_out", groups, placeholder="none")
        explanation = "Another possible shortcut. Each gets its own gap, and the groups cross both."
        chosen["second_attribute"] = _extra_column(table, "second_attribute", explanation)
        each = _extra_column(table, "each", "A column such as the model's name or the split.")
        chosen["unit"] = data_table.unit(table.names)
        shares = controls.text(
            TITLES["train_shares"],
            "train_shares",
            placeholder="label,group=rows; …",
            help="How many training rows each group had. It adds a mean that is weighted by them.",
        )
        explanation = "Rows with no attribute or environment form a group of their own."
        title = TITLES["allow_missing"]
        chosen["allow_missing"] = controls.toggle(title, "allow_missing", help=explanation)
        explanation = "Leave out rows that have no label, prediction, attribute or environment."
        title = TITLES["skip_incomplete"]
        chosen["skip_incomplete"] = controls.toggle(title, "skip_incomplete", help=explanation)
    return Options(**chosen, train_shares=typed.shares(_entries(shares))), each


def _pictures(upload: Upload) -> dict[str, Any]:
    if not (upload.album or upload.table.find(*roles.FILE_OR_ID)):
        return {}
    chosen: dict[str, Any] = {"images": upload.album, "device": state.queue().device}
    if not upload.album:
        folders = data_table.in_data_folder(Path.is_dir)
        explanation = "The folder, in the data folder, with the pictures that the table names."
        name = one_of(
            TITLES["images"], "images", tuple(folders), placeholder="none", help=explanation
        )
        chosen["images"] = folders.get(name or "")
    # The answers cost the server minutes.
    if not chosen["images"] or access.is_read_only():
        return chosen
    explanation = "Group them by style, setting, lighting and more. The groups are model-labelled."
    chosen["describe"] = controls.toggle(TITLES["describe"], "describe", help=explanation)
    asked = controls.text(
        TITLES["ask"],
        "ask",
        placeholder="ruler=a ruler on skin|skin; …",
        help="Each has a name and rival descriptions. A picture gets the one that fits best.",
    )
    chosen["ask"] = typed.questions(_entries(asked))
    if (asked or chosen["describe"]) and not DESCRIBER.is_present:
        data_status.offer(DESCRIBER.label, partial(fetch_backbone, DESCRIBER))
    return chosen


def _grouping(upload: Upload, role: str, column: str, labels: tuple[str, ...]) -> dict[str, Any]:
    names = [name for name in (column, url.get("second_attribute")) if name in upload.table.names]

    def measurements() -> list[str | None]:
        most = grouping.most_values("attribute", len(labels))
        return [n for n in names if n and grouping.is_measurement(upload.table.column(n), most)]

    chosen: dict[str, Any] = {role: column}
    if binned := remembered("binned", (upload.table, names, len(labels)), measurements):
        explanation = "Where to part the numbers, such as 40, 65. Write none to keep each value."
        text = controls.text(TITLES["bins"], "bins", placeholder="automatic", help=explanation)
        chosen["bins"] = typed.edges(text) if text else None
    if role == "attribute" and labels and column not in binned and (own := upload.values(column)):
        chosen["pairing"] = _pairing(labels, own)
    return chosen


def _column(
    table: Table, role: str, explanation: str, added: Sequence[str] = (), is_scanned: bool = False
) -> str | None:
    usual = "automatic" if is_scanned else columns.find(table, role, Options())
    look = {"placeholder": usual or "choose", "help": explanation}
    return one_of(TITLES[role], role, (*table.names, *added), forgets=made_for(role), **look)


def _extra_column(table: Table, name: str, explanation: str) -> str | None:
    return one_of(TITLES[name], name, table.names, placeholder="none", help=explanation)


def _pairing(labels: tuple[str, ...], attributes: tuple[str, ...]) -> dict[str, str]:
    if len(labels) > MOST_MENUS:
        text = controls.text("Pairing", "pairs", placeholder="label=value; label=value")
        return dict(map(parsing.pair, _entries(text)))
    # With two of each, one choice settles the other.
    asked = labels[:1] if len(labels) == len(attributes) == 2 else labels
    chosen = {
        label: one_of(f"Pair label “{display.plain(label)}” with", f"pair.{label}", attributes)
        for label in asked
    }
    return {label: value for label, value in chosen.items() if value is not None}


def _entries(text: str) -> list[str]:
    return [part for part in text.split(";") if part.strip()]


def _number(title: str, name: str, usual: str, explanation: str) -> float | None:
    text = controls.text(title, name, placeholder=usual, help=explanation).replace(",", ".")
    return checks.number(title, parsing.value(text), -1e30, 1e30) if text else None
