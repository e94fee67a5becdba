"""python -m benchmarks [NAME ...]: those that are not on request, or the named ones."""

import platform
import sys
from pkgutil import resolve_name

import psutil
import torch

from irm_core.common import devices

# By name, so that a machine with no browser tools, such as a GPU node, can run the others.
BENCHMARKS = {
    "steps": "training:steps",
    "runs": "training:quick_runs",
    "workers": "training:workers",
    "memory": "training:memory",
    "commands": "listing:commands",
    "first-page": "dashboard:first_page",
    "redraw": "dashboard:redraw",
    "large-store": "dashboard:large_store",
    "server-memory": "dashboard:server_memory",
    "class": "classroom:classroom",
    "playground": "playground:playground",
    "audit": "audit:auditing",
    "scan": "audit:scanning",
    "tables": "own_data:tables",
    "photographs": "own_data:photographs",
    "stress": "shortcuts:stress_time",
    "kills": "kills:kills",
}
ON_REQUEST = {
    "gpu": "gpu:gpu",
    "small-step": "training:small_steps",
    "against": "training:against",
    "accuracy": "accuracy:accuracy",
    "batch-sizes": "accuracy:batch_sizes",
    "batch-sizes-elsewhere": "accuracy:batch_sizes_elsewhere",
    "datasets": "accuracy:other_datasets",
    "heart": "own_data:heart",
    "heart-sites": "sites:heart",
    "recommendations": "sites:recommendations",
    "unstable": "sites:unstable_columns",
    "sentences": "own_data:sentences",
    "tuning": "tuning:no_harm",
    "linear": "own_data:linear_unit_test",
    "people": "people:repeated_people",
    "oversized": "oversized:refusals",
    "dinov2": "own_data:dinov2",
    "caveats": "accuracy:caveats",
    "later-methods": "accuracy:later_methods",
    "xrm": "accuracy:xrm_elsewhere",
    "uneven": "verdicts:uneven",
    "badges": "verdicts:badges",
    "calibration": "verdicts:calibration",
    "marked": "shortcuts:marked",
    "scan-errors": "audit:scan_errors",
    "scan-luck": "table_scans:false_alarms",
    "scan-finds": "table_scans:planted",
    "scan-pairs": "table_scans:speed",
    "scan-faults": "picture_scans:planted_faults",
    "scan-celeba": "picture_scans:celeba",
    "scan-pacs": "picture_scans:pacs",
}


def main(names: list[str]) -> int:
    known = BENCHMARKS | ON_REQUEST
    if unknown := set(names) - set(known):
        print(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(known)}.")
        return 2
    print(
        f"{platform.machine()}, {devices.cores()} cores, {torch.get_num_threads()} threads, "
        f"torch {torch.__version__}, load {psutil.getloadavg()[0]:.1f}"
    )
    missed = 0
    for name in names or BENCHMARKS:
        for figure in resolve_name(f"benchmarks.{known[name]}")():
            print(figure, flush=True)
            missed += figure.misses_target
    print(f"Targets missed: {missed}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
