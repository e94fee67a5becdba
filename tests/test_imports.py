"""Importing torch takes seconds, and only training may wait for it."""

import pkgutil
import subprocess
import sys

import pytest

from irm_core import RunConfig, figures, train, ui


def modules_after(code):
    script = f"{code}\nimport sys; print(' '.join(sys.modules))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_commands_that_do_not_train_import_nothing_slow():
    train(RunConfig(hidden=2, steps=1))
    commands = ["--help", "train --help", "methods bloc-irm", "runs", "sweep --seeds 0-3 --dry-run"]
    calls = "\n".join(
        f"application()({command.split()}, standalone_mode=False)" for command in commands
    )
    slow = {"torch", "numpy", "pandas", "plotly", "streamlit", "optuna"}
    assert not modules_after(f"from irm_core.cli import application\n{calls}") & slow


def test_configs_the_store_the_queue_and_figures_work_without_torch():
    names = [module.name for module in pkgutil.iter_modules(figures.__path__, "irm_core.figures.")]
    code = (
        f"import irm_core.execution.jobs, {', '.join(names)}\n"
        "from irm_core import RunConfig, Store, methods\n"
        "[RunConfig(method=name).resolve() for name in methods.available()]\n"
        "[run.history() for run in Store.of_shipped_runs().runs()]"
    )
    assert not modules_after(code) & {"torch", "streamlit"}


@pytest.mark.parametrize("flags", ["", "--server.port 8600", "--read-only --server.port=8600"])
def test_the_server_gets_its_flags_before_the_core_is_imported(flags):
    code = (
        "import sys; from streamlit.web import cli; from irm_core.cli import main\n"
        f"cli.main = lambda **_: None; sys.argv = ['irm-lab', 'app', *{flags.split()}]\n"
        "try: main()\n"
        "except SystemExit as end: assert not end.code\n"
        f"assert sys.argv[3:] == {flags.removeprefix('--read-only').split()}\n"
        "import runpy; runpy.run_path(sys.argv[2])"
    )
    slow = {"torch", "numpy", "pandas", "irm_core.datasets", "irm_core.methods"}
    assert not modules_after(code) & slow


def test_the_first_page_does_not_wait_for_torch_pandas_or_scipy():
    code = (
        "from irm_core.ui import preloading; preloading.SECONDS_TO_DRAW = 999\n"
        "from tests.pages import charts, open_page; assert charts(open_page('home', ()))"
    )
    assert not modules_after(code) & {"torch", "pandas", "scipy"}


def test_importing_the_pages_parts_leaves_pandas_to_preloading():
    names = [module.name for module in pkgutil.walk_packages(ui.__path__, "irm_core.ui.")]
    assert "pandas" not in modules_after(f"import {', '.join(names)}")


@pytest.mark.parametrize(
    "use",
    [
        "assert {'train', 'RunConfig'} <= set(dir(irm_core))",
        "from irm_core import *; assert callable(audit) and penalties.irmv1",
        "assert irm_core.runs.Store is irm_core.Store",
        "assert not hasattr(irm_core, 'trian') and not hasattr(irm_core, 'a.b')",
    ],
)
def test_the_packages_names_are_there_on_first_use(use):
    assert "torch" not in modules_after(f"import irm_core; {use}")
