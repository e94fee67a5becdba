"""The shipped records are current, and the findings follow from them."""

import re
from collections import defaultdict
from statistics import fmean

import pytest

from irm_core import RunConfig, datasets, methods, train
from irm_core.config import presets, readiness
from irm_core.experiments.grid import plan_sweep
from irm_core.paper import claims, designs, document, measures, records, tables
from irm_core.runs.run import identifying_values, short_hash
from tests.commands import ROOT, irm_lab
from tests.pages import charts, frames, open_page, words
from tests.records import record

REMEDY = "Run irm-lab reproduce, and then python scripts/ship_paper.py."


@pytest.mark.parametrize("name", designs.NAMES)
def test_shipped_records_are_of_todays_code_and_presets(name):
    arms = designs.arms(name)
    for place, runs in records.shipped(name).items():
        for run in runs:
            config = run.config
            assert run.revisions["method"] == methods.get(config.method).revision, REMEDY
            assert run.revisions["dataset"] == datasets.get(config.dataset).revision, REMEDY
            assert config.seed < 9000
            if name == "table2":  # without its data there is no id to compare
                tuned = presets.tuning_of(config).get("values", {})
                stored = config.to_dict()
                assert presets.merged(stored, tuned) == stored, REMEDY
        assert name == "table2" or [run.id for run in runs] == list(arms[place].configs), REMEDY


def test_one_config_has_one_result_whether_its_length_is_in_epochs_or_steps():
    results = defaultdict(set)
    for name in designs.NAMES:
        for run in records.runs_in(records.shipped(name)):
            values = identifying_values(run.config) | {"epochs": None, "steps": run.steps}
            results[short_hash(values)].add((run.avg_acc, run.signed_gap))
    assert {len(found) for found in results.values()} == {1}


def test_irm_game_reaches_its_swing_with_three_environments():
    runs = records.shipped("table3")["0.1 0.15 0.2", "irm-game"]
    assert [run.epochs < run.config.epochs for run in runs] == [True] * 5
    assert fmean(run.avg_acc for run in runs) >= 0.59
    assert fmean(run.acc_gap for run in runs) <= 0.12


@pytest.mark.parametrize(("preset", "length"), [("quick", "epochs"), ("full-batch", "steps")])
def test_each_player_of_irm_game_gets_as_many_turns_in_a_larger_game(preset, length):
    def turns(*betas, **fields):
        config = RunConfig(method="irm-game", preset=preset, train_betas=betas, **fields)
        return readiness.plan_of(config.resolve()).steps / len(betas)

    assert turns(0.1, 0.15, 0.2) == pytest.approx(turns(0.1, 0.2), rel=0.02)
    assert turns(0.1, 0.15, 0.2, 0.25) == pytest.approx(turns(0.1, 0.2), rel=0.02)
    assert turns(0.1, 0.15, 0.2, **{length: 3}) <= 16


def test_the_searches_had_equal_budgets_and_change_no_preset():
    searches = designs.searched("one-test")
    for rule, goal in ((designs.AT_ONE_TEST, "beta-0.9"), (designs.OVER_RANGE, "worst-case")):
        assert {(s["goal"], s["trials"]) for s in searches[rule].values()} == {(goal, 16)}
    assert "lower_decay" not in RunConfig(train_betas=designs.CLOSE_BETAS).resolve().settings


@pytest.mark.slow
def test_a_shipped_run_trains_again_to_the_same_figures():
    # Another processor or thread count rounds differently, and training magnifies that.
    shipped = records.shipped("figure2")["quick", "irmv1"][0]
    again = train(shipped.config, device="cpu")
    assert (again.id, again.cached) == (shipped.id, False)
    assert again.avg_acc == pytest.approx(shipped.avg_acc, abs=0.02)
    assert again.signed_gap == pytest.approx(shipped.signed_gap, abs=0.06)


def test_the_docs_page_is_that_of_the_records():
    text = (ROOT / "docs" / "paper.md").read_text(encoding="utf-8")
    assert text == document.with_results(text), REMEDY


def seeds(method, accuracies, **fields):
    return [record(a, a, method=method, seed=seed, **fields) for seed, a in enumerate(accuracies)]


def test_a_seed_that_diverged_anywhere_is_left_out_and_marked():
    results = {
        ("quick", "rex"): [*seeds("rex", [0.6, 0.7]), record(seed=2, status="diverged")],
        ("quick", "erm"): seeds("erm", [0.5, 0.5, 0.9]),
    }
    assert measures.by_seed(results, list(results)) == pytest.approx({0: 0.55, 1: 0.6})
    (summary,) = tables.summaries("figure2", results)
    assert ["REx", "quick", "65.0 ± 7.1†", "65.0 ± 7.1†", "0.0 ± 0.0†"] in summary.rows


def test_figure1_holds_epochs_or_steps():
    arms = designs.arms("figure1")
    quick = RunConfig(method="rex").resolve()
    by_epochs, by_steps = (
        next(iter(arms[hold, "unbiased", "full", "rex"].configs.values()))
        for hold in ("epochs", "steps")
    )
    assert by_epochs == quick.with_values(batch_size="full", estimator="unbiased")
    assert by_steps == by_epochs.with_values(steps=quick.epochs * (25_000 // 1024))


def test_reproduce_counts_shipped_records_unless_asked_for_fresh_ones():
    shipped = len(records.runs_in(records.shipped("table3")))
    assert irm_lab("reproduce", "table3", "--dry-run").err.startswith(f"100 runs, {shipped} done")
    fresh = irm_lab("reproduce", "table3", "--dry-run", "--fresh", "--json")
    assert fresh.err.startswith("100 runs, 0 done, about")
    assert not any(run["cached"] for run in fresh.json)
    assert "celeba" in irm_lab("reproduce", "table2", "--dry-run").err
    assert irm_lab("reproduce", "table9").status == 2


def test_reproduce_trains_what_is_missing_and_prints_the_table(monkeypatch, store):
    arm = plan_sweep({"method": "irmv1", "hidden": 16, "steps": 3}, {"seed": [0, 1]})
    monkeypatch.setattr(designs, "arms", lambda name: {("16", "irmv1"): arm})
    train(next(iter(arm.configs.values())))
    result = irm_lab("reproduce", "figure5")
    assert result.err.startswith("2 runs, 1 done")
    first, second = store.runs()
    assert f"{50 * (first.avg_acc + second.avg_acc):.1f} / " in result.out

    (first.folder / "weights.safetensors").unlink()
    assert irm_lab("reproduce", "figure5").err.startswith("2 runs, 1 done")
    assert store.reusable(first.id)


@pytest.mark.parametrize("claim", claims.CLAIMS)
def test_the_page_counts_the_findings_of_its_table_and_each_follows_from_its_interval(claim):
    page = open_page("paper", claim=claim)
    rows = frames(page)[0]
    made = rows[~rows["Finding"].isin(["left out", "not run"])]
    assert f"**Our finding:** Of {len(made)} comparison" in words(page)
    for points, finding in zip(made["Points (95% interval)"], made["Finding"], strict=True):
        low, high = map(float, re.search(r"\((\S+) to (\S+)\)", points).groups())
        assert {"holds": low >= 0, "does not hold": high <= 0}.get(finding, low <= 0 <= high)
        assert f"{finding} in {(made['Finding'] == finding).sum()}" in words(page)
    assert all(made["First"]) and all(made["Second"])


def test_the_page_leads_with_three_answers_and_a_chart_for_each():
    columns = open_page("paper").columns[:3]
    for column, claim in zip(columns, claims.CLAIMS.values(), strict=True):
        tests = list(claim.tests(records.all_shipped()))
        assert column.subheader[0].value == claim.outcome(tests)
        assert column.markdown[-1].value == claim.answer(tests)
        assert len(charts(column)) == 1
        assert not column.table
    assert columns[2].subheader[0].value == "Does not hold"


def test_each_accuracy_in_an_answer_is_a_point_of_its_chart():
    for column in open_page("paper").columns[:3]:
        (chart,) = charts(column)
        values = (value for trace in chart["data"] for value in (*trace["x"], *trace["y"]))
        drawn = {f"{value:.1f}" for value in values if not isinstance(value, str)}
        quoted = set(re.findall(r"([\d.]+)%", column.markdown[-1].value))
        assert quoted and quoted <= drawn


def test_figure2_draws_the_mean_of_the_recorded_seeds():
    claim = next(name for name, claim in claims.CLAIMS.items() if "figure2" in claim.sources)
    traces = [trace for chart in charts(open_page("paper", claim=claim)) for trace in chart["data"]]
    for method, title in (("erm", "ERM"), ("bloc-irm", "BLOC-IRM")):
        curves = [run.curve().acc for run in records.shipped("figure2")["quick", method]]
        mean = pytest.approx(list(100 * sum(curves) / len(curves)))
        assert any(trace["y"] == mean for trace in traces if trace.get("name") == title)
