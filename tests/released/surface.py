"""What the manual shows, and so what programs may rely on, as plain JSON.

To pin a release, run `python -m tests.released.surface > tests/released/COMMIT.json` on it.
"""

import csv
import dataclasses
import inspect
import json
import os
import tempfile
from pathlib import Path
from pkgutil import resolve_name

import typer

from irm_core import RunConfig, methods
from irm_core.cli import application
from irm_core.runs.run import run_id
from irm_core.ui.shell import PAGES
from tests.commands import TINY, irm_lab
from tests.pages import open_page

FUNCTIONS = {
    "irm_core": "audit compare doctor from_arrays load_plugin register register_network stress "
    "train",
    "irm_core.auditing": "audit_each predictions",
    "irm_core.datasets.decoding": "read_image",
    "irm_core.penalties": "coral fishr irmv0 irmv1 vrex",
    "irm_core.tables": "read_table",
}
# A program is handed these and never imports them, so their classes may move.
HANDED = {
    "a run": "irm_core:Run",
    "a checkpoint": "irm_core.scores.checkpoint:Checkpoint",
    "a score of two shortcuts": "irm_core.scores.shortcuts:TwoShortcutScore",
    "an audit": "irm_core:Audit",
    "a comparison": "irm_core:Comparison",
    "a comparison's entry": "irm_core.experiments.comparison:Entry",
    "a step's environment": "irm_core.methods.outputs:Outputs",
    "a training environment": "irm_core.datasets.environments:Environment",
    "an earlier phase": "irm_core.methods:EarlierPhase",
    "validation data": "irm_core.datasets.validation:Validation",
    "a table": "irm_core.tables:Table",
    "a table's column": "irm_core.tables:Column",
    "a column's categories": "irm_core.tables:Categories",
}
FIGURES = (
    "avg_acc acc_gap signed_gap worst_acc worst_group_acc balanced_acc held_out_acc flip_rate "
    "cells shortcuts verdict strength certain curve intervals"
)
MEMBERS = {
    "irm_core:InputError": "",
    "irm_core:Method": "name title summary source defaults search scales_with_betas needs "
    "penalised squares_batch_mean min_environments penalty objective commit noise set_up "
    "parameter_groups parts model turn should_stop for_environments example_weights "
    "after_training validation_score picks_checkpoint validation_data",
    "irm_core:Range": "__init__",
    "irm_core:RunConfig": "__init__ resolve",
    "irm_core:Setting": "__init__",
    "irm_core:Store": "__init__ runs rename delete",
    "irm_core.methods:Step": "environments head index mean noise risks warming_up",
    "a run": f"{FIGURES} id name config status score history load_model predict",
    "a checkpoint": "step score risks penalty",
    "a score of two shortcuts": "accuracy_at",
    "an audit": f"{FIGURES} accuracy weighted_acc pairing notes cautions scan",
    "a comparison": "entries to_csv to_json to_latex to_markdown",
    "a comparison's entry": "runs",
    "a step's environment": "features logits labels indices losses risk residuals "
    "scale_gradients head_gradient through",
    "a training environment": "labels inputs attributes",
    "an earlier phase": "with_method",
    "validation data": "like_training with_attributes",
    "a table": "column",
    "a table's column": "texts categories",
    "a column's categories": "names codes",
} | {f"{module}:{name}": "()" for module, names in FUNCTIONS.items() for name in names.split()}
CONFIGS = [
    *({"method": name} for name in methods.ORIGINAL),
    *({"method": "irmv1", "preset": "full-batch", "recipe": r} for r in ("lsgd", "lalr", "sam")),
    {"preset": "paper", "seed": 3},
    {"dataset": "colored-fmnist", "method": "rex", "label_noise": 0.1},
    {"train_betas": [0.1, 0.15]},
    {"method": "fishr", "train_betas": [0.05, 0.2, 0.3], "estimator": "unbiased"},
    {"method": "irm-game", "settings": {"features": "learned"}, "batch_size": "full", "steps": 9},
    {"method": "erm", "network": "convnet", "selection": "oracle", "precision": "bfloat16"},
    *({"method": name} for name in ("xrm", "jtt", "dfr", "reweight", "eqrm", "coral")),
    {"dataset": "marked-mnist", "method": "bloc-irm", "second_betas": [0.1, 0.2]},
    {"dataset": "two-cues", "method": "rex", "selection": "worst-group"},
]


def named(path):
    return resolve_name(HANDED.get(path, path))


def shown_members(path):
    found = members(named(path))
    return {name: found[name] for name in MEMBERS[path].split()}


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
        for name, command in typer.main.get_command(application()).commands.items()
    }


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    below = (key_paths(item, f"{prefix}{key}.") for key, item in value.items())
    return {prefix + key for key in value}.union(*below)


def output_keys(folder):
    """For each command line, the keys of its JSON or the columns of its CSV."""
    table = folder / "predictions.csv"
    rows = "".join(f"{y},{p},{a},{a}\n" for y in (0, 1) for p in (0, 1) for a in (0, 1))
    table.write_text("label,prediction,attribute,site\n" + rows, encoding="utf-8")
    marked = [*TINY, "--dataset", "marked-mnist"]
    comparing = ["compare", *TINY, "--methods", "erm,rex", "--seeds", "0-1", "--trials", 0]
    commands = {
        "train": ["train", *TINY],
        "train marked-mnist": ["train", *marked],
        "runs": ["runs"],
        "runs --csv": ["runs", "--csv"],
        "sweep": ["sweep", *TINY],
        "sweep --dry-run": ["sweep", "--dry-run"],
        "tune": ["tune", *TINY, "--method", "erm", "--trials", 1, "--repeats", 1],
        "compare": comparing,
        "compare --csv": [*comparing, "--csv"],
        "compare --dry-run": [*comparing, "--dry-run"],
        "reproduce": ["reproduce", "one-test"],
        "stress": ["stress", run_id(RunConfig(hidden=8, steps=10))],
        "audit": ["audit", table],
        "audit --environment": ["audit", table, "--environment", "site"],
        "audit --second-attribute": ["audit", table, "--second-attribute", "site"],
        "audit --scan": ["audit", table, "--scan"],
        "data": ["data"],
        "doctor": ["doctor"],
    }
    return {name: sorted(_keys(words)) for name, words in commands.items()}


def _keys(words):
    if "--csv" in words:
        return next(csv.reader(irm_lab(*words).out.splitlines()))
    return key_paths(irm_lab(*words, "--json").json)


def url_parameters(page):
    """Those of the controls that a fresh visitor sees."""
    keys = open_page(page).session_state.keys()
    return sorted(key.removeprefix("url:") for key in keys if key.startswith("url:"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["IRM_LAB_CACHE"] = cache
        surface = {
            "names": {path: shown_members(path) for path in MEMBERS},
            "flags": flags(),
            "pages": {page.name: url_parameters(page.name) for page in PAGES},
            "json": output_keys(Path(cache)),
            "ids": {run_id(RunConfig(**fields)): fields for fields in CONFIGS},
        }
    print(json.dumps(surface, indent=1))
