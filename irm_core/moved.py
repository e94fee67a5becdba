"""Released import paths that lead elsewhere now. New code uses the places on the right."""

import sys
from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# Old place, new place, and the names that moved. After a colon come a module's own names.
_TABLE = [
    ("{}", "common.{}", "checks devices errors lazy paths plurals randomness settings spreadsheet"),
    ("{}", "scores.{}", "evaluation intervals"),
    ("{}", "methods.{}", "plan recipes"),
    ("{}", "config.{}", "command parsing plugins presets"),
    ("{}", "runs.{}", "estimate run store summary_file"),
    ("{}", "training.{}", "memory runner"),
    ("{}", "sweep.{}", "experiments jobs journal tuning"),
    ("{}", "results.{}", "captions comparison differences glossary held_out library slices"),
    ("{}", "results.{}", "verdicts"),
    ("{}", "models.kinds", "networks"),
    ("auditing.{}", "scores.{}", "uncertainty"),
    ("config.{}", "config.run_config:{}", "PRECISIONS SCHEDULES SELECTIONS MAX_SEED MAX_STEPS"),
    ("config.{}", "config.run_config:{}", "MAX_BATCH_SIZE MAX_ENVIRONMENTS MAX_EPOCHS MAX_HIDDEN"),
    ("datasets.{}", "batches.{}", "sparse"),
    ("datasets.{}", "config.{}", "readiness"),
    ("datasets.{}", "models.{}", "backbone pretrained"),
    ("datasets.{}", "datasets.domains.{}", "tree"),
    ("datasets.{}", "datasets.images.{}", "arrangement assembly decoding features inspection"),
    ("datasets.{}", "datasets.images.{}", "listing photographs pictures stages"),
    ("datasets.{}", "datasets.shifts.{}", "bundled colouring grouped groups metadata originals"),
    ("datasets.{}", "datasets.shifts.{}", "painted"),
    ("datasets.{}", "datasets.sources.{}", "cifar cifar_reading coco cutouts"),
    ("datasets.domains.{}", "datasets.domains.dataset:{}", "DomainDataset NO_DOMAIN"),
    ("datasets.domains.{}", "datasets:{}", "Pacs Vlcs"),
    ("methods.{}", "common.{}", "source"),
    ("models.{}", "models.building:{}", "Architecture Body Network build load serialise"),
    ("training.{}", "batches.{}", "batching"),
    ("training.{}", "methods.{}", "adam"),
    ("ui.{}", "ui.forms.{}", "audit_form data_choice data_status form sweep_form"),
    ("ui.{}", "ui.views.{}", "audit_view batch_size comparing examples gallery lessons picker"),
    ("ui.{}", "ui.views.{}", "paper_charts replay results resuming run_list sweeps training"),
]
MOVED = {
    f"irm_core.{old.format(name)}": f"irm_core.{new.format(name)}"
    for old, new, names in _TABLE
    for name in names.split()
}


class _Importer(Loader):
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return None if ":" in MOVED.get(name, ":") else ModuleSpec(name, self)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


sys.meta_path.append(_Importer())


def exists(package: str, name: str) -> bool:
    """Whether the package has a module of this name, or once had a module or name that moved."""
    path = f"{package}.{name}"
    return name.isidentifier() and (path in MOVED or find_spec(path) is not None)


def attribute(package: str, name: str) -> Any:
    if not exists(package, name):
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    module, _, own = MOVED.get(f"{package}.{name}", f"{package}.{name}").partition(":")
    return getattr(import_module(module), own) if own else import_module(module)


def serve(package: str) -> None:
    """For a package that has old paths to call, so that they also work as its attributes."""
    vars(sys.modules[package])["__getattr__"] = partial(attribute, package)
