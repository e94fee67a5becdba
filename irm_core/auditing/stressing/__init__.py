"""A stored run's accuracy under shifts that it was never trained for. See docs/stress.md."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irm_core import datasets
from irm_core.auditing.stressing.result import Stress
from irm_core.common import InputError, checks, devices
from irm_core.datasets.caching import keep, recalled
from irm_core.datasets.images.photographs import Photographs
from irm_core.datasets.shifts.bundled import BundledDataset
from irm_core.progress import Observer, ignore, reported
from irm_core.runs import Run
from irm_core.runs.run import WEIGHTS_FILE, short_hash
from irm_core.runs.store import stored_run
from irm_core.training.recounting import check_data

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["SAMPLE", "Stress", "kept", "measured", "stress", "why_not"]

SAMPLE = 200
MAX_SAMPLE = 5_000
REVISION = 1
"""Raise it when the shifts change, so that kept results are not reused."""


def stress(run: Run | str, *, sample: int = SAMPLE, device: str = "auto") -> pd.DataFrame:
    """Columns shift, level, acc, low and high, for a stored run or its id.

    Accuracy is at β = 0.5, or on the held-out domain. `sample` is how many photographs are
    scored; the bundled images are always all scored. The result is kept.
    """
    from irm_core.auditing.stressing.frame import StressFrame

    found = run if isinstance(run, Run) else stored_run(run)
    return StressFrame.of(measured(found, sample, device))


def why_not(run: Run, work: str = "stress test") -> str:
    """It is empty if the run's kind allows this work on its images. Its data is not looked at."""
    dataset = datasets.DATASETS.get(run.config.dataset)
    if not run.score:
        return f"This run has no model to test: its status is {run.status}."
    if dataset is None:
        return f"This run's dataset, {run.config.dataset}, comes from a plug-in that is not loaded."
    if len(run.architecture.get("input_shape", ())) != 3:
        return f"A {work} needs images, and this run's data ({dataset.title}) has none."
    if not isinstance(dataset, BundledDataset | Photographs):
        return (
            f"A {work} needs images whose brightness and colours have a known scale, and this "
            f"run's data ({dataset.title}) is plain arrays. Train on a folder of images instead."
        )
    if not run.has_weights:
        lost = "it came without them" if run.shipped else "they are not in the store"
        return f"A {work} needs this run's weights, and {lost}. Train it again to get them."
    return ""


def kept(run: Run, sample: int = SAMPLE) -> Stress | None:
    """An earlier result, if there is one. Reading it needs neither torch nor the data."""
    return recalled(_cache_name(run, sample), Stress.from_dict)


def measured(
    run: Run,
    sample: int = SAMPLE,
    device: str = "auto",
    observer: Observer = ignore,
    needed: bool = False,
) -> Stress:
    """The kept result, or else a new one, which is kept as `caching.keep` does it."""
    sample = checks.whole("The sample", sample, 10, MAX_SAMPLE)
    devices.check_present(device)
    if reason := why_not(run):
        raise InputError(reason)
    if found := kept(run, sample):
        return found
    found = _measure(run, sample, device, observer)
    keep(_cache_name(run, sample), found.to_dict(), needed=needed)
    return found


def _measure(run: Run, sample: int, device_name: str, observer: Observer) -> Stress:
    from irm_core.training.placing import device_for

    check_data(run)
    config, dataset = run.config, datasets.get(run.config.dataset)
    device = device_for(config, device_name).device
    model = run.load_model().to(device)
    if isinstance(dataset, BundledDataset):
        from irm_core.auditing.stressing import digits

        trials, scope = digits.trials(dataset, config, model, device)
    else:
        from irm_core.auditing.stressing import photographs

        assert isinstance(dataset, Photographs)
        trials, scope = photographs.trials(dataset, config, model, device, sample, observer)
    rows = [trial.row() for trial in reported(trials, "Shifting images", observer)]
    return Stress(tuple(rows), scope + " Label noise is included." * bool(config.label_noise))


def _cache_name(run: Run, sample: int) -> str:
    """The run's own folder is never changed. Training it again may give other weights."""
    weights = (run.digests or {}).get(WEIGHTS_FILE, run.created)
    is_sampled = isinstance(datasets.DATASETS.get(run.config.dataset), Photographs)
    return f"stress/{short_hash(run.id, weights, sample * is_sampled, REVISION)}"
