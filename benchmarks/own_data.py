"""Users' data: how tables scale, how fast photographs arrive, and some accuracies."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import torch
from PIL import Image

from benchmarks.measuring import Figure, empty_cache
from irm_core import RunConfig, datasets, from_arrays, train
from irm_core.batches.batching import batches
from irm_core.common.paths import data_folder
from irm_core.datasets.images.loading import WORKERS_VARIABLE
from irm_core.experiments.tuning import FIRST_SEED
from irm_core.experiments.validating import attempt
from irm_core.models import building
from irm_core.models.kinds import Architecture
from irm_core.progress import ignore

COLUMNS = 100
SITES = 4
STEPS, BATCH_SIZE = 40, 16
# What a GPU takes for a step of ResNet-18 on that many images, during which the processor is free.
DEVICE_SECONDS = 0.02

# Each size gets a process of its own, started by a small one, so that its peak memory is its own.
_LAUNCH = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)"
_TRAIN = """
import resource, sys, time
import numpy as np, sklearn.tree, torch
from benchmarks.own_data import made_up
from irm_core import RunConfig, from_arrays, train

usage = lambda: resource.getrusage(resource.RUSAGE_SELF)
data, base = sys.argv[1], usage().ru_maxrss
if data.isdecimal():
    x, y, site = made_up(int(data))
started = time.process_time()
if data.isdecimal():
    data = from_arrays(x, y, environment=site)
run = train(RunConfig(dataset="table", data=data, method="erm"), device="cpu")
print(time.process_time() - started, usage().ru_maxrss - base, run.held_out_acc)
"""


def made_up(rows: int, columns: int = COLUMNS) -> tuple[Any, Any, Any]:
    """The label follows ten of the columns. No model can get more than 90% right."""
    source = np.random.default_rng(0)
    x = source.standard_normal((rows, columns), np.float32)
    y = (x[:, :10].sum(axis=1) > 0) ^ (source.random(rows) < 0.1)
    return x, y.astype(int), source.integers(SITES, size=rows)


def tables() -> Iterator[Figure]:
    """From the file or the arrays to a stored run, beyond what importing the libraries takes."""
    for form, grown, sizes in (
        ("CSV", "rows", [(10_000, COLUMNS), (100_000, COLUMNS)]),
        ("CSV", "columns", [(4_000, 400), (4_000, 4_000)]),
        ("arrays", "rows", [(100_000, COLUMNS), (1_000_000, COLUMNS)]),
    ):
        found = []
        for rows, columns in sizes:
            with empty_cache() as cache:
                data = str(rows)
                if form == "CSV":
                    x, y, site = made_up(rows, columns)
                    frame = pd.DataFrame(x.round(4)).add_prefix("x").assign(label=y, domain=site)
                    frame.to_csv(data := str(cache / "rows.csv"), index=False)
                command = [sys.executable, "-c", _LAUNCH, sys.executable, "-c", _TRAIN, data]
                output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
            seconds, peak, accuracy = map(float, output.split())
            found.append((seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)))
            name = f"{rows:,} rows of {columns:,} columns, from {form}"
            yield Figure(f"{name}: CPU time", seconds, "s")
            yield Figure(f"{name}: memory", found[-1][1], "MB")
            yield Figure(f"{name}: held out", 100 * accuracy, "%", 80 if grown == "rows" else None)
        for what, small, large in zip(("time", "memory"), *found, strict=True):
            yield Figure(f"Ten times the {grown}, {form}: {what}", large / small, "×", at_most=12)


def photographs() -> Iterator[Figure]:
    """A pause stands in for a fast device. Without workers, decoding and the pause take turns."""
    with empty_cache(), tempfile.TemporaryDirectory() as folder:
        _write_photographs(Path(folder))
        config = RunConfig(dataset="folder", data=folder, network="resnet18", method="erm")
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # the other cores have no arithmetic to do beside a GPU
        rates = [_images_a_second(config.resolve(), workers) for workers in (0, 2)]
        torch.set_num_threads(threads)
    yield Figure("Photographs decoded one by one", rates[0], "a second")
    yield Figure("Photographs decoded by 2 workers", rates[1], "a second")
    yield Figure("Photographs by 2 workers, against one by one", rates[1] / rates[0], "×", 1.5)


def _write_photographs(root: Path) -> None:
    source = np.random.default_rng(0)
    for number in range(300):
        path = root / f"domain-{number % 3}" / f"class-{number % 2}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        coarse = Image.fromarray(source.integers(256, size=(60, 80, 3), dtype=np.uint8))
        coarse.resize((500, 375), Image.Resampling.BICUBIC).save(path, quality=90)


def _images_a_second(config: RunConfig, workers: int) -> float:
    with mock.patch.dict(os.environ, {WORKERS_VARIABLE: str(workers)}):
        data = datasets.get(config.dataset).load(config, torch.device("cpu"), ignore)
    source = torch.Generator().manual_seed(0)
    network = building.build(Architecture("convnet", data.input_shape, 2, 4), source)
    stream = batches(data.train, BATCH_SIZE, source, weights=None, network=network)
    started, images = time.perf_counter(), 0
    for _ in range(STEPS):
        images += sum(next(stream).sizes)
        time.sleep(DEVICE_SECONDS)
    return images / (time.perf_counter() - started)


def heart() -> Iterator[Figure]:
    """It needs the UCI Heart Disease data of four hospitals, as heart.csv in the data folder."""
    configs = each_held_out("heart.csv", label="disease", environment="hospital")
    yield from _held_out("Heart disease, ERM", configs, at_least=73.7)


def sentences() -> Iterator[Figure]:
    """It needs UCI's Sentiment Labelled Sentences in the data folder, and MiniLM's weights."""
    for title, backbone, least in (("TF-IDF", None, 71), ("MiniLM", "minilm", 82)):
        fields = {"label": "sentiment", "environment": "source", "backbone": backbone}
        yield from _held_out(f"Sentences, {title}", each_held_out("sentences.csv", **fields), least)


def each_held_out(file: str, **fields: Any) -> dict[str, RunConfig]:
    task = RunConfig.of_dataset("table", str(data_folder() / file), **fields)
    return {name: task.with_values(held_out=name) for name in datasets.get("table").domains(task)}


def cows_and_camels(seed: int, rows: int = 10_000) -> str:
    """Example 2 of Aubin et al. (2021). In the test rows, the background is shuffled."""
    source, parts = np.random.default_rng(seed), []
    for agrees, is_cow in ((0.95, 0.3), (0.97, 0.5), (0.99, 0.7)):
        for split in ("train", "test"):
            animal = np.where(source.random((rows, 1)) < is_cow, 1, -1)
            ground = np.where(source.random((rows, 1)) < agrees, animal, -animal)
            own, other = (mean + source.normal(0, 0.1**0.5, (rows, 5)) for mean in (animal, ground))
            parts.append(
                np.hstack([0.01 * own, other if split == "train" else source.permutation(other)])
            )
    x, splits = np.vstack(parts), np.tile(np.repeat(["train", "test"], rows), 3)
    site = np.repeat(np.arange(3), 2 * rows)
    return from_arrays(x, (x[:, :5].sum(axis=1) > 0).astype(int), environment=site, split=splits)


def linear_unit_test() -> Iterator[Figure]:
    with empty_cache():
        for scaling, bounds in (("none", (38, 55)), ("standard", (None, None))):
            fields = {"network": "linear", "scaling": scaling, "held_out": "none"}
            runs = [
                train(RunConfig.of_dataset("table", cows_and_camels(seed), seed=seed, **fields))
                for seed in range(3)
            ]
            error = 100 * (1 - fmean(run.avg_acc for run in runs))
            yield Figure(f"Example 2, linear ERM, scaling {scaling}: error", error, "%", *bounds)


def dinov2() -> Iterator[Figure]:
    """For each held-out domain, the L2 weight is chosen on the others' validation images."""
    task = RunConfig.of_dataset("pacs", backbone="dinov2-small")
    usual = {name: task.with_values(held_out=name) for name in datasets.get("pacs").domains(task)}
    yield from _held_out("PACS, ERM on DINOv2-small, untuned", usual)
    chosen = {
        name: max(
            (config.with_values(l2=l2) for l2 in (1e-4, 1e-3, 1e-2)),
            key=lambda tried: attempt(tried.with_values(seed=FIRST_SEED), "training").score,
        )
        for name, config in usual.items()
    }
    yield from _held_out("PACS, ERM on DINOv2-small, L2 chosen", chosen, at_least=86)


def _held_out(
    title: str, configs: dict[str, RunConfig], at_least: float | None = None
) -> Iterator[Figure]:
    means = []
    for name, config in configs.items():
        runs = [train(config.with_values(seed=seed)) for seed in range(3)]
        means.append(100 * fmean(run.held_out_acc or 0.0 for run in runs))
        yield Figure(f"{title}: {name}", means[-1], "%")
    yield Figure(f"{title}: mean", fmean(means), "%", at_least)
