"""What an older run's record lacks, counted from its weights. The record is not touched."""

import contextlib
import dataclasses
import json
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from irm_core import datasets
from irm_core.common import InputError, IrmLabError, devices
from irm_core.common.files import UNREADABLE
from irm_core.config import RunConfig
from irm_core.datasets.caching import keep, recalled
from irm_core.progress import Observer, ignore
from irm_core.runs.run import ROWS_FILE, Marks, Run, short_hash
from irm_core.scores.cells import pooled
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import Score

if TYPE_CHECKING:
    from irm_core.models.network import Network

# Another processor may round a few answers differently. More means another model or other data.
MOST_DRIFT = 0.01


def with_cells(run: Run, device: str = "cpu", observer: Observer = ignore) -> Run:
    """The run as it is if it has cells, or if its weights, data or plug-in are gone."""
    if not run.score or run.score.counts or not run.has_weights:
        return run
    name = f"counts/{short_hash(run.id, run.created)}"
    has_betas = run.config.train_betas is not None
    if not (counts := recalled(name, lambda kept: Counts.from_dict(kept, has_betas=has_betas))):
        found = _from_weights(run, device, observer, "score")
        if not found or not found.counts or _drift(found, run.score) > MOST_DRIFT:
            return run
        counts = found.counts
        keep(name, counts.to_dict())
    return dataclasses.replace(run, score=dataclasses.replace(run.score, counts=counts))


def marks_of(run: Run) -> Marks:
    """Those of `scoring.marks`. It is empty if they are neither stored nor can be made again."""
    counts = run.score and run.score.counts
    if not (counts and run.folder) or counts.pairs or counts.crossing:
        return {}
    name, check = f"rows/{short_hash(run.id, run.created)}", partial(_fitting, counts)
    with contextlib.suppress(*UNREADABLE):
        return check(json.loads((run.folder / ROWS_FILE).read_bytes()))
    if (kept := recalled(name, check)) or not run.has_weights:
        return kept or {}
    with contextlib.suppress(*UNREADABLE):
        kept = check(_from_weights(run, "cpu", ignore, "marks"))
        keep(name, kept)
    return kept or {}


def _fitting(counts: Counts, rows: Mapping[str, Any]) -> Marks:
    kinds = {"marks": int, "units": int, "logits": float}
    found: Marks = {name: list(map(kinds[name], rows[name])) for name in kinds if name in rows}
    marks = found["marks"]
    seen, cells = Counter(marks), list(enumerate(counts.cells))
    is_whole = all(seen[2 * n] + seen[2 * n + 1] == cell.rows for n, cell in cells)
    drift = sum(abs(seen[2 * n + 1] - cell.correct) for n, cell in cells)
    if (
        not is_whole
        or set(map(len, found.values())) != {pooled(counts.cells).examples}
        or drift > MOST_DRIFT * len(marks)
    ):
        raise ValueError("these are not the rows that were counted")
    return found


def _from_weights(
    run: Run, device_name: str, observer: Observer, what: Literal["score", "marks"]
) -> Any:
    """`what` names a function of `scoring`, which imports torch."""
    with contextlib.suppress(IrmLabError, *UNREADABLE):
        config = _as_it_was_read(run.config)
        check_data(dataclasses.replace(run, config=config))

        from irm_core.training import scoring
        from irm_core.training.loop import load_data

        network = network_of(run, device_name)
        test = load_data(config, devices.choose(device_name), observer).test
        return getattr(scoring, what)(network, test)
    return None


def check_data(run: Run) -> None:
    dataset = datasets.get(run.config.dataset)
    same_data = dataset.is_data_of(run.config, run.revisions.get("data", ""))
    if not same_data or dataset.revision != run.revisions.get("dataset"):
        raise InputError(
            f"The data of {dataset.title} has changed since this run, so its test images may have "
            "been trained on. Train it again."
        )


def network_of(run: Run, device: str = "cpu") -> "Network":
    """For a dataset's own inputs, which are already resized, scaled or features."""
    from irm_core.models.network import Network

    return next(part for part in run.load_model(device).modules() if isinstance(part, Network))


def _as_it_was_read(config: RunConfig) -> RunConfig:
    """Version 85d7d2a took any tree for domain/class, also one of folders called train and test."""
    try:
        datasets.get(config.dataset).files_fingerprint(config)
    except InputError:
        return config.with_values(levels="domain/class")
    return config


def _drift(new: Score, old: Score) -> float:
    return max(abs(a - b) for a, b in zip(new.accuracies(), old.accuracies(), strict=False))
