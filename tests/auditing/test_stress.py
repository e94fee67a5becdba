"""Stress tests, against images that are shifted and sampled without the project's code."""

import dataclasses
from functools import partial

import numpy as np
import pytest
import torch
from scipy import ndimage

from irm_core import InputError, RunConfig, from_arrays, stress, train
from irm_core.auditing import stressing
from irm_core.datasets import folder
from tests.commands import irm_lab
from tests.datasets import made_up
from tests.pages import open_page, words
from tests.sampled_digits import accuracy, sampled, shipped


def noisy(deviation, grey):
    return (grey + np.random.default_rng(2).normal(0, deviation, grey.shape)).clip(0, 1)


SHIFTS = {
    "none": lambda _, grey: grey,
    "rotation": lambda degrees, grey: np.stack(
        [ndimage.rotate(g, degrees, reshape=False, order=1, mode="grid-constant") for g in grey]
    ),
    "noise": noisy,
    "blur": lambda sigma, grey: ndimage.gaussian_filter(grey, (0, sigma, sigma), mode="constant"),
    "translation": lambda by, grey: ndimage.shift(grey, (0, by, by), order=0),
}


def by_shift(table):
    return {(row.shift, row.level): row for row in table.itertuples()}


def test_rows_agree_with_environments_that_are_sampled_independently():
    run = shipped(RunConfig())
    model, table = run.load_model(), stress(run)
    rows = by_shift(table)
    assert list(table.columns) == ["shift", "level", "acc", "low", "high"]
    assert ((table.low < table.acc) & (table.acc < table.high)).all()
    assert rows["none", 0].acc == pytest.approx(run.avg_acc, abs=1e-3)
    assert (rows["none", 0].low, rows["none", 0].high) == pytest.approx(
        run.intervals()["avg_acc"], abs=1e-3
    )
    for shift, level in (
        ("none", 0),
        ("rotation", 30),
        ("noise", 0.2),
        ("blur", 1),
        ("translation", 1),
    ):
        found = accuracy(model, *sampled(0.5, change=partial(SHIFTS[shift], level)))
        assert rows[shift, level].acc == pytest.approx(found, abs=0.01), shift
    images, labels = sampled(0.5)
    for shift, brightness in ("grey", 0.5), ("unseen", 1):
        both = brightness * images.sum(dim=1, keepdim=True).expand(-1, 2, -1, -1)
        assert rows[shift, brightness].acc == pytest.approx(accuracy(model, both, labels), abs=0.01)


def test_the_shifts_are_scipys():
    from irm_core.auditing.stressing import digits

    grey = np.random.default_rng(0).random((3, 14, 14), np.float32)
    own = {"rotation": digits.rotated, "blur": digits.blurred, "translation": digits.moved}
    for shift, level in ("rotation", 30), ("blur", 1.5), ("translation", 2):
        found = own[shift](level, torch.from_numpy(grey))
        np.testing.assert_allclose(found, SHIFTS[shift](level, grey), atol=1e-3)


def test_the_mark_is_painted_after_the_shift_or_left_out():
    run = shipped(RunConfig(dataset="marked-mnist"))
    rows, model = by_shift(stress(run)), run.load_model()
    noise = accuracy(model, *sampled(0.5, 0.15, partial(noisy, 0.4)))
    assert rows["noise", 0.4].acc == pytest.approx(noise, abs=0.01)
    assert rows["unmarked", 0].acc == pytest.approx(accuracy(model, *sampled(0.5)), abs=0.01)
    assert rows["none", 0].acc == pytest.approx(run.avg_acc, abs=1e-3)


def test_the_command_keeps_its_result_and_leaves_the_run_as_it_was(monkeypatch, cache):
    run = train(RunConfig(method="irmv1", hidden=4, steps=2))
    before = {path.name: path.read_bytes() for path in run.folder.iterdir()}
    first = irm_lab("stress", run.id, "--json")
    assert first.status == 0 and "all 10,000 test images" in first.err
    assert {path.name: path.read_bytes() for path in run.folder.iterdir()} == before

    table = irm_lab("stress", run.id).out
    assert "IRMv1 %" in table and "ERM %" in table and "Rotated by 30°" in table
    with monkeypatch.context() as patch:
        patch.delattr(stressing, "_measure")
        assert stress(run.id).to_dict("records") == first.json
    for path in cache.glob("prepared/stress/*"):
        path.write_text('{"rows": [{"acc": 7}]}', encoding="utf-8")
    assert stressing.kept(run) is None


def test_it_says_why_it_cannot_run():
    random = np.random.default_rng(0)
    x, y = random.random((80, 1, 4, 4)), np.arange(80) % 2
    data = from_arrays(x, y, environment=np.arange(80) // 30)
    arrays = train(RunConfig(dataset="table", data=data, method="erm", steps=2))
    headline = shipped(RunConfig())
    for run, reason in [
        (shipped(RunConfig(seed=1)), "needs this run's weights"),
        (shipped(RunConfig(dataset="two-cues")), "has none"),
        (arrays, "plain arrays"),
        (dataclasses.replace(headline, status="diverged", score=None), "no model"),
        (dataclasses.replace(headline, revisions={"dataset": 1, "data": "other"}), "has changed"),
        ("nothing", "No stored run"),
    ]:
        with pytest.raises(InputError, match=reason):
            stress(run)
    refused = irm_lab("stress", shipped(RunConfig(seed=1)).id, "--json")
    assert (refused.status, refused.out) == (2, "")
    assert "needs this run's weights" in words(open_page("run", id=shipped(RunConfig(seed=1)).id))


@pytest.fixture
def small_photographs(monkeypatch):
    monkeypatch.setattr(folder._OwnImages, "image_size", (16, 16))


@pytest.mark.usefixtures("small_photographs")
def test_photographs_are_scored_on_the_held_out_domain_or_a_stated_sample_of_it(tmp_path):
    root = made_up.tree(tmp_path / "tree", count=12)
    run = train(made_up.config(root=root, hidden=8, steps=60, held_out="photo"))
    whole = stressing.measured(run)
    assert whole.rows[0].acc == run.held_out_acc
    assert whole.rows[0].interval == run.intervals()["held_out_acc"]
    assert "held-out domain, photo, on all 24 test images" in whole.scope
    assert {row.shift for row in whole.rows} == {"grey", "unseen", *SHIFTS}
    assert len({row.picture for row in whole.rows}) > 12
    assert "a fixed sample of 10 of the 24" in stressing.measured(run, sample=10).scope


@pytest.mark.usefixtures("small_photographs")
def test_photographs_with_a_shortcut_are_scored_at_half(tmp_path):
    made_up.table(tmp_path / "groups", {(0, 0): 60, (0, 1): 20, (1, 0): 20, (1, 1): 40})
    made_up.cifar(tmp_path / "cifar")
    for dataset, name in ("folder", "groups"), ("cifar-mnist", "cifar"):
        run = train(made_up.config(dataset, tmp_path / name, steps=20))
        assert stress(run).acc[0] == pytest.approx(run.avg_acc)
        assert "β = 0.5" in stressing.measured(run, sample=10).scope
