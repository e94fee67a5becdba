"""Sweeping and comparing the training β values."""

import pytest

from irm_core import InputError, RunConfig
from irm_core.config import parsing
from irm_core.results import slices
from irm_core.runs import run_id
from tests.commands import irm_lab
from tests.pages import charts, open_page, words
from tests.records import group, record

SETS = [(0.125, 0.175), (0.05, 0.25)]


def planned(*arguments):
    result = irm_lab("sweep", "--dry-run", "--json", *arguments)
    assert result.status == 0, result.err
    return result


@pytest.mark.parametrize("text", ["0.125,0.175/0.05,0.25", "0.125, 0.175; 0.05, 0.25;"])
def test_each_set_gives_the_run_that_train_would(text):
    ids = [run["id"] for run in planned("--train-beta-sets", text).json]
    assert ids == [run_id(RunConfig(train_betas=betas)) for betas in SETS]


@pytest.mark.parametrize(
    "text", ["0.125 0.175,0.05 0.25", "0.125;0.175,0.05;0.25", "0.125,0.175;0.05,0.25"]
)
def test_vary_changes_nothing_but_the_betas_and_says_so(text):
    result = planned("--vary", f"train_betas={text}")
    configs = [run["config"] for run in result.json]
    assert [tuple(config["train_betas"]) for config in configs] == SETS
    assert {config["penalty_weight"] for config in configs} == {
        RunConfig().resolve().penalty_weight
    }
    assert "--train-beta-sets" in result.err


def test_the_marks_betas_follow_sets_of_other_lengths():
    runs = planned("--dataset", "marked-mnist", "--train-beta-sets", "0.1,0.2/0.1,0.2,0.3").json
    assert [len(run["config"]["second_betas"]) for run in runs] == [2, 3]


@pytest.mark.parametrize("text", ["0.1,0.2,0.1,0.4", "0,1; 0,2", ";", ""])
def test_unclear_sets_are_refused(text):
    with pytest.raises(InputError):
        parsing.beta_sets(text)


def test_runs_are_laid_out_by_distance_and_defaults_that_followed_are_no_axes():
    groups = [group(record(train_betas=betas)) for betas in reversed(SETS)]
    assert slices.varied(groups) == ["train_betas"]
    axis = slices.Axis.of("train_betas", [own.config for own in groups])
    assert axis.texts == ["0.05 (0.125, 0.175)", "0.2 (0.05, 0.25)"]
    assert len(slices.slices(groups, ["train_betas"])) == 1


def test_compare_opens_the_sweep_over_distances_on_shipped_runs():
    page = open_page("compare", source="sweep", vary="train_betas", methods="irmv1,rex,bloc-irm")
    gaps = charts(page)[1]
    assert "nothing is left to train" in words(page)
    assert [line["name"] for line in gaps["data"]] == ["IRMv1", "REx", "BLOC-IRM"]
    assert all(None not in line["y"] for line in gaps["data"])


def test_train_takes_both_sets_of_betas():
    page = open_page("train", dataset="marked-mnist", train_betas="0.1, 0.2, 0.3")
    assert page.text_input(key="url:second_betas").placeholder == "0.15, 0.15, 0.15"
    assert "untuned for BLOC-IRM" in words(page) and not page.error
    page.text_input(key="url:second_betas").set_value("0.1, 0.2").run()
    assert "one β for each training environment" in words(page)
