"""Measuring each column: what shuffling it costs, whether it is unstable, and what stands out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from irm_core.auditing.column_findings import Record, has_columns
from irm_core.batches.predicting import answers, evaluating
from irm_core.common import InputError, checks, describe, plurals
from irm_core.datasets.environments import DomainSet
from irm_core.datasets.labelling import Reading
from irm_core.datasets.table import TableDataset
from irm_core.datasets.tabular import encoding
from irm_core.datasets.tabular.rows import Indices, Rows, rows_of
from irm_core.datasets.tabular.selection import select
from irm_core.runs import Run
from irm_core.tables import MISSING, Table, read_table
from irm_core.training import instability
from irm_core.training.loop import load_data
from irm_core.training.pooled import Pooled
from irm_core.training.recounting import network_of
from irm_core.training.scoring import parts_of

# Few rows are shuffled several times, and a wide table gets fewer.
_ANSWERS, _LEAST_ANSWERS, _MOST_SHUFFLES, _CELLS = 10_000, 500, 20, 2e9
_MOSTLY, _LEAST_ROWS = 0.5, 10


def of_run(run: Run) -> list[Record]:
    """It reads the training environments alone, and never the held-out one."""
    dataset, config = TableDataset(), run.config
    if not run.score:
        raise InputError(run.headline)
    if not has_columns(run):
        raise InputError("Only a run on a table has columns to explain.")
    if not dataset.is_data_of(config, run.revisions["data"]):
        raise InputError(
            f"{config.data} has changed since this run, or is now read differently. Train again, "
            "or give explain a table of new rows."
        )
    network, table = network_of(run), dataset.prepared(config)
    data, encoder = load_data(config, torch.device("cpu")), table.fitted(config).encoder
    test = data.test
    if isinstance(test, DomainSet):
        test = replace(test, domains={n: d for n, d in test.domains.items() if n != test.held_out})
    unseen = Pooled.of([*parts_of(data.validation), *parts_of(test)]).at_most(_ANSWERS)
    spans = encoder.spans()
    places = _repeated(len(unseen.labels), len(spans) * encoder.input_shape[0])
    inputs, labels = torch.from_numpy(unseen.inputs[places]), unseen.labels[places]

    def accuracy(name: str | None, order: Indices) -> float:
        shuffled = inputs.clone()
        if name is not None:
            span = slice(spans[name].start, spans[name].stop)
            shuffled[:, span] = inputs[torch.from_numpy(order), span]
        with evaluating(network):
            return float(np.mean(answers(network(shuffled)).numpy() == labels))

    found = instability.p_values(Pooled.of(data.train), encoder.spans(with_texts=False))
    notes = _notes(table.rows, table.selection(table.held_out(config)).training, encoder)
    for name in network.architecture.left_out:
        notes[name].insert(0, "left out of the model")
    return _records(_reliances(accuracy, list(spans), len(places)), found, notes)


def of_model(
    model: Any, source: Any, label: str | None, environment: str | None, unit: str | None
) -> list[Record]:
    if not callable(getattr(model, "predict", None)):
        raise InputError(f"The model needs a predict method; got {checks.shown(model)}.")
    reading = Reading(label=label, environment=environment, unit=unit)
    table = read_table(source, reading.expected())
    rows = rows_of(table, reading)
    labelling, every = rows.labelling, np.arange(len(rows))
    frame = source if isinstance(source, pd.DataFrame) else _as_frame(table, rows)
    roles = {labelling.columns.get(role) for role in ("label", "environment", "attribute", "split")}
    names = getattr(model, "feature_names_in_", [n for n in frame if str(n) not in roles])
    if missing := [name for name in names if name not in frame]:
        raise table.no_column(checks.shown(str(missing[0])), "The model was fitted with it.")
    if len(frame) != len(rows):  # the reader skips empty rows
        frame = frame.dropna(how="all")
    places = _repeated(len(rows), len(names) ** 2)
    frame = frame[list(names)].iloc[places].reset_index(drop=True)

    def accuracy(name: Any, order: Indices) -> float:
        shuffled = frame.copy()
        if name is not None:
            shuffled[name] = frame[name].iloc[order].set_axis(frame.index)
        return float(np.mean(_answers(model, shuffled, rows) == labelling.labels.codes[places]))

    encoder = encoding.fit(rows, select(rows, every), scaled=True, backbone=None)
    inputs = encoder.inputs(rows.numbers, rows.words, {}, every)
    units = labelling.units.codes if labelling.units else every
    pooled = Pooled(inputs, labelling.labels.codes, labelling.groups.codes, units)
    reliances = _reliances(accuracy, list(frame), len(places))
    found = instability.p_values(pooled, encoder.spans(with_texts=False))
    return _records(reliances, found, _notes(rows, every, encoder))


def _as_frame(table: Table, rows: Rows) -> pd.DataFrame:
    """Plain numbers are numbers, and the rest is text, as pandas would have it."""
    frame = pd.DataFrame({name: table.column(name).texts_or_empty() for name in rows.order})
    frame = frame.where(frame != "")
    for name, values in zip(rows.number_names, rows.numbers.T, strict=True):
        if name not in rows.date_formats:
            frame[name] = values
    for name in frame.columns.difference(list(rows.number_names)):
        if table.column(name).is_mostly_numbers():
            frame[name] = pd.to_numeric(frame[name], errors="coerce")
    return frame


def _answers(model: Any, frame: pd.DataFrame, rows: Rows) -> NDArray[np.int64]:
    try:
        given = model.predict(frame)
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"The model failed on this table's columns. {describe(error)}") from error
    given = np.asarray(given["prediction"] if isinstance(model, Run) else given).astype(str)
    if given.size != len(frame):
        raise InputError(f"predict must give one label a row; got the shape {given.shape}.")
    values, places = np.unique(given.ravel(), return_inverse=True)
    codes = np.array(rows.labelling.labels.codes_of(values.tolist()))
    if (codes == MISSING).all():
        raise InputError(
            f"The model answers {checks.shown(str(values[0]))}, and the table's labels are "
            f"{plurals.joined(map(checks.shown, rows.labelling.labels.names), 5)}. Code them alike."
        )
    return codes[places]


def _repeated(rows: int, cells_a_row: int) -> Indices:
    count = int(np.clip(_CELLS / cells_a_row, _LEAST_ANSWERS, _ANSWERS))
    return np.resize(np.random.RandomState(0).permutation(rows), min(count, _MOST_SHUFFLES * rows))


def _reliances(
    accuracy: Callable[[Any, Indices], float], names: Sequence[Any], rows: int
) -> dict[str, float]:
    order = np.random.RandomState(1).permutation(rows)
    whole = accuracy(None, order)
    return {str(name): whole - accuracy(name, order) for name in names}


def _records(
    reliances: Mapping[str, float], p_values: Mapping[str, float], notes: Mapping[str, list[str]]
) -> list[Record]:
    records = [
        {
            "column": name,
            "reliance": reliance,
            "unstable": p_values.get(name, 1) < instability.LEVEL,
            "p_value": p_values.get(name),
            "note": "; ".join(notes.get(name, ())),
        }
        for name, reliance in reliances.items()
    ]
    return sorted(records, key=lambda record: -reliances[str(record["column"])])


def _notes(rows: Rows, chosen: Indices, encoder: encoding.Encoder) -> dict[str, list[str]]:
    groups = rows.labelling.groups
    sites = np.array(groups.names, object)[groups.codes[chosen]]
    columns: dict[str, Any] = dict(zip(rows.titles, rows.numbers[chosen].T, strict=True))
    for name in encoder.categories:
        columns[name] = np.array([rows.words[name][row] or None for row in chosen], object)
    notes = {
        name: list(_facts(pd.Series(values), sites, name in rows.date_formats))
        for name, values in columns.items()
    }
    return notes | {name: ["free text, which is not tested"] for name in encoder.texts}


def _facts(values: "pd.Series[Any]", sites: NDArray[Any], is_date: bool) -> Iterator[str]:
    if values.nunique() < 2:
        yield "never varies"
        return
    found: dict[str, list[str]] = {}
    for site, own in values.groupby(sites):
        if len(own) < _LEAST_ROWS:
            continue
        if (missing := own.isna().mean()) > _MOSTLY:
            fact = "always missing" if missing == 1 else "mostly missing"
            found.setdefault(fact, []).append(str(site))
        elif own.nunique() == 1:
            only = own.dropna().iloc[0]
            shown = "one day" if is_date else only if isinstance(only, str) else f"{only:g}"
            found.setdefault(f"always {shown}", []).append(str(site))
    yield from (f"{fact} in {plurals.joined(names, 3)}" for fact, names in found.items())
