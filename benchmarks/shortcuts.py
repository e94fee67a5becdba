"""Stress tests against training, and the methods on two shortcuts."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

from benchmarks.measuring import Figure, empty_cache, irm_lab, seconds
from irm_core import RunConfig, Store, stress, train
from irm_core.runs import run_id


def stress_time() -> Iterator[Figure]:
    """ERM is the quickest to train, and so the hardest to beat."""
    for dataset, method in (
        ("colored-mnist", "erm"),
        ("colored-mnist", "bloc-irm"),
        ("marked-mnist", "erm"),
    ):
        config, name = RunConfig(dataset=dataset, method=method), f"{method} on {dataset}"
        with empty_cache():
            stress(train(config.with_values(steps=1), device="cpu"), device="cpu")  # imports
            run = train(config, device="cpu")
            took = seconds(partial(stress, run, device="cpu"))
        yield Figure(f"Stress test of {name}", took, "s")
        yield Figure(f"Stress test over training, {name}", took / run.train_seconds, "×", at_most=1)
    with empty_cache():
        training = seconds(partial(irm_lab, "train", "--device", "cpu"))
        testing = seconds(partial(irm_lab, "stress", run_id(RunConfig()), "--device", "cpu"))
    yield Figure("irm-lab stress with ERM, over irm-lab train", testing / training, "×", at_most=1)


def marked() -> Iterator[Figure]:
    for method in ("erm", "irmv1", "bloc-irm", "rebalance", "reweight"):
        configs = (RunConfig(dataset="marked-mnist", method=method, seed=n) for n in range(3))
        with empty_cache():
            runs = [train(config, store=Store()) for config in configs]
        yield Figure(
            f"{method} on marked-mnist, average", 100 * fmean(r.avg_acc for r in runs), "%"
        )
        for name in ("colour", "mark"):
            gaps = [s["acc_gap"] for run in runs for s in run.shortcuts or () if s["name"] == name]
            least = 15 if (method, name) == ("bloc-irm", "mark") else None
            yield Figure(
                f"{method} on marked-mnist, {name} gap", 100 * fmean(gaps), "points", least
            )
