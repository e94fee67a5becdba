"""Importing torch takes seconds, and only training may wait for it."""

import pkgutil
import subprocess
import sys

import pytest

from irm_core import RunConfig, figures, train


def modules_after(code):
    script = f"{code}\nimport sys; print(' '.join(sys.modules))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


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
        f"import irm_core.sweep.jobs, {', '.join(names)}\n"
        "from irm_core import RunConfig, Store, methods\n"
        "[RunConfig(method=name).resolve() for name in methods.available()]\n"
        "[run.history() for run in Store.of_shipped_runs().runs()]"
    )
    assert not modules_after(code) & {"torch", "streamlit"}
