"""What programs may rely on, as plain JSON.

To pin a release, run `python -m tests.released.surface > tests/released/COMMIT.json` on it.
"""

import dataclasses
import importlib
import inspect
import json
import os
import tempfile
from pathlib import Path

import typer

from irm_core import RunConfig, methods
from irm_core.cli import app
from irm_core.runs.run import run_id
from tests.commands import TINY, irm_lab
from tests.pages import open_page

PACKAGES = ["", ".auditing", ".datasets", ".lazy", ".methods", ".models", ".sweep", ".tables"]
DOCUMENTED = [
    "irm_core.datasets.decoding:read_image",
    "irm_core.errors:IrmLabError",
    "irm_core.methods.outputs:Head",
    "irm_core.methods.outputs:Outputs",
    "irm_core.progress:Cancelled",
    "irm_core.progress:Progress",
    "irm_core.randomness:generator",
    "irm_core.run:Checkpoint",
    "irm_core.run:run_id",
    "irm_core.tuning:tune",
]
PAGES = [
    "home",
    "lessons",
    "train",
    "run",
    "invariance",
    "batch_size",
    "compare",
    "runs",
    "paper",
    "datasets",
    "audit",
]
CONFIGS = [
    *({"method": name} for name in methods.ORIGINAL),
    *({"method": "irmv1", "preset": "full-batch", "recipe": r} for r in ("lsgd", "lalr", "sam")),
    {"preset": "paper", "seed": 3},
    {"dataset": "colored-fmnist", "method": "rex", "label_noise": 0.1},
    {"train_betas": [0.1, 0.15]},
    {"method": "fishr", "train_betas": [0.05, 0.2, 0.3], "estimator": "unbiased"},
    {"method": "irm-game", "settings": {"features": "learned"}, "batch_size": "full", "steps": 9},
    {"method": "erm", "network": "convnet", "selection": "oracle", "precision": "bfloat16"},
]


def named(path):
    module, name = path.split(":")
    return getattr(importlib.import_module(module), name)


def public_names():
    """Each also by the module that defines it."""
    paths = list(DOCUMENTED)
    for module in (f"irm_core{package}" for package in PACKAGES):
        for name in importlib.import_module(module).__all__:
            paths.append(f"{module}:{name}")
            if inspect.isclass(value := named(paths[-1])) or inspect.isfunction(value):
                paths.append(f"{value.__module__}:{name}")
    return sorted(set(paths))


def arguments(function):
    """Name, kind and default. Only plain defaults are spelled out."""

    def default(value):
        plain = isinstance(value, int | float | str | tuple | None)
        return "required" if value is inspect.Parameter.empty else repr(value) if plain else "..."

    parameters = inspect.signature(function).parameters.values()
    return [f"{p.name} {p.kind.name} {default(p.default)}" for p in parameters]


def members(value):
    """A function's arguments, or a class's public members and theirs."""
    if inspect.isfunction(value):
        return {"()": arguments(value)}
    if not inspect.isclass(value):
        return {}
    ours = [base for base in value.__mro__ if base.__module__.startswith("irm_core")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    found = {name: getattr(value, name, None) for name in sorted(names)}
    return {
        name: arguments(member) if inspect.isfunction(member) or inspect.ismethod(member) else []
        for name, member in found.items()
        if name == "__init__" or not name.startswith("_")
    } | ({"__init__": arguments(value)} if dataclasses.is_dataclass(value) else {})


def flags():
    return {
        name: sorted(flag for parameter in command.params for flag in parameter.opts)
        for name, command in typer.main.get_command(app).commands.items()
    }


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    below = (key_paths(item, f"{prefix}{key}.") for key, item in value.items())
    return {prefix + key for key in value}.union(*below)


def json_keys(folder):
    table = folder / "predictions.csv"
    rows = "".join(f"{y},{p},{a},{a}\n" for y in (0, 1) for p in (0, 1) for a in (0, 1))
    table.write_text("label,prediction,attribute,site\n" + rows, encoding="utf-8")
    commands = {
        "train": ["train", *TINY],
        "runs": ["runs"],
        "sweep": ["sweep", *TINY],
        "sweep --dry-run": ["sweep", "--dry-run"],
        "tune": ["tune", *TINY, "--method", "erm", "--trials", 1, "--repeats", 1],
        "audit": ["audit", table],
        "audit --environment": ["audit", table, "--environment", "site"],
        "data": ["data"],
    }
    return {
        name: sorted(key_paths(irm_lab(*words, "--json").json)) for name, words in commands.items()
    }


def url_parameters(page):
    """Those of the controls that a fresh visitor sees."""
    keys = open_page(page).session_state.keys()
    return sorted(key.removeprefix("url:") for key in keys if key.startswith("url:"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["IRM_LAB_CACHE"] = cache
        surface = {
            "names": {path: members(named(path)) for path in public_names()},
            "flags": flags(),
            "pages": {page: url_parameters(page) for page in PAGES},
            "json": json_keys(Path(cache)),
            "ids": {run_id(RunConfig(**fields)): fields for fields in CONFIGS},
        }
    print(json.dumps(surface, indent=1))
