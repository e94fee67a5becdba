"""Training speed against the baseline, and a run's memory."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import torch

from benchmarks import baseline
from benchmarks.measuring import Figure, empty_cache, irm_lab, seconds
from irm_core import RunConfig, methods, train
from irm_core.common import devices
from irm_core.training.loop import load_data
from irm_core.training.trainer import Trainer

CPU = torch.device("cpu")
QUICK = RunConfig(method="irmv1").resolve()
FULL_BATCH = QUICK.with_values(hidden=baseline.HIDDEN, batch_size="full", steps=baseline.STEPS)


def step_seconds(*steps: Callable[[], object], rounds: int, steps_a_round: int = 1) -> list[float]:
    """The median time of each step. They take turns, so that a slow spell hits them alike."""

    def one_round(step: Callable[[], object]) -> None:
        for _ in range(steps_a_round):
            step()

    times = [[seconds(partial(one_round, step)) for step in steps] for _ in range(rounds + 1)]
    return [median(column) / steps_a_round for column in zip(*times[1:], strict=True)]


def steps() -> Iterator[Figure]:
    data = load_data(QUICK, CPU)
    plain = baseline.Baseline(data.train, baseline.HIDDEN, None)
    theirs, ours = step_seconds(plain.step, Trainer(FULL_BATCH, data, CPU).step, rounds=20)
    yield Figure("Full batch, width 390: the baseline's step", 1e3 * theirs, "ms")
    yield Figure("Full batch, width 390: IRM Lab's step", 1e3 * ours, "ms")
    yield Figure("Full batch, width 390: speed-up", theirs / ours, "times", at_least=1.5)
    if devices.has_fast_bfloat16(CPU):
        reduced = Trainer(FULL_BATCH.with_values(precision="bfloat16"), data, CPU)
        (step,) = step_seconds(reduced.step, rounds=10)
        yield Figure("Full batch, width 390: IRM Lab's step in bfloat16", 1e3 * step, "ms")

    with empty_cache():
        runs = [train(QUICK.with_values(seed=seed), device="cpu") for seed in range(5)]
    quick, whole = median(run.train_seconds for run in runs), theirs * baseline.STEPS
    yield Figure("The baseline's 501 steps, extrapolated", whole, "s")
    yield Figure("Quick IRMv1, checkpoints included", quick, "s")
    yield Figure("Quick IRMv1: speed-up", whole / quick, "times", at_least=100)

    plain = baseline.Baseline(data.train, QUICK.hidden or 0, 64)
    small = Trainer(QUICK.with_values(batch_size=64), data, CPU)
    theirs, ours = step_seconds(plain.step, small.step, rounds=20, steps_a_round=200)
    yield Figure("Batch 64, quick network: the baseline's step", 1e3 * theirs, "ms")
    yield Figure("Batch 64, quick network: IRM Lab's step", 1e3 * ours, "ms")
    yield Figure("Batch 64, quick network: speed-up", theirs / ours, "times", at_least=1.5)


def quick_runs() -> Iterator[Figure]:
    with empty_cache():
        for method in methods.BUILT_IN:
            run = train(RunConfig(method=method), device="cpu")
            yield Figure(f"A quick run of {method}", run.train_seconds, "s", at_most=10)


def gpu() -> Iterator[Figure]:
    device = devices.choose()
    if device.type == "cpu":
        return
    data, synchronise = load_data(QUICK, device), getattr(torch, device.type).synchronize
    for name, config in [("Full batch, width 390", FULL_BATCH), ("Quick IRMv1", QUICK)]:
        for precision in ("float32", "bfloat16"):
            trainer = Trainer(config.with_values(precision=precision), data, device)

            def hundred_steps(trainer: Trainer = trainer) -> None:
                for _ in range(100):
                    trainer.step()
                synchronise()

            each = seconds(hundred_steps, repeats=3) / 100
            yield Figure(f"{name}: a step on {device.type} in {precision}", 1e3 * each, "ms")


def workers() -> Iterator[Figure]:
    sweep = ["sweep", "--methods", "erm,irmv1,rex,bloc-irm", "--seeds", "0-2", "--device", "cpu"]
    times = {}
    for count in (1, 2):
        with empty_cache():
            times[count] = seconds(partial(irm_lab, *sweep, "--workers", str(count)))
        yield Figure(f"A 12-run sweep with --workers {count}", times[count], "s")
    yield Figure("A 12-run sweep: speed-up", times[1] / times[2], "times", at_least=1.3)


def memory() -> Iterator[Figure]:
    with empty_cache():
        run = peak_megabytes("import irm_core; irm_core.train(irm_core.RunConfig(), device='cpu')")
    extra = run - peak_megabytes("import torch")
    yield Figure("A quick run's peak memory above importing torch", extra, "MB", at_most=400)


def peak_megabytes(code: str) -> float:
    # Linux's ru_maxrss starts at the parent's size; VmHWM is the child's own.
    script = f"{code}\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    return int(subprocess.check_output([sys.executable, "-c", script])) * 1024 / 1e6
