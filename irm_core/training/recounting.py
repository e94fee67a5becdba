"""Cells for a run whose record has none, counted from its weights. The record is not touched."""

import contextlib
import dataclasses

from irm_core import datasets
from irm_core.common import InputError, IrmLabError
from irm_core.common.files import UNREADABLE
from irm_core.config import RunConfig
from irm_core.datasets.caching import keep, recalled
from irm_core.progress import Observer, ignore
from irm_core.runs.run import Run, short_hash
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import Score

# Another processor may round a few answers differently. More means another model or other data.
MOST_DRIFT = 0.01


def with_cells(run: Run, device: str = "cpu", observer: Observer = ignore) -> Run:
    """The run as it is if it has cells, or if its weights, data or plug-in are gone."""
    if not run.score or run.score.counts or not run.has_weights:
        return run
    name = f"counts/{short_hash(run.id, run.created)}"
    has_betas = run.config.train_betas is not None
    if not (counts := recalled(name, lambda kept: Counts.from_dict(kept, has_betas=has_betas))):
        found = _scored(run, device, observer)
        if not found or not found.counts or _drift(found, run.score) > MOST_DRIFT:
            return run
        counts = found.counts
        keep(name, counts.to_dict())
    return dataclasses.replace(run, score=dataclasses.replace(run.score, counts=counts))


def _scored(run: Run, device_name: str, observer: Observer) -> Score | None:
    with contextlib.suppress(IrmLabError, *UNREADABLE):
        dataset, config = datasets.get(run.config.dataset), _as_it_was_read(run.config)
        same_data = dataset.is_data_of(config, run.revisions["data"])
        if not same_data or dataset.revision != run.revisions["dataset"]:
            return None

        from irm_core.common import devices
        from irm_core.models.network import Network
        from irm_core.training.loop import load_data
        from irm_core.training.scoring import score

        # The test set is already resized, or already features, so what comes before is skipped.
        modules = run.load_model(device_name).modules()
        network = next(module for module in modules if isinstance(module, Network))
        return score(network, load_data(config, devices.choose(device_name), observer).test)
    return None


def _as_it_was_read(config: RunConfig) -> RunConfig:
    """Version 85d7d2a took any tree for domain/class, also one of folders called train and test."""
    try:
        datasets.get(config.dataset).files_fingerprint(config)
    except InputError:
        return config.with_values(levels="domain/class")
    return config


def _drift(new: Score, old: Score) -> float:
    return max(abs(a - b) for a, b in zip(new.accuracies(), old.accuracies(), strict=False))
