"""Marked-MNIST, against environments that are sampled without the project's code."""

import json

import numpy as np
import pytest
import torch

from irm_core import InputError, RunConfig, Store, audit, datasets, train
from irm_core.config import presets
from irm_core.datasets.validation import Validation
from irm_core.exports.numbers import runs_csv
from irm_core.results import verdicts
from irm_core.results.groups import group_by_seed
from irm_core.runs import run_id
from irm_core.training.loop import load_data
from tests.sampled_digits import accuracy, sampled, shipped
from tests.toy import CPU


def marked(**fields):
    return RunConfig(dataset="marked-mnist", **fields)


def shortcuts_of(environment):
    """Each example's colour and the corner of its mark, read from its pixels."""
    images = environment.inputs(environment.all_indices())
    grey = images.sum(dim=1)
    left, right = ((grey[:, :2, side] == 1).all(dim=(1, 2)) for side in (slice(2), slice(12, 14)))
    assert (left != right).all()
    return images.sum(dim=(2, 3)).argmax(dim=1), right.long()


def share(truths):
    return float(truths.float().mean())


def test_both_shortcuts_disagree_as_often_as_asked_and_independently():
    config = marked(train_betas=(0.1, 0.4), second_betas=(0.3, 0)).resolve()
    data = load_data(config, CPU)
    validation = Validation(data.validation, config)
    drawn = [*data.train, validation.like_training(), validation.with_attributes()]
    for own, (one, other) in zip(
        drawn, [(0.1, 0.3), (0.4, 0), (0.25, 0.15), (0.5, 0.5)], strict=True
    ):
        colours, marks = shortcuts_of(own)
        wrong = colours != own.labels, marks != own.labels
        found = [share(wrong[0]), share(wrong[1]), share(wrong[0] & wrong[1])]
        assert found == pytest.approx([one, other, one * other], abs=0.015)
        assert own.attributes is None or own.attributes.equal(2 * colours + marks)


@pytest.fixture(scope="module")
def erm():
    """It uses shape, colour and mark, so no term of the arithmetic vanishes."""
    run = shipped(marked(method="erm"))
    return run, run.load_model()


@pytest.mark.parametrize("betas", [(0, 0), (0, 1), (1, 0), (1, 1), (0.3, 0.8)])
def test_accuracy_at_two_betas_is_that_of_a_sampled_environment(erm, betas):
    run, model = erm
    found = accuracy(model, *sampled(*betas))
    assert run.score.accuracy_at(*betas) == pytest.approx(found, abs=0.01)


def test_gaps_cells_and_flips_are_those_of_sampled_environments(erm):
    run, model = erm
    colour = accuracy(model, *sampled(0.05, 0.15)) - accuracy(model, *sampled(0.95, 0.15))
    mark = accuracy(model, *sampled(0.15, 0.05)) - accuracy(model, *sampled(0.15, 0.95))
    gaps = {found["name"]: found["signed_gap"] for found in run.shortcuts}
    assert gaps == pytest.approx({"colour": colour, "mark": mark}, abs=0.015)
    assert run.signed_gap == gaps["colour"]

    images, labels = sampled(0.5, 0.15)
    with torch.no_grad():
        flips = share((model(images) > 0) != (model(images.flip(1)) > 0))
    assert run.flip_rate == pytest.approx(flips, abs=0.01)

    images, labels = sampled(0.5, 0.5)
    is_yellow, is_right = images[:, 1].sum(dim=(1, 2)) > 0, images[:, :, 0, -1].sum(dim=1) == 1
    assert len(run.cells) == 8
    for cell in run.cells:
        rows = (labels == (cell["label"] == "0 to 4")) & (is_yellow == ("yellow" in cell["group"]))
        rows &= is_right == ("right" in cell["group"])
        assert cell["acc"] == pytest.approx(accuracy(model, images[rows], labels[rows]), abs=0.03)


def test_an_audit_of_the_model_finds_what_its_run_did(erm):
    run, model = erm
    found = audit(model, dataset="marked-mnist")
    assert found.to_json()["shortcuts"] == found.shortcuts
    gaps = [[own["acc_gap"] for own in each.shortcuts] for each in (found, run)]
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-3)


def test_default_bloc_irm_is_reported_as_following_the_mark():
    runs = [shipped(marked(seed=seed)) for seed in range(3)]
    record = runs[0].to_json()
    assert [own["verdict"] for own in record["shortcuts"]] == ["invariant", "follows-shortcut"]
    assert (record["verdict"], record["strength"], record["certain"]) == (
        "follows-shortcut",
        "strong",
        True,
    )
    assert record["acc_gap"] < 0.05 and record["above_ceiling"]
    for judgement in (runs[0].score.judgement, group_by_seed(runs)[0].judgement):
        said = verdicts.statement(judgement)
        assert said.startswith("Follows the mark.") and "allows only 75%" in said
    assert "mark_gap" in runs_csv(runs)


def test_a_model_within_the_ceiling_gets_no_note():
    for config in (marked(method="reweight"), RunConfig(method="grayscale")):
        run = shipped(config)
        assert not run.to_json()["above_ceiling"]
        assert "allows only" not in verdicts.statement(run.score.judgement)
    assert run.shortcuts is None


def test_the_marks_betas_follow_the_number_of_environments():
    assert marked(train_betas=(0.1, 0.2, 0.3)).resolve().second_betas == (0.15,) * 3
    assert run_id(marked(second_betas=(0.15, 0.15))) == run_id(marked())
    with pytest.raises(InputError, match=r"2 environments.*has 1 value"):
        marked(second_betas=(0.1,))


def test_it_borrows_the_presets_and_counts_as_untuned():
    own, lender = marked().resolve().to_dict(), RunConfig().resolve().to_dict()
    assert {name for name in own if own[name] != lender.get(name)} == {"dataset", "second_betas"}
    assert presets.tuned_methods(RunConfig()) and not presets.tuned_methods(marked())


def test_a_run_is_read_back_whole_and_a_damaged_crossing_is_refused():
    run = train(marked(method="erm", steps=2, hidden=4))
    assert Store().get(run.id).to_json() == run.to_json() | {"cached": True}
    assert run.history()[-1].score.accuracies() == pytest.approx(run.score.accuracies())
    path = run.folder / "run.json"
    summary = json.loads(path.read_bytes())
    summary["counts"]["crossing"]["patterns"].pop()
    path.write_text(json.dumps(summary), encoding="utf-8")
    assert Store().get(run.id) is None


def test_samples_show_the_mark():
    samples = datasets.get("marked-mnist").samples(marked(), 2)["agree"]
    corners = [
        np.sign(int(own.pixels[0, -1].sum()) - int(own.pixels[0, 0].sum())) for own in samples
    ]
    assert corners == [-1, 1]
