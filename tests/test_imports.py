"""What may import what. Importing torch takes seconds, and only training may wait for it."""

import ast
import pkgutil
import subprocess
import sys

import pytest

from irm_core import RunConfig, figures, train
from tests.commands import ROOT

PACKAGE = ROOT / "irm_core"

# Data flows down this list, so a module never imports from a later line.
LAYERS = [
    {
        "config",
        "presets",
        "evaluation",
        "datasets",
        "methods",
        "recipes",
        "plan",
        "run",
        "progress",
    },
    {"training"},
    {"summary_file", "store", "runner", "tuning"},
    {"sweep", "jobs", "journal"},
    {"paper"},
    {"figures"},
    {"ui", "cli"},
]


def modules_after(code):
    script = f"{code}\nimport sys; print(' '.join(sys.modules))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def imports_of(path, nodes):
    for node in nodes(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    "command", ["--help", "train --help", "methods bloc-irm", "runs", "sweep --seeds 0-3 --dry-run"]
)
def test_commands_that_do_not_train_import_nothing_slow(command):
    train(RunConfig(hidden=2, steps=1))
    code = f"from irm_core.cli import app; app({command.split()}, standalone_mode=False)"
    assert not modules_after(code) & {"torch", "numpy", "pandas", "plotly", "streamlit", "optuna"}


def test_configs_the_store_the_queue_and_figures_work_without_torch():
    names = [module.name for module in pkgutil.iter_modules(figures.__path__, "irm_core.figures.")]
    code = (
        f"import irm_core.jobs, {', '.join(names)}\n"
        "from irm_core import RunConfig, Store, methods\n"
        "[RunConfig(method=name).resolve() for name in methods.available()]\n"
        "[run.history() for run in Store.of_shipped_runs().runs()]"
    )
    assert not modules_after(code) & {"torch", "streamlit"}


def test_only_the_ui_imports_streamlit():
    importers = {
        path.relative_to(PACKAGE).parts[0]
        for path in PACKAGE.rglob("*.py")
        if any(name.startswith("streamlit") for name in imports_of(path, ast.walk))
    }
    assert importers == {"ui"}


def test_imports_follow_the_flow_of_data():
    level = {name: index for index, layer in enumerate(LAYERS) for name in layer}
    backwards = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path in PACKAGE.rglob("*.py")
        if (own := path.relative_to(PACKAGE).parts[0].removesuffix(".py")) in level
        for name in imports_of(path, lambda tree: tree.body)
        if name.startswith("irm_core.") and level.get(name.split(".")[1], -1) > level[own]
    ]
    assert backwards == []
