"""Stores that earlier versions wrote must open, whole. Add to tests/stores; never rewrite it."""

import shutil

import pytest
import torch

from tests.commands import ROOT, irm_lab
from tests.pages import open_page, words


@pytest.fixture
def runs(store):
    shutil.copytree(ROOT / "tests" / "stores" / "format-1", store.folder)
    found = {run.config.method: run for run in store.runs()}
    assert store.damaged == {}
    return found


def test_a_curve_keeps_its_figures_name_history_and_model(runs):
    run = runs["bloc-irm"]
    assert (run.id, run.name, run.config.hidden) == ("ab3ed109938850b2", "première course", 2)
    assert (run.avg_acc, run.signed_gap) == pytest.approx((0.500575, 0.16497))
    assert run.history()[-1].risks == pytest.approx((0.681353, 0.686039), abs=1e-6)
    assert run.load_model()(torch.ones(1, 2, 14, 14)).item() == pytest.approx(-0.2106, abs=1e-4)


def test_a_run_on_domains_opens_without_its_images(runs):
    run = runs["erm"]
    assert list(run.curve()["held_out"]) == [False, False, True]
    assert run.load_model()(torch.ones(1, 3, 8, 8)).shape == (1, 1)


def test_every_run_is_listed_and_has_a_page(runs):
    assert sorted(run["status"] for run in irm_lab("runs", "--json").json) == [
        "diverged",
        "finished",
        "finished",
    ]
    for run in runs.values():
        assert "**Next:**" in words(open_page("run", id=run.id)) or run.status == "diverged"
