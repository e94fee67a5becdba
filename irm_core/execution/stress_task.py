"""A stored run's stress test, as a task."""

from irm_core import datasets
from irm_core.auditing import stressing
from irm_core.datasets.shifts.bundled import BundledDataset
from irm_core.execution.tasks import ComputeTask
from irm_core.progress import Observer
from irm_core.runs import Run, estimate

_SCORED_DIGITS, _SHIFTS = 20_000, 15


class StressTask(ComputeTask[stressing.Stress]):
    def __init__(self, run: Run) -> None:
        self.run, self.config = run, run.config
        self.id, self.title = f"stress-{run.id}", f"Stress test of {run.method_title}"

    def modelled_seconds(self) -> float:
        """A forward pass is a third of a training example, and a frozen network is whole."""
        dataset, config = datasets.get(self.config.dataset), self.config
        images = _SCORED_DIGITS if isinstance(dataset, BundledDataset) else stressing.SAMPLE
        if dataset.network_of(config).frozen:
            config = type(config).from_record(config.to_dict() | {"network": "resnet18"})
        flops = _SHIFTS * images * dataset.flops_per_example(config) / 3
        return estimate.SECONDS_PER_RUN + flops / estimate.FLOPS

    def kept(self) -> stressing.Stress | None:
        return stressing.kept(self.run)

    def compute(self, device: str, observer: Observer) -> stressing.Stress:
        """Its result reaches the page only through the cache."""
        return stressing.measured(self.run, stressing.SAMPLE, device, observer, needed=True)
