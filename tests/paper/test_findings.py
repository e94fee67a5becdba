"""How runs become findings, and which runs may not."""

import dataclasses

import pytest

from irm_core.paper import claims, designs, failures, findings, records, tables
from tests.records import record

SHIPPED = [test for claim in claims.CLAIMS.values() for test in claim.tests(records.all_shipped())]


def seeds(accuracies, **fields):
    return [record(a, a, seed=seed, **fields) for seed, a in enumerate(accuracies)]


def compared(**parts):
    results = {(side, name): runs for name in parts for side, runs in enumerate(parts[name])}
    pairs = {name: ((0, name), (1, name)) for name in parts}
    return findings.compare({"here": results}, "here", "Ours beats theirs", pairs)


def only(name, results):
    return {other: results if other == name else {} for other in designs.NAMES}


@pytest.mark.parametrize("test", findings.made(SHIPPED), ids=lambda test: test.question)
def test_no_finding_rests_on_a_collapsed_run_and_each_follows_from_its_figures(test):
    assert test.first.runs and len(test.first.runs) == len(test.second.runs)
    for run in (*test.first.runs, *test.second.runs):
        assert run.verdict not in ("collapsed", "diverged")
        assert run.avg_acc > 0.55 or run.signed_gap > 0.5  # it has learned the shape or the colour
        assert run.config.method != "irm-game" or run.acc_gap < 0.3
        assert run.config.penalty_weight != 1
    assert 100 * test.difference.mean == pytest.approx(test.first.mean() - test.second.mean())


def test_the_runs_on_pacs_are_left_out_by_name():
    on_pacs = [test for test in SHIPPED if "PACS" in test.question]
    assert [row[-2] for row in findings.table(on_pacs).rows] == ["left out"] * 2
    assert all("(weight 1)" in row[-1] for row in findings.table(on_pacs).rows)


@pytest.mark.parametrize(
    ("ours", "finding"),
    [
        ([0.62, 0.721, 0.82], "holds"),
        ([0.58, 0.681, 0.78], "does not hold"),
        ([0.65, 0.68, 0.81], "cannot be told apart"),
        ([0.99], "not run"),
        ([0.62, 0.721, 0.51], "left out"),
    ],
)
def test_a_finding_is_paired_by_seed(ours, finding):
    test = compared(one=(seeds(ours), seeds([0.6, 0.7, 0.8])))
    assert test.finding == finding


def test_a_claim_holds_as_far_as_the_comparisons_that_decide_it_do():
    wins, ties = (
        compared(one=(seeds(ours), seeds([0.6, 0.7, 0.8])))
        for ours in ([0.62, 0.721, 0.82], [0.65, 0.68, 0.81])
    )
    outcomes = [findings.outcome(tests) for tests in ([wins], [wins, ties], [ties])]
    assert outcomes == ["Holds", "Holds in part", "Does not hold"]


def test_one_failed_seed_takes_its_method_out_of_both_sides_by_name():
    test = compared(
        Sound=(seeds([0.66, 0.68]), seeds([0.67, 0.66])),
        Broken=(seeds([0.7, 0.7]), seeds([0.6, 0.5])),
        Absent=(seeds([0.7, 0.7]),),
    )
    (row,) = findings.table([test]).rows
    assert row[1:3] == ["67.0 / 0.0", "66.5 / 0.0"]
    assert row[-2:] == ["cannot be told apart", "Broken (at chance), Absent (not run)"]


def test_each_way_of_failing_to_train_is_named():
    game = record(method="irm-game")
    assert failures.cause(game) is None
    assert failures.cause(dataclasses.replace(game, epochs=game.config.epochs)) == "no swing"
    assert failures.cause(record(1.0, 0.0)) is None
    assert failures.cause(record(0.58, 0.5)) == failures.cause(record(0.5, 0.5)) == "at chance"
    assert failures.cause(record(penalty_weight=1)) == "weight 1"
    assert failures.cause(record(status="diverged")) == "diverged"


def test_a_table_marks_a_method_that_failed_but_not_one_that_follows_the_shortcut():
    results = {
        ("quick", "erm"): [record(1.0, 0.0, method="erm", seed=seed) for seed in range(2)],
        ("quick", "rex"): seeds([0.5, 0.5], method="rex"),
    }
    (summary,) = tables.summaries("figure2", results)
    averages = {row[0]: row[3] for row in summary.rows if row[1] == "quick"}
    assert (averages["ERM"], averages["REx"]) == ("50.0 ± 0.0", "50.0 ± 0.0‡")
    assert "‡ At least one run failed to train (at chance)" in summary.note


def test_the_best_rival_is_one_that_trained():
    rivals = {"bloc-irm": [0.66, 0.67], "rex": [0.9, 0.5], "fishr": [0.65, 0.65]}
    results = {("quick", name): seeds(values, method=name) for name, values in rivals.items()}
    _, test, *_ = claims.CLAIMS["bloc-irm"].tests(only("figure2", results))
    assert "(Fishr)" in test.question
    assert test.left_out == {"REx": ["at chance"]}


def test_models_chosen_at_one_test_are_compared_with_those_chosen_over_the_range():
    curves = {designs.AT_ONE_TEST: (0.5, 0.8), designs.OVER_RANGE: (0.7, 0.69)}
    results = {
        (rule, method): [record(*curve, seed=seed) for seed in range(3)]
        for rule, curve in curves.items()
        for method in designs.ONE_TEST_METHODS
    }
    claim = claims.CLAIMS["one-test"]
    at_one_test, gap = tests = list(claim.tests(only("one-test", results)))
    assert at_one_test.difference.mean == pytest.approx(0.77 - 0.691)
    assert gap.difference.mean == pytest.approx(0.9 * (0.3 - 0.01))
    assert findings.tally(tests) == "Of 2 comparisons, the claim holds in 2."
    assert "scores 77.0% there, and has a gap of 27.0 points" in claim.answer(tests)
