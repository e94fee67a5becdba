"""Whether two methods differ, over the seeds and over the test rows."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.verdicts import share_called_different
from irm_core import RunConfig, Store, train
from irm_core.results import differences
from irm_core.scores import marks
from irm_core.scores.betas import DEFAULT_GRID
from irm_core.scores.catalogue import AVERAGE, HELD_OUT
from irm_core.scores.cells import Cell
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import DomainScore
from irm_core.training.recounting import marks_of
from tests.records import group, record


def test_equal_methods_whose_errors_persist_are_seldom_called_different():
    assert max(share_called_different(150, 3, 1.0, trials=100).values()) <= 0.08


def test_the_interval_over_rows_is_the_paired_one():
    random = np.random.default_rng(0)
    ours = random.random(2_000) < 0.8
    theirs = ours ^ (random.random(2_000) < 0.05)

    def replicates(right):
        score = DomainScore.of_counts(Counts((Cell("0", "a", int(right.sum()), len(right)),)), "a")
        return [marks.replicates(score, right.astype(int).tolist())]

    found = marks.reach(replicates(ours), replicates(theirs), HELD_OUT, DEFAULT_GRID)
    assert found == pytest.approx(1.96 * np.std(1.0 * ours - theirs) / 2_000**0.5, rel=0.2)


@pytest.fixture(params=["environment", "attribute"])
def runs(request, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=400), "g": random.integers(2, size=400)})
    frame["label"] = (frame.x + random.normal(size=400) > 0).astype(int)
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    task = {"dataset": "table", "data": str(path), request.param: "g", "method": "erm"}
    return [train(RunConfig(**task, seed=seed, steps=20, hidden=8)) for seed in (0, 1)]


def test_a_run_on_a_table_keeps_its_rows_and_an_older_one_makes_them_from_its_weights(runs):
    run, path = runs[0], runs[0].folder / "rows.json"
    kept = json.loads(path.read_text("utf-8"))
    cells = run.score.counts.cells
    assert [kept["marks"].count(2 * n + 1) for n in range(len(cells))] == [c.correct for c in cells]
    assert marks_of(run) == kept

    path.write_text('{"marks": [1, 2]}', "utf-8")
    assert marks_of(run) == kept
    path.unlink()
    assert marks_of(Store().reusable(run.id)) == kept


def test_a_method_does_not_differ_from_itself_on_any_row(runs):
    assert differences.reach_over_rows(runs, runs, AVERAGE) == 0
    rowless = [replace(run, folder=None, created="") for run in runs]
    assert differences.reach_over_rows(rowless, rowless, AVERAGE) > 0.05


def flat(method, *accuracies):
    return group(*(record(a, a, method=method, seed=s) for s, a in enumerate(accuracies)))


@pytest.mark.parametrize(
    ("ours", "start"),
    [
        ((0.8, 0.81, 0.82), "REx beats ERM by 10.0 points in average accuracy (95% interval"),
        ((0.6, 0.81, 0.72), "Nothing clearly beats ERM in average accuracy: REx differs by +0.0"),
        ((0.6, 0.61, 0.62), "ERM is best in average accuracy: REx differs by -10.0 points"),
        ((0.8,), "REx is 10.0 points above ERM in average accuracy, but one seed cannot"),
        ((0.5, 0.5, 0.5), "Nothing here beats ERM: the other runs learned nothing"),
    ],
)
def test_the_headline_of_a_comparison(ours, start):
    pairing = differences.paired(flat("rex", *ours), flat("erm", 0.7, 0.71, 0.72))
    assert differences.headline("ERM", {"REx": pairing}).startswith(start)


def test_a_model_that_learned_nothing_never_reads_as_the_better_one():
    erm = group(*(record(0.9, 0.1, method="erm", seed=seed) for seed in range(3)))
    assert differences.paired(flat("rex", 0.5, 0.5, 0.5), erm).reading() == "Learned nothing"
