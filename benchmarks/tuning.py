"""Whether a short search does harm on real tables, and how often luck alone wins one."""

import random
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from benchmarks.measuring import Figure
from benchmarks.own_data import each_held_out
from irm_core import RunConfig, train
from irm_core.common.paths import data_folder
from irm_core.experiments.trials import Attempt, Outcome
from irm_core.experiments.tuning import Study, tune

TRIALS, SEEDS = 6, 3

# What happened after the screening, and names. The dates leak too: of those screened in the last
# months, the file keeps only the people who reoffended.
COMPAS_LEAKS = (
    *("is_recid", "is_violent_recid", "in_custody", "out_custody", "start", "end", "event"),
    *("r_charge_degree", "r_charge_desc", "r_offense_date", "r_days_from_arrest"),
    *("r_jail_in", "r_jail_out", "vr_charge_degree", "vr_charge_desc", "vr_offense_date"),
    *("compas_screening_date", "screening_date", "v_screening_date", "dob", "first"),
    *("c_jail_in", "c_jail_out", "c_offense_date", "c_arrest_date"),
)
TABLES: dict[str, dict[str, Any]] = {
    "heart.csv": {"label": "disease", "environment": "hospital"},
    # From github.com/propublica/compas-analysis.
    "compas-scores-two-years.csv": {
        "label": "two_year_recid",
        "environment": "age_cat",
        "drop": COMPAS_LEAKS,
    },
    # UCI Adult with a header, from github.com/vrizawahyu22/adult-dataset.
    "adult.data": {"label": "Salary", "environment": "race"},
}


def no_harm() -> Iterator[Figure]:
    """It skips the tables that are not in the data folder."""
    yield from _by_luck()
    for file, fields in TABLES.items():
        if not (data_folder() / file).is_file():
            print(f"{file} is not in {data_folder()}, so it is skipped.")
            continue
        tasks = each_held_out(file, **fields).values()
        for method in ("erm", "irmv1"):
            configs = [task.with_values(method=method) for task in tasks]
            chosen = [tune(c, trials=TRIALS, seeds=SEEDS).applied_to(c) for c in configs]
            before, after = _held_out(configs), _held_out(chosen)
            replaced = sum(ours != usual for ours, usual in zip(chosen, configs, strict=True))
            yield Figure(f"{file}, {method}: defaults", before, "%")
            yield Figure(f"{file}, {method}: tuned", after, "%", at_least=before - 1.5)
            yield Figure(f"{file}, {method}: defaults replaced", replaced, f"of {len(configs)}")


def _held_out(configs: list[RunConfig]) -> float:
    runs = (train(config.with_values(seed=seed)) for config in configs for seed in range(SEEDS))
    return 100 * fmean(run.held_out_acc or 0.0 for run in runs)


def _by_luck() -> Iterator[Figure]:
    """All trials are equally good. Only their seeds vary, so no rows widen the margin."""
    source, study = random.Random(0), Study(RunConfig(method="erm"), 1, SEEDS)

    def outcome() -> Outcome:
        attempts = [Attempt(source.gauss(0.6, 0.02), 0.6, 0.0, 0.6, "") for _ in range(SEEDS)]
        return Outcome({}, {}, fmean(attempt.score for attempt in attempts), tuple(attempts))

    for trials in (TRIALS, 30):
        searches = (study.best([outcome() for _ in range(trials)]) for _ in range(1000))
        share = fmean(not best.kept_defaults for best in searches)
        yield Figure(f"{trials} equally good trials: defaults replaced", 100 * share, "%")
