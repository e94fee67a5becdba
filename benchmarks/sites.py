"""Does a comparison over sites recommend the right model, and `explain` blame the right column?"""

import json
import subprocess
import time
from collections.abc import Iterator
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from benchmarks.hospitals import BETAS, hospitals
from benchmarks.measuring import IRM_LAB, Figure, empty_cache
from irm_core import compare, explain
from irm_core.common.paths import data_folder
from irm_core.experiments.site_comparison import SiteComparison

ROLES = {"label": "disease", "environment": "hospital"}
WITH_CUE, WITHOUT_CUE, TABLES = 5, 20, range(2000, 2040)


def heart() -> Iterator[Figure]:
    """It needs the UCI Heart Disease data of four hospitals, as heart.csv in the data folder."""
    command = [*IRM_LAB, "compare", "--dataset", "table", "--data", f"{data_folder()}/heart.csv"]
    command += ["--label", "disease", "--environment", "hospital", "--leave-one-out", "--json"]
    with empty_cache():
        for call, most in (("first", 180), ("second", None)):
            started = time.perf_counter()
            done = subprocess.run(command, capture_output=True, check=True, encoding="utf-8")
            yield Figure(f"Heart, the {call} call", time.perf_counter() - started, "s", None, most)
        yield Figure("Heart, runs in the second call", done.stderr.count("seed"), "", None, 0)
    for record in json.loads(done.stdout):
        name = record["method"] + ", recommended" * record["recommended"]
        yield Figure(f"Heart, {name}", 100 * record["held_out_acc"], "%")


def _compared(table: pd.DataFrame, seeds: int) -> SiteComparison:
    with TemporaryDirectory() as folder:
        table.to_csv(path := f"{folder}/table.csv", index=False)
        fields: dict[str, Any] = {"dataset": "table", "data": path, **ROLES}
        result = compare(leave_one_out=True, seeds=range(seeds), **fields)
        assert isinstance(result, SiteComparison) and result.model
        table.attrs["unstable"] = [*explain(result.model).query("unstable").column]
    return result


def recommendations() -> Iterator[Figure]:
    """All eight methods, with two seeds."""
    with empty_cache():
        worst, named = [], []
        for table in map(hospitals, range(1, 1 + WITH_CUE)):
            result = _compared(table, 2)
            own = {record["method"]: record["worst_held_out_acc"] for record in result.to_json()}
            worst.append((own[result.recommended], own["logistic"]))
            named.append(table.attrs["unstable"] == ["ward"])
        chosen, logistic = 100 * np.array(worst).T
        yield Figure("A cue reverses: the choice's worst site, least", chosen.min(), "%", 65)
        yield Figure("A cue reverses: logistic's worst site, most", logistic.max(), "%", None, 50)
        yield Figure("A cue reverses: it alone is named", 100 * fmean(named), "%", 100)
        steady = dict.fromkeys(BETAS, 0.3)
        kept = [
            _compared(hospitals(100 + seed, 300, steady), 2).recommended == "logistic"
            for seed in range(WITHOUT_CUE)
        ]
        yield Figure("No cue changes: the first method stays", 100 * fmean(kept), "%", 90)


def made_up(seed: int, rows: int, kind: str, interacts: bool = False) -> pd.DataFrame:
    """Three sites and ten columns. Their "values" or "base rate" shift, or they have a "cue"."""
    source, site = np.random.default_rng(seed), np.repeat(np.arange(3), rows)
    values = source.normal(size=(len(site), 10))
    if kind == "values":
        values = values * source.uniform(0.6, 1.6, (3, 10))[site]
        values += source.normal(0, 0.7, (3, 10))[site]
    risk = values[:, :4] @ [1.0, -0.8, 0.6, 0.4] + 1.5 * interacts * values[:, 0] * values[:, 4]
    risk += (kind == "base rate") * np.array([-1.2, 0, 1])[site]
    ill = source.logistic(size=len(site)) < risk
    if kind == "cue":
        values[:, 9] = ill != (source.random(len(site)) < np.array([0.1, 0.2, 0.3])[site])
    return pd.DataFrame(values).add_prefix("x").assign(hospital=site, disease=ill)


def flagged(table: pd.DataFrame) -> list[str]:
    """The test reads the table alone, so any model serves."""
    model = DummyClassifier().fit(table.filter(like="x"), table.disease)
    return [*explain(model, table, **ROLES).query("unstable").column]


def unstable_columns() -> Iterator[Figure]:
    for kind in ("values", "base rate"):
        for interacts in (False, True):
            for rows in (300, 2_000):
                tables = (made_up(seed, rows, kind, interacts) for seed in TABLES)
                name = f"Shifted {kind}{', interaction' * interacts}, {rows:,} rows: flagged"
                yield Figure(name, 100 * fmean(map(bool, map(flagged, tables))), "%", None, 10)
    for rows, least in ((300, None), (2_000, 90)):
        found = [flagged(made_up(seed, rows, "cue")) for seed in TABLES]
        name = f"A cue at β = 0.1, 0.2, 0.3, {rows:,} rows"
        yield Figure(f"{name}: found", 100 * fmean("x9" in own for own in found), "%", least)
        yield Figure(f"{name}: another", 100 * fmean(bool({*own} - {"x9"}) for own in found), "%")
