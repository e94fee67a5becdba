"""The shipped runs are current, and bear out what the lessons and the first page say in words."""

import re
from urllib.parse import parse_qsl

import numpy as np
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from irm_core import RunConfig, Store
from irm_core.experiments import shipped as experiments
from irm_core.results import overviews
from irm_core.results.groups import group_by_seed
from irm_core.scores.betas import DEFAULT_GRID
from irm_core.training.loop import load_data
from irm_core.ui.views.lessons import LESSONS
from tests import toy
from tests.pages import charts, open_page, words
from tests.toy import CPU

REMEDY = "Run python scripts/ship_runs.py."


def shipped(name):
    store = Store.of_shipped_runs()
    runs = [store.get(key) for key in experiments.EXPERIMENTS[name].sweep().configs]
    assert all(runs), REMEDY
    return group_by_seed(runs)


def test_the_shipped_runs_are_those_of_todays_presets_and_code():
    runs = Store.of_shipped_runs().runs()
    assert {run.id for run in runs} == set(experiments.shipped_configs()), REMEDY
    assert {run.id for run in runs if run.has_weights} == experiments.ids_with_weights(), REMEDY
    assert all(run.status == "finished" and run.config.seed < 9000 for run in runs)
    assert all(run.history()[-1].step == run.steps for run in runs)


def test_erm_learns_the_colour_and_irm_mostly_the_shape():
    erm, *others = shipped("headline")
    assert erm.verdicts() == {"follows-shortcut": 3}
    assert erm.gap().mean > 0.75
    assert all(group.worst().mean > 0.6 for group in others)


def test_the_first_lesson_states_how_often_colour_and_shape_are_right_in_the_training_data():
    environments = load_data(RunConfig().resolve(), CPU).train
    agrees = [
        env.inputs(env.all_indices()).sum(dim=(2, 3)).argmax(dim=1) == env.labels
        for env in environments
    ]
    colour = float(torch.cat(agrees).float().mean())
    shape = shipped("grayscale")[1].scores[0].ceiling
    text = words(open_page("lessons"))
    assert f"shape is right {shape:.0%} of the time and colour {colour:.0%}" in text


def test_with_true_labels_erm_does_well_and_the_ceiling_is_100():
    erm, _ = shipped("clean-labels")
    assert erm.scores[0].ceiling == 1
    assert erm.worst().mean > 0.85


def test_a_model_that_opposes_colour_wins_at_one_test_and_each_model_wins_somewhere():
    (erm, irmv1, _), (opposing,) = shipped("headline"), shipped("small-batch")
    assert opposing.judgement.verdict == "opposes-shortcut"
    models = {"erm": erm, "irmv1": irmv1, "opposing": opposing}
    assert "opposing wins" in overviews.at_one_beta(models, 0.9)
    sentences = " ".join(overviews.at_one_beta(models, step / 20) for step in range(1, 20))
    assert all(f"{name} wins" in sentences for name in models)
    assert irmv1.worst().mean > opposing.worst().mean


def test_the_full_batch_fails_for_lack_of_steps_and_tiny_batches_do_worse_either_way():
    by_epochs, by_steps = (
        {group.config.batch_size: group for group in shipped(f"batch-size-{hold}")}
        for hold in ("epochs", "steps")
    )
    assert by_epochs["full"].gap().mean > 0.75
    assert by_steps["full"].worst().mean > 0.58
    assert by_steps["full"].runs[0].epochs > 10 * by_epochs["full"].runs[0].epochs
    assert RunConfig(method="irmv1").resolve().batch_size == 1024
    for sweep in (by_epochs, by_steps):
        assert sweep[64].average().mean < sweep[1024].average().mean - 0.02


def test_by_default_the_consensus_is_one_gradient_step_on_the_mean_risk():
    trainer = toy.trainer("bloc-irm")
    network, environments = trainer.method.network, trainer.method.environments
    head = network.head.weight.clone().requires_grad_()
    risks = [
        binary_cross_entropy_with_logits(
            network.body(env.inputs(env.all_indices())) @ head[0], env.labels.float()
        )
        for env in environments
    ]
    (gradient,) = torch.autograd.grad(sum(risks) / len(risks), head)
    trainer.step()
    torch.testing.assert_close(network.head.weight, head - trainer.method.lower_rate * gradient)


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ("equal-betas", "follows-shortcut"),
        ("strong-penalty", "collapsed"),
        ("weak-penalty", "follows-shortcut"),
    ],
)
def test_each_fault_breaks_irm_as_described(fault, verdict):
    (broken,) = shipped(fault)
    assert broken.judgement.verdict == broken.runs[0].verdict == verdict
    assert broken.worst().mean < shipped("headline")[1].worst().mean - 0.05


def test_equal_environments_keep_the_colour_and_distant_ones_lose_it():
    by_betas = {}
    for group in shipped("beta-distance"):
        by_betas.setdefault(group.config.train_betas, []).append(group)
    assert [sum(betas) / 2 for betas in by_betas] == pytest.approx([0.15] * len(by_betas))
    equal, close, *_, distant = by_betas.values()
    assert [group.judgement.verdict for group in equal] == ["follows-shortcut"] * 3
    assert all(a.gap().mean > b.gap().mean for a, b in zip(close, distant, strict=True))


def test_irm_trades_the_colour_for_the_mark_and_only_reweighting_drops_both():
    def gaps(*names):
        groups = [group for name in names for group in shipped(name)]
        return {g.config.method: [s.gap.value for s in g.judgement.by_shortcut] for g in groups}

    usual = gaps("marked", "marked-others")
    assert all(usual[name][0] < 0.1 and usual[name][1] > 0.7 for name in ("irmv1", "bloc-irm"))
    assert usual["erm"][0] == pytest.approx(usual["erm"][1], abs=0.05)
    assert max(usual["reweight"]) < 0.1
    assert min(gaps("mark-varied")["bloc-irm"]) > 0.15


@pytest.mark.parametrize("lesson", LESSONS)
def test_each_lesson_draws_shipped_results_and_its_links_open(lesson):
    page = open_page("lessons", lesson=lesson)
    groups = [group for name in experiments.EXPERIMENTS for group in shipped(name)]
    points = [group.average([beta]) for group in groups for beta in DEFAULT_GRID]
    points += [point for group in groups for point in (group.average(), group.gap())]
    known = np.array([100 * point.mean for point in points])
    traces = charts(page)[0]["data"]
    lines = [trace["y"] for trace in traces if trace.get("name")]
    if traces[0]["type"] == "heatmap":
        lines = [traces[0]["z"][3][1:-1]]  # where the mark's β is 0.15, as for the curve
    assert lines and all(np.isclose(y, known).any() for line in lines for y in line)
    assert "Try it" in words(page) and not page.info
    links = [link.proto for link in page.get("page_link")]
    assert links
    for link in links:
        target = open_page(link.page, **dict(parse_qsl(link.query_string)))
        assert not (target.error or target.warning), link.label


def test_the_first_page_states_the_figures_of_its_chart():
    page = open_page("home")
    erm = next(trace for trace in charts(page)[0]["data"] if trace.get("name") == "ERM")
    assert f"falling from {erm['y'][0]:.0f}% to {erm['y'][-1]:.0f}%" in words(page)


# For each view: a phrase of its fixed text, the run that it is about, and the badges that fit it.
CLAIMS = [
    ("home", {}, "(ERM) learns its colour", "ERM", "Follows the shortcut"),
    ("lessons", {}, "so ERM learns colour", "ERM", "Follows the shortcut"),
    ("lessons", {"flipped": "false"}, "ERM leans on colour only slightly", "ERM", "Leans on"),
    ("lessons", {"lesson": "one-test"}, "*opposes* colour", "batch 64", "Opposes"),
    ("lessons", {"lesson": "batch-size"}, "never leaves the shortcut", "full batch", "Follows"),
    (
        "lessons",
        {"lesson": "batch-size", "hold": "steps"},
        "drops most",
        "full batch",
        "Leans|Invariant|Nearly",
    ),
    ("lessons", {"lesson": "break-it"}, "the model keeps it", "0.15, 0.15", "Follows"),
    (
        "lessons",
        {"lesson": "break-it", "fault": "strong-penalty"},
        "at chance",
        "100,000",
        "Learned nothing",
    ),
    (
        "lessons",
        {"lesson": "break-it", "fault": "weak-penalty"},
        "still follows",
        "weight 100",
        "Follows",
    ),
]


@pytest.mark.parametrize(("name", "parameters", "phrase", "label", "badge"), CLAIMS)
def test_no_sentence_contradicts_the_badge_beside_it(name, parameters, phrase, label, badge):
    page = open_page(name, **parameters)
    rows = [" ".join(row[:2]) for table in page.table for row in table.value.to_numpy()]
    lines = (row.replace("\\", "") for row in rows)
    (line,) = [line for line in lines if label in line.split(":")[0]]
    assert phrase in words(page)
    assert re.search(rf"-badge\[({badge})", line), line
    assert "ignores" not in words(page)


def test_with_adapted_settings_the_shipped_runs_hold_at_every_batch_size():
    for group in shipped("batch-size-adapted"):
        assert group.average().mean > 0.64 and group.gap().mean < 0.1, group.title
    assert "With adapted settings, batch size barely matters" in words(open_page("batch_size"))


@pytest.mark.parametrize("hold", ["adapted", "epochs", "steps"])
def test_a_run_that_two_views_share_stays_on_its_line_in_both(hold):
    (line,) = charts(open_page("lessons", lesson="batch-size", hold=hold))[0]["data"]
    assert line["name"] == "IRMv1" and None not in line["y"]
