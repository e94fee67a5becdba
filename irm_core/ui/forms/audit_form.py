"""Taking a table of predictions from the visitor, and asking how to read it."""

import contextlib
from dataclasses import dataclass, field
from pathlib import PurePath

import streamlit as st

from irm_core.auditing import Audit, Options
from irm_core.auditing.example import EXAMPLE_NAME, example_csv
from irm_core.auditing.from_table import audit_table, grouping_role
from irm_core.common import InputError, checks
from irm_core.config import parsing
from irm_core.tables import Table, limits, read_table
from irm_core.ui import controls, display, exporting, url

# Past this many labels, a menu for each would fill the page.
MOST_MENUS = 10
_WORKBOOKS = ("xlsx", "xlsm", "xls", "ods")
_KEPT_BETWEEN_FILES = ("test_betas", "beside", "runs")


@dataclass
class Upload:
    """One visitor's table. It stays in their session's memory, with what was made of it."""

    identity: tuple[str, ...]
    table: Table
    _values: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _last: tuple[Options, Audit] | None = None

    @property
    def is_example(self) -> bool:
        return not self.identity

    def values(self, column: str | None) -> tuple[str, ...]:
        """Empty if the column is absent or faulty: the audit says why."""
        if column and column not in self._values:
            self._values[column] = ()
            with contextlib.suppress(InputError):
                self._values[column] = self.table.column(column).categories().names
        return self._values.get(column or "", ())

    def audit(self, options: Options) -> Audit:
        if self._last is None or self._last[0] != options:
            self._last = options, audit_table(self.table, options)
        return self._last[1]


def upload() -> Upload:
    """The visitor's table, or else the example. Raises InputError if it cannot be read."""
    file = st.file_uploader(
        "Your model's predictions",
        max_upload_size=limits.MAX_MEGABYTES,
        on_change=_forget_choices,
        help="CSV, TSV or Excel. The file is kept in memory for this visit, and never stored.",
    )
    exporting.download(
        "Example file", EXAMPLE_NAME, lambda: example_csv().decode(), type="tertiary"
    )
    sheet = ""
    if file and PurePath(file.name).suffix[1:].lower() in _WORKBOOKS:
        sheet = controls.text("Sheet", "sheet", placeholder="automatic")
    identity = (file.file_id, sheet) if file else ()
    if "upload" not in st.session_state or st.session_state["upload"].identity != identity:
        contents, name = (file.getvalue(), file.name) if file else (example_csv(), EXAMPLE_NAME)
        table = read_table(contents, Options().expected_columns(), name=name, sheet=sheet or None)
        st.session_state["upload"] = Upload(identity, table)
    return st.session_state["upload"]


def options(upload: Upload) -> Options:
    table = upload.table
    left, right = st.columns(2)
    with left:
        label = _column(table, "Label", "label", "The true class.")
    with right:
        prediction = _column(table, "Prediction", "prediction", "A class or a probability.")
    titles = {"attribute": "Attribute", "environment": "Environment"}
    role = controls.segments(
        "Group the rows by",
        "by",
        titles,
        grouping_role(table, Options()),
        help="An attribute is a possible shortcut, such as the background, and gives a β curve. "
        "An environment is a domain, such as a hospital, and gives a bar each.",
    )
    grouping = _column(table, titles[role], role, f"The column with each row's {role}.")
    grouping = grouping or table.find(*Options().names_for(role))
    labels = upload.values(label or table.find(*Options().names_for("label")))
    groups = upload.values(grouping)
    pairing = _pairing(labels, groups) if role == "attribute" and labels and groups else None

    positive = noise = held_out = None
    answers = prediction or table.find(*Options().names_for("prediction"))
    are_scores = answers is not None and not set(upload.values(answers)) & set(labels)
    with st.expander("Probabilities and more", are_scores, icon=":material/tune:"):
        if len(labels) == 2:
            explanation = "The label that probabilities are of."
            positive = _one_of("Positive label", "positive", labels, help=explanation)
        explanation = "A score above it predicts the positive label. Use 0 for logits."
        threshold = _number("Threshold", "threshold", "0.5", explanation)
        if role == "attribute":
            explanation = "Score as if this share of the labels were flipped, as in stored runs."
            noise = _number("Label noise", "label_noise", "0", explanation)
        elif groups:
            held_out = _one_of("Held-out environment", "held_out", groups, placeholder="none")
    return Options(
        label=label,
        prediction=prediction,
        attribute=(grouping or role) if role == "attribute" else None,
        environment=(grouping or role) if role == "environment" else None,
        pairing=pairing,
        positive=positive,
        threshold=threshold,
        label_noise=noise,
        held_out=held_out,
    )


def _forget_choices() -> None:
    for name in set(url.parameters()).difference(_KEPT_BETWEEN_FILES):
        url.put(name, None)


def _column(table: Table, title: str, role: str, explanation: str) -> str | None:
    usual = table.find(*Options().names_for(role))
    return _one_of(title, role, table.names, placeholder=usual or "choose", help=explanation)


def _one_of(title: str, name: str, values: tuple[str, ...], **look: str) -> str | None:
    if url.get(name) not in values:
        url.put(name, None)  # it was chosen for another column, or another file
    look = {"placeholder": "automatic"} | look
    return controls.optional_choice(title, name, {value: value for value in values}, **look)


def _pairing(labels: tuple[str, ...], attributes: tuple[str, ...]) -> dict[str, str]:
    if len(labels) > MOST_MENUS:
        text = controls.text("Pairing", "pairs", placeholder="label=value; label=value")
        return dict(parsing.pair(part) for part in text.split(";") if part.strip())
    # With two of each, one choice settles the other.
    asked = labels[:1] if len(labels) == len(attributes) == 2 else labels
    chosen = {
        label: _one_of(f"Pair label “{display.plain(label)}” with", f"pair.{label}", attributes)
        for label in asked
    }
    return {label: value for label, value in chosen.items() if value is not None}


def _number(title: str, name: str, usual: str, explanation: str) -> float | None:
    text = controls.text(title, name, placeholder=usual, help=explanation).replace(",", ".")
    return checks.number(title, parsing.value(text), -1e30, 1e30) if text else None
