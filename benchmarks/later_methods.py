"""The methods beyond the paper, on test images and seeds that tuning never used. It resumes."""

from collections.abc import Iterator

from benchmarks.accuracy import _figures, _runs
from benchmarks.measuring import Figure
from irm_core.config.readiness import readiness

# Method, training β: least average, greatest gap, in percent.
TARGETS: dict[tuple[str, tuple[float, ...]], tuple[float | None, float | None]] = {
    ("xrm", (0.1, 0.2)): (71.5, 3),
    ("xrm", (0.1, 0.15)): (71.5, 3),
    ("reweight", (0.1, 0.2)): (71.5, 2.5),
    ("jtt", (0.1, 0.2)): (69, 6),
    ("eqrm", (0.1, 0.2)): (67.5, 6),
    ("dfr", (0.1, 0.2)): (60, 20),
    ("coral", (0.1, 0.2)): (None, None),
}


def on_digits() -> Iterator[Figure]:
    for (method, betas), targets in TARGETS.items():
        name = f"{method} at β = {', '.join(map(str, betas))}"
        yield from _figures(name, _runs(5, method=method, train_betas=betas), *targets)
    by_cell = _runs(5, method="groupdro", settings={"groups": "cells"})
    yield from _figures("groupdro over cells", by_cell)


def xrm_elsewhere() -> Iterator[Figure]:
    """Datasets that are not ready are left out."""
    for dataset in ("cifar-mnist", "celeba"):
        for method in ("erm", "xrm") if readiness(dataset).ready else ():
            yield from _figures(f"{dataset}, {method}", _runs(5, dataset=dataset, method=method))
    runs = _runs(5, method="xrm", network="convnet", settings={"twin_tries": 1})
    yield from _figures("xrm with the ConvNet", runs, 73, 1)
