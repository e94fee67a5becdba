"""irm-lab sweep."""

from collections.abc import Mapping
from typing import Annotated, Any

from irm_core.cli import flags, many_runs, options, output
from irm_core.cli.backend_options import with_backend_options
from irm_core.common import InputError
from irm_core.config import BETA_FIELDS, parsing
from irm_core.execution.backend import Backend
from irm_core.experiments.grid import HOLDS, LENGTHS, every_domain, plan_held_out, plan_sweep
from irm_core.exports import run_tables
from irm_core.results.groups import group_by_seed


def _list_of(what: str) -> Any:
    return flags.value("A,B,...", f"Several {what}.")


@options.with_run_options
@with_backend_options
def sweep(
    fields: dict[str, Any],
    *,
    methods: Annotated[str | None, _list_of("methods")] = None,
    batch_sizes: Annotated[str | None, _list_of("batch sizes")] = None,
    seeds: Annotated[str | None, _list_of("seeds, or a range such as 0-4")] = None,
    recipes: Annotated[str | None, _list_of("recipes")] = None,
    penalty_weights: Annotated[str | None, _list_of("penalty weights")] = None,
    estimators: Annotated[str | None, _list_of("estimators")] = None,
    train_beta_sets: Annotated[
        str | None, flags.value("B,B/B,B/...", "Several sets of training β, with their defaults.")
    ] = None,
    second_beta_sets: Annotated[
        str | None, flags.value("B,B/B,B/...", "The same for a second shortcut.")
    ] = None,
    vary: Annotated[
        list[str] | None, flags.value("NAME=A,B,...", "Several values of any other setting.")
    ] = None,
    leave_one_out: Annotated[
        bool, flags.switch("--leave-one-out", "Hold out each domain in turn.")
    ] = False,
    hold: Annotated[
        str | None,
        flags.value("|".join(HOLDS), "What stays equal across batch sizes; adapted fits each."),
    ] = None,
    dry_run: many_runs.DryRun = False,
    backend: Backend,
    test_betas: options.TestBetas = options.DEFAULT_TEST_BETAS,
    as_json: flags.Json = False,
) -> None:
    """Train a grid of runs. Stored runs are skipped, so a stopped sweep resumes."""
    grid = parsing.grid(test_betas)
    lists = {
        "method": methods,
        "recipe": recipes,
        "batch_size": batch_sizes,
        "penalty_weight": penalty_weights,
        "estimator": estimators,
    }
    named = [f"{name}={text}" for name, text in lists.items() if text is not None]
    named += [*(vary or []), *([f"seed={seeds}"] if seeds else [])]
    axes = _axes(fields, parsing.assignments(named))
    given = zip(BETA_FIELDS, (train_beta_sets, second_beta_sets), strict=True)
    sets = {name: parsing.beta_sets(text) for name, text in given if text is not None}
    if twice := sorted(sets.keys() & {*fields, *axes}):
        raise InputError(f"{twice[0]} is given both by a list of sets and by another option.")
    if "train_betas" in axes:
        output.note(
            "The penalty stays as at the usual β. With --train-beta-sets its defaults follow."
        )
    axes = sets | axes
    if leave_one_out and "held_out" in {*fields, *axes}:
        raise InputError("--leave-one-out holds out every domain in turn, so do not name one.")
    domains = every_domain(fields) if leave_one_out else axes.pop("held_out", [])
    if domains:
        plan = plan_held_out(fields, domains, axes, hold)
    else:
        plan = plan_sweep(fields, axes, hold, defaults_follow=sets)
    if typed := next((n for n in LENGTHS if n in fields and hold in LENGTHS and hold != n), None):
        output.note(f"--hold {hold} turns --{typed} into the {hold} that it comes to.")
    runs = many_runs.carry_out(plan, backend, dry_run, as_json)
    if as_json:
        output.print_json([run.to_json(grid) for run in runs])
    else:
        if groups := group_by_seed(run for run in runs if run.verdict):
            output.print_summary(run_tables.results(groups, grid, with_length=True))
        if domains:
            output.print_summary(run_tables.held_out(runs, domains))
    for message in dict.fromkeys(run.message for run in runs if run.score and run.message):
        output.note(message)
    many_runs.exit_if_any_failed(runs)


def _axes(fields: Mapping[str, Any], lists: Mapping[str, list[str]]) -> dict[str, list[Any]]:
    axes: dict[str, list[Any]] = {}
    for name, texts in lists.items():
        text = ", ".join(texts)
        if name in fields or name in fields["settings"]:
            raise InputError(f"{name} is given both as one value and as the list {text}.")
        if name in BETA_FIELDS and _are_sets(text):
            axes[name] = list(parsing.beta_sets("/".join(texts)))
            continue
        read = (options.read_field(name, item) for item in parsing.items(parsing.ungrouped(text)))
        axes[name] = parsing.seeds(text) if name == "seed" else list(read)
    return axes


def _are_sets(text: str) -> bool:
    """Commas part the values of --vary, but in "0.1,0.2;0.1,0.4" they are plainly inside sets."""
    return "/" in text or len({item.count(";") for item in parsing.items(text)}) > 1
