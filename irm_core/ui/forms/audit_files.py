"""The visitor's tables. They stay in the session's memory, also while other pages are open."""

import contextlib
import zlib
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import streamlit as st

from irm_core.auditing import Options, stressing
from irm_core.auditing.albums import Album
from irm_core.auditing.example import EXAMPLE_NAME, example_csv
from irm_core.auditing.from_table import Scanner, scan_of
from irm_core.auditing.reading import Predictions, read, table_of
from irm_core.auditing.result import Scan
from irm_core.common import InputError
from irm_core.models.backbones import DESCRIBER
from irm_core.progress import Observer
from irm_core.runs import Run
from irm_core.tables import Table, limits, sheet_names
from irm_core.ui import controls, display, exporting, state, url
from irm_core.ui.audit_controls import one_of, remembered
from irm_core.ui.forms import data_table
from irm_core.ui.messages import AUDIT_TITLES

_KEPT_BETWEEN_FILES = ("test_betas", "beside", "runs", "scan")
_MARKS = {"predictions": "file", "metadata": "metadata"}
"""A link outlives an upload, so these parameters say which files its choices were made for."""
_RUNS_OFFERED = 150
_PRIVACY = "The file is kept in memory for this visit, and never stored."


@dataclass(frozen=True)
class File:
    name: str
    mark: str
    """Tells it from other files, in the URL."""
    contents: bytes = field(repr=False, compare=False)

    @classmethod
    def of(cls, name: str, contents: bytes) -> "File":
        return cls(name, f"{zlib.crc32(contents):08x}", contents)


@dataclass
class Upload:
    table: Table
    is_example: bool
    album: Album | None = None
    """The pictures, if the table is a stored run's."""
    _values: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def values(self, column: str | None) -> tuple[str, ...]:
        """Empty if the column is absent or faulty: the audit says why."""
        if column and column not in self._values:
            self._values[column] = ()
            with contextlib.suppress(InputError):
                found = self.table.column(column).categories(allow_missing=True)
                self._values[column] = found.names
        return self._values.get(column or "", ())


def scanner(table: Table, options: Options, each: str | None) -> Scanner:
    """A scan depends on the labels and the answers, but not on how the rows are grouped."""
    inputs = (table, each, options.label, options.prediction, options.positive, options.threshold)
    of_pictures = (options.images, options.ask, options.describe, DESCRIBER.is_present)
    by_part: dict[object, Scan] = remembered("scans", (inputs, of_pictures), dict)

    def scan(predictions: Predictions, options: Options, observer: Observer) -> Scan:
        rows = predictions.table
        if (
            part := (rows.source, hash(tuple(rows.row_numbers)), predictions.unit_column)
        ) not in by_part:
            by_part[part] = scan_of(predictions, options, observer)
        return by_part[part]

    return scan


def upload(observer: Observer) -> Upload:
    """The visitor's table, a stored run's or the example. Raises InputError if it is faulty."""
    explanation = f"CSV, Excel, Parquet, JSON Lines or .npz. {_PRIVACY}"
    file = _file("predictions", "Your model's predictions", explanation)
    if not file:
        _files().pop("metadata", None)
        exporting.download(
            "Example file", EXAMPLE_NAME, lambda: example_csv().decode(), type="tertiary"
        )
        if run := _stored_run():
            return remembered("upload", run.id, lambda: _of_run(run, observer))
        return remembered(
            "upload", None, lambda: Upload(read(example_csv(), Options(), EXAMPLE_NAME), True)
        )
    how: dict[str, Any] = {"sheet": _sheet(file, "sheet")}
    is_open = "metadata" in _files() or bool(url.get(_MARKS["metadata"]))
    with st.expander("Metadata and format", is_open, icon=":material/table:"):
        explanation = f"The labels and attributes, if they are in a file of their own. {_PRIVACY}"
        if metadata := _file("metadata", "Metadata", explanation):
            how["metadata_sheet"] = _sheet(metadata, "metadata_sheet")
            explanation = "The column that joins the files. Write own=theirs if its names differ."
            key = controls.text("Key", "key", placeholder="automatic", help=explanation)
            how["key"] = key or None
        how |= data_table.encoding()

    def make() -> Upload:
        options = Options(**how, metadata=metadata.contents if metadata else None)
        table = read(file.contents, options, file.name)
        return Upload(table_of(table, options, metadata.name if metadata else None), False)

    return remembered("upload", (file, metadata, how), make)


def _sheet(file: File, name: str) -> str | None:
    if len(sheets := remembered(name, file, lambda: sheet_names(file.contents))) < 2:
        return None
    return one_of(AUDIT_TITLES[name], name, sheets)


def _stored_run() -> Run | None:
    with controls.panel("Or scan a stored run", "history", opened_by=["run"]) as is_open:
        library = state.library()
        runs = library.found(filter(None, [url.get("run")]))
        runs += library.listing().runs if is_open else []
        able = (run for run in runs if not stressing.why_not(run))
        offered = {run.id: run for run in islice(able, _RUNS_OFFERED)}
        titles = {
            key: f"{run.name or run.method_title}, {run.config.dataset}, {key[:6]}"
            for key, run in offered.items()
        }
        chosen = controls.optional_choice(
            "Run",
            "run",
            titles,
            forgets=set(url.parameters()).difference(_KEPT_BETWEEN_FILES, ["run"]),
            placeholder="choose",
            help="A run on pictures, whose test pictures are scanned.",
        )
    return offered.get(chosen or "")


def _of_run(run: Run, observer: Observer) -> Upload:
    from irm_core.auditing.run_pictures import tested  # it brings torch

    table, album = tested(run, state.queue().device, observer)
    return Upload(table, False, album)


def _files() -> dict[str, File]:
    return st.session_state.setdefault("audit:files", {})


def _file(slot: str, title: str, explanation: str) -> File | None:
    """Streamlit empties an uploader that goes out of view, so the file is kept here."""
    key = f"audit:{slot}"
    sent = st.file_uploader(
        title,
        key=key,
        max_upload_size=limits.MAX_MEGABYTES,
        help=explanation,
        on_change=_dropped,
        args=(slot,),
    )
    if sent:
        _files()[slot] = remembered(slot, sent.file_id, lambda: File.of(sent.name, sent.getvalue()))
    elif slot in _files():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Using {display.plain(_files()[slot].name)}")
            st.button("Remove", f"{key}:remove", on_click=_dropped, args=(slot,), type="tertiary")
    file, linked = _files().get(slot), url.get(_MARKS[slot])
    if linked and not file:
        st.info(
            f"This link was made for a file of {slot}, which is not stored. Upload it again, and "
            "the link's choices come back."
        )
        st.button("Go on without it", f"{key}:skip", on_click=_go_without, args=(slot,))
        st.stop()  # the form would drop the columns that it cannot find
    if file and linked != file.mark:
        if linked:
            st.info(f"This is not the file of {slot} that the link was made for.")
        if slot == "predictions":
            _forget_choices()
        url.put(_MARKS[slot], file.mark)
    return file


def _dropped(slot: str) -> None:
    st.session_state.get("audit:made", {}).pop(slot, None)
    if _files().pop(slot, None):
        _go_without(slot)


def _go_without(slot: str) -> None:
    url.put(_MARKS[slot], None)
    if slot == "predictions":
        _forget_choices()


def _forget_choices() -> None:
    for name in set(url.parameters()).difference(_KEPT_BETWEEN_FILES):
        url.put(name, None)
