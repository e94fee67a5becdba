"""Training speed against the baseline, and a run's memory."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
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

    yield from small_steps()


def small_steps() -> Iterator[Figure]:
    """In the penalty phase, whose step has the most operations."""
    data = load_data(QUICK, CPU)
    plain = baseline.Baseline(data.train, 64, 64)
    small = Trainer(QUICK.with_values(batch_size=64, hidden=64, warmup=0), data, CPU)
    theirs, ours = step_seconds(plain.step, small.step, rounds=30, steps_a_round=96)
    yield Figure("Batch 64, width 64: the baseline's step", 1e3 * theirs, "ms")
    yield Figure("Batch 64, width 64: IRM Lab's step", 1e3 * ours, "ms")
    yield Figure("Batch 64, width 64: speed-up", theirs / ours, "times", at_least=2.2)


def against() -> Iterator[Figure]:
    """The full-batch step, in turn with that of the checkout that IRM_LAB_AGAINST names."""
    if not (other := os.environ.get("IRM_LAB_AGAINST")):
        sys.exit("Set IRM_LAB_AGAINST to the folder of another checkout.")
    with _stepper(Path(other)) as their_step, _stepper(Path(__file__).parent.parent) as our_step:
        theirs, ours = step_seconds(their_step, our_step, rounds=20)
    yield Figure("Full batch, width 390: the other checkout's step", 1e3 * theirs, "ms")
    yield Figure("Full batch, width 390: this checkout's step", 1e3 * ours, "ms")
    # Two copies of one checkout differ by a few percent.
    yield Figure("Full batch, width 390: this over the other", ours / theirs, "times", at_most=1.03)


_STEPPER = f"""
import sys, torch
from irm_core import RunConfig
from irm_core.training.loop import load_data
from irm_core.training.trainer import Trainer

config = RunConfig(method="irmv1", hidden={baseline.HIDDEN}, batch_size="full").resolve()
trainer = Trainer(config, load_data(config, torch.device("cpu")), torch.device("cpu"))
for _ in sys.stdin:
    print(trainer.step()[0].item(), flush=True)
"""


@contextmanager
def _stepper(checkout: Path) -> Iterator[Callable[[], float]]:
    """Python looks in the working folder first, so the process imports that checkout."""
    if not (checkout / "irm_core").is_dir():
        sys.exit(f"{checkout} is not a checkout of IRM Lab.")
    command, pipe = [sys.executable, "-c", _STEPPER], subprocess.PIPE
    with subprocess.Popen(command, 0, cwd=checkout, stdin=pipe, stdout=pipe) as process:

        def step() -> float:
            assert process.stdin and process.stdout
            process.stdin.write(b"\n")
            return float(process.stdout.readline())

        yield step


def quick_runs() -> Iterator[Figure]:
    with empty_cache():
        for method in methods.BUILT_IN:
            run = train(RunConfig(method=method), device="cpu")
            yield Figure(f"A quick run of {method}", run.train_seconds, "s", at_most=10)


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
