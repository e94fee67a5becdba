"""irm-lab runs and irm-lab methods."""

import atexit
import gc
from typing import Annotated, Any

import typer

from irm_core import methods
from irm_core.cli import flags, options, output
from irm_core.common import InputError
from irm_core.common.settings import Range, Search, declared_by
from irm_core.config import FIELDS, RunConfig, parsing, plugins
from irm_core.config.run_config import PENALTY_FIELDS
from irm_core.experiments import ranges, tuning
from irm_core.exports.numbers import runs_csv
from irm_core.exports.run_tables import run_list
from irm_core.methods import recipes
from irm_core.methods.baselines import BASELINES
from irm_core.methods.needs import in_words
from irm_core.runs import Store


def runs(
    as_json: flags.Json = False,
    as_csv: Annotated[bool, flags.switch("--csv", "Print CSV.")] = False,
    test_betas: options.TestBetas = options.DEFAULT_TEST_BETAS,
) -> None:
    """List your stored runs, newest first."""
    if as_json and as_csv:
        raise InputError("Give --json or --csv, not both.")
    grid, store = parsing.grid(test_betas), Store()
    stored = store.runs()
    atexit.register(gc.freeze)  # or Python frees thousands of runs one by one as it ends
    for name, reason in store.damaged.items():
        output.note(f"Skipped {store.folder / name}: {reason}.")
    if as_json:
        output.print_json_list(run.to_json(grid) for run in stored)
    elif as_csv:
        print(runs_csv(stored, grid), end="")
    elif stored:
        output.print_summary(run_list(stored, grid, narrow=True))
    else:
        print(f"No runs in {store.folder} yet. Try: irm-lab train")


def list_methods(
    name: Annotated[str | None, typer.Argument(help="A method or a recipe.")] = None,
    plugin: flags.Plugins = None,
) -> None:
    """List the methods and recipes, or the settings that apply to one."""
    plugins.load_once(plugin or [])
    if name is None:
        rows = [
            [m.name, "yes" if m.in_paper else "no", in_words(m.needs), m.summary]
            for m in methods.available().values()
        ]
        output.print_table(["Method", "In the paper", "Needs", ""], rows)
        print()
        output.print_table(["Baseline", ""], [[b.name, b.summary] for b in BASELINES.values()])
        print()
        output.print_table(["Recipe", ""], [[r.name, r.summary] for r in recipes.RECIPES.values()])
        return

    if name in BASELINES and methods.is_baseline(name):
        print(f"{BASELINES[name].title}: {BASELINES[name].summary} It has no settings.")
        return
    rows = []
    owner: type[methods.Method | recipes.Recipe]
    if name in recipes.RECIPES:
        owner, config = recipes.get(name), RunConfig(recipe=name).resolve()
    else:
        owner, config = methods.get(name), RunConfig(method=name).resolve()
        for field in ("batch_size", "epochs", "lr", "l2", *PENALTY_FIELDS, "estimator"):
            if (value := getattr(config, field)) is not None:
                own = FIELDS[field]
                rows.append(_setting_row(own.flag, value, owner.search.get(field), own.help))
    for key, setting in declared_by(owner).items():
        value = config.settings.get(key, setting.default)
        rows.append(_setting_row(f"--set {key}=", value, setting.search, setting.help))
    print(f"{owner.title}: {owner.summary}")
    if issubclass(owner, methods.Method):
        print(f"Needs: {in_words(owner.needs)}. Tuning goal: {tuning.usual_goal(config)}.")
    print()
    output.print_table(["Option", "Quick preset", "Tuned over", ""], rows)
    if issubclass(owner, methods.Method) and owner.search and ranges.are_ours(owner):
        print(
            "\nThese ranges are for Colored-MNIST. With other data or another network, those of "
            f"{', '.join(owner.search)} are centred on the defaults there."
        )


def _setting_row(option: str, value: Any, search: Search | None, text: str) -> list[str]:
    if isinstance(search, Range):
        searched = f"{search.low:g} to {search.high:g}"
    else:
        searched = ", ".join(map(str, search or ()))
    return [option, str(value).lower(), searched, text]
