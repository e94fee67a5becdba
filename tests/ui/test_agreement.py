"""A screen agrees with itself, keeps what its user did, and advises what is still to do."""

import re
from dataclasses import replace
from urllib.parse import parse_qsl

import pytest

from irm_core import RunConfig, Store
from irm_core.config.readiness import plan_of
from irm_core.figures.tradeoff import tradeoff_figure
from irm_core.results import advice
from irm_core.results.differences import headline, paired
from irm_core.runs import estimate, run_id
from irm_core.runs.trash import Trash
from irm_core.ui import access, state
from irm_core.ui.views import picker
from tests.pages import charts, components, frames, open_page, press, words
from tests.records import domain_score, group, history_of, keep, record

NARROW = {"test_betas": "0.3:0.8"}


def link(page, label):
    (found,) = [own.proto for own in page.get("page_link") if label in own.proto.label]
    return dict(parse_qsl(found.query_string))


def metrics(page):
    return {metric.label.replace("\\", ""): metric.value for metric in page.metric}


def shipped(**fields):
    return Store.of_shipped_runs().get(run_id(RunConfig(**fields)))


@pytest.mark.parametrize("name", ["train", "invariance", "compare"])
def test_on_a_narrowed_range_each_gap_names_its_own(store, name):
    run = keep(store, record(0.72, 0.68, hidden=3))
    view = {"hidden": "3"} if name == "train" else {"runs": run.group_key, "baseline": "false"}
    usual, page = open_page(name, **view), open_page(name, **view | NARROW)
    assert metrics(usual)["Gap"] == "3.6" and "(over β" not in words(usual)
    assert metrics(page)["Gap (β 0.3 to 0.8)"] == "2.0"
    assert "its gap is 3.6 points" in words(page) and "(over β 0.05 to 0.95)" in words(page)
    assert {"Gap (β 0.3 to 0.8)", "Verdict over β 0.05 to 0.95"} <= set(frames(page)[0])


@pytest.mark.parametrize("name", ["compare", "batch_size"])
def test_a_headline_that_follows_the_range_names_it(name):
    page = open_page(name, **NARROW)
    assert "average accuracy (β 0.3 to 0.8)" in words(page)
    assert charts(page)[0]["layout"]["yaxis"]["title"]["text"].endswith("(β 0.3 to 0.8)")


def test_a_runs_page_says_which_step_each_figure_is_of():
    run = shipped()
    text = words(open_page("run", id=run.id, step="336"))
    assert "**At step 336**" in text
    assert text.count(f"the trained model, at step {run.selected_step}") == 2


def test_the_playground_rests_on_the_checkpoint_that_its_headline_is_about(store):
    twin = shipped(dataset="two-cues", method="irmv1")
    history = twin.history()
    kept = history[len(history) // 3]
    store.save(replace(twin, selected_step=kept.step, score=kept.score), history, None)
    (scene,) = components(open_page("playground"), "planes")
    figures = {frame["step"]: frame["figures"] for frame in scene["models"][-1]["frames"]}
    assert scene["player"]["step"] == kept.step
    assert figures[kept.step].startswith("average")
    assert figures[twin.steps].startswith(f"at step {twin.steps}: average")


def test_the_playground_suggests_a_penalty_only_to_a_method_that_has_one(monkeypatch):
    monkeypatch.setenv("IRM_LAB_READ_ONLY", "1")
    assert "Lower the penalty weight" in words(open_page("playground"))
    assert "penalty" not in words(open_page("playground", method="xrm")).partition("Take the")[0]


def test_a_chart_draws_the_shortcut_that_the_verdict_is_about():
    run = shipped(dataset="marked-mnist")
    page = open_page("run", id=run.id)
    *_, by_mark, _, by_colour = charts(page)[0]["data"]
    assert by_mark["y"][0] - by_mark["y"][-1] == pytest.approx(100 * run.second_gap)
    assert by_colour["y"][0] - by_colour["y"][-1] == pytest.approx(100 * run.signed_gap)
    assert {"Worst group", "Colour flips"} <= set(metrics(page)) and "Worst" not in metrics(page)


@pytest.mark.parametrize("varied", ["false", "true"])
@pytest.mark.parametrize("method", ["bloc-irm", "erm"])
def test_the_lesson_on_marks_follows_its_toggle_and_opens_a_seed_like_its_mean(method, varied):
    page = open_page("lessons", lesson="second-shortcut", method=method, varied=varied)
    is_varied = varied == "true"
    assert "mean of 3 seeds" in words(page)
    assert ("in both training environments" in words(page)) != is_varied
    assert link(page, "yourself").get("second_betas") == ("0.1, 0.2" if is_varied else None)
    opened = state.library().get(link(page, "Replay one run (seed ")["id"])
    assert f"-badge[{opened.badge}]" in words(page)


@pytest.mark.parametrize("tilt", [0, 0.04])
def test_a_model_at_chance_never_counts_as_better(tilt):
    erm = group(*(record(0.95, 0.05, method="erm", seed=seed) for seed in range(3)))
    flat = group(*(record(0.52 + tilt, 0.52 - tilt, seed=seed) for seed in range(3)))
    pairing = paired(flat, erm)
    assert pairing.reading() == "Learned nothing"
    assert headline("ERM", {"Flat": pairing}).startswith("Nothing here beats ERM")
    _, mark = tradeoff_figure([erm, flat]).layout.annotations
    assert (mark.text, mark.y) == ("learned nothing", pytest.approx(52))


def test_a_mean_does_not_hide_a_seed_at_chance():
    erm = group(*(record(0.95, 0.05, method="erm", seed=seed) for seed in range(3)))
    mixed = group(*(record(level, level, seed=s) for s, level in enumerate((0.7, 0.7, 0.5))))
    assert paired(mixed, erm).reading().endswith("; 1 of 3 seeds learned nothing")


def test_the_newest_seed_keeps_its_line_and_its_replay(store):
    for seed, created in ((0, "2026-01-01"), (1, "2026-01-03"), (2, "2026-01-02")):
        run = replace(record(0.7, 0.7 - seed / 10, hidden=3, seed=seed), created=created)
        store.save(run, history_of(run), None)
    page = open_page("train", hidden="3", seeds="0-2")
    newest = store.get(run_id(RunConfig(hidden=3, seed=1)))
    line = charts(page)[0]["data"][-1]
    assert line["name"] == "BLOC-IRM, seed 1"
    assert line["y"] == pytest.approx([100 * value for value in newest.score.accuracies()])
    assert link(page, "Replay it (seed 1)") == {"id": newest.id}


def test_a_named_run_is_never_averaged_into_shipped_seeds(store):
    run = keep(store, record(0.9, 0.5))
    store.rename([run.id], "mine")
    sent = link(open_page("run", id=run.id), "Set it beside")
    assert sent == {"runs": picker.keys_of([run])}
    for view in ({}, sent):
        row = frames(open_page("compare", **view))[0].iloc[0]
        assert (row["Run"], row["Seeds"], row["Gap"]) == ("mine (BLOC-IRM)", "1", "36.0")
    both = frames(open_page("compare", runs=f"{run.group_key},{run.group_key}.1"))[0]
    assert both["Run"].tolist() == ["BLOC-IRM", "BLOC-IRM · seed 1"]


@pytest.mark.parametrize("name", ["home", "lessons"])
def test_the_first_page_and_the_lessons_stay_fixed(store, name):
    before = charts(open_page(name))
    keep(store, record(0.6, 0.6, method="erm"))
    assert charts(open_page(name)) == before


def test_a_lessons_penalty_goes_with_its_method_and_with_a_fresh_start():
    broken = {"method": "irmv1", "penalty_weight": "100000", "warmup": "0.5", "hidden": "8"}
    page = open_page("train", **broken)
    page.selectbox("url:method").set_value("rex").run()
    assert page.query_params == {"method": "rex", "hidden": "8"}
    page.query_params = {}
    press(page.switch_page("pages/home.py").run(), "Train one yourself")
    assert page.selectbox("url:method").value == "bloc-irm" and page.query_params == {}


def test_runs_are_sorted_by_the_address_and_filtered_by_their_badges(store):
    for size, disagree in ((256, 0.7), ("full", 0.6), (64, 0.1)):
        keep(store, record(0.7, disagree, batch_size=size))
    page = open_page("runs", sort="-Batch")
    table = page.dataframe[0].value
    assert table["Batch"].tolist() == ["full", "256", "64"]
    assert set(page.multiselect("url:verdict").options) == set(table["Verdict"])


def test_every_deleted_run_is_offered(store):
    Trash(store).put([keep(store, record(seed=seed)).id for seed in range(22)])
    page = open_page("runs", ["Deleted runs"])
    assert len(page.dataframe[0].value) == 22
    page.session_state["panel:Deleted runs"] = True
    press(page, "Restore all 22")
    assert len(store.runs()) == 22


@pytest.mark.parametrize(
    ("fields", "lacks_erm", "said", "unsaid"),
    [
        ({"score": domain_score()}, True, "ERM, to compare", "other methods"),
        ({"score": domain_score()}, False, "other methods", "ERM"),
        ({"disagree": 0.1, "train_betas": (0.15, 0.15)}, False, "that differ", "larger penalty"),
        ({"agree": 0.5, "disagree": 0.5, "batch_size": "full"}, False, "warm-up", "larger batch"),
    ],
)
def test_advice_fits_the_run(fields, lacks_erm, said, unsaid):
    text = advice.next_step(group(record(**fields)), lacks_erm=lacks_erm)
    assert said in text and unsaid not in text


def test_nobody_is_told_to_hold_out_domains_that_have_been():
    run = record(score=domain_score())
    others = [replace(run.config, held_out=name) for name in ("photo", "art")]
    assert "holding out" in advice.next_step(group(run), others[:1])
    assert "holding out" not in advice.next_step(group(run), others)


def test_nobody_is_told_to_vary_a_mark_that_varies():
    stable, varied = (
        advice.next_step(group(shipped(dataset="marked-mnist", second_betas=betas)))
        for betas in (None, (0.1, 0.2))
    )
    assert "differ for the mark" in stable and "differ" not in varied


def test_erm_is_offered_for_the_seeds_that_it_lacks(store):
    task = {"label_noise": 0.1}
    runs = [keep(store, record(seed=seed, **task)) for seed in range(3)]
    erm = keep(store, record(0.9, 0.1, method="erm", **task))
    for name, view, label in (
        ("train", {"label_noise": "0.1", "seeds": "0-2"}, "Train ERM to compare"),
        ("invariance", {"runs": runs[0].group_key}, "Train ERM to compare"),
        ("compare", {"runs": picker.keys_of([erm, *runs])}, "Train the missing seeds"),
    ):
        page = open_page(name, **view)
        assert label in [button.label for button in page.button]
        assert "3 runs, 1 done" in words(page)
    alone = open_page("train", label_noise="0.1", seeds="2")
    assert "Train ERM to compare" not in [button.label for button in alone.button]


def test_a_visitor_is_refused_for_the_time_that_they_were_told(monkeypatch):
    monkeypatch.setattr(access, "who", lambda: "a visitor")
    monkeypatch.setattr(estimate, "pace", lambda runs: 3.0)
    page = open_page("train", steps="200000")
    (told,) = re.findall(r"1 run, about (\d+ min)", words(page))
    press(page, "Train")
    assert f"needs about {told}" in words(page)


def test_one_tiny_run_hardly_moves_the_estimate_and_several_usual_ones_do():
    def taking(factor, **fields):
        config = record(**fields).config
        seconds = factor * estimate.modelled_seconds(config)
        return replace(record(**fields), steps=plan_of(config).steps, train_seconds=seconds)

    assert estimate.pace([taking(6, steps=60, hidden=16)]) < 1.5
    assert estimate.pace([taking(3)] * 15) == pytest.approx(3, rel=0.15)


def test_the_digits_of_a_run_with_a_mark_also_move_the_mark():
    for name, changes in (("bloc-irm", "6"), ("reweight", "[01]")):
        text = words(open_page("run", id=shipped(dataset="marked-mnist", method=name).id))
        assert re.search(rf"the mark is wrong too, \S+ at step \S+ changes {changes} of 6", text)


def test_terms_are_explained_only_where_they_apply(store):
    on_domains = keep(store, record(score=domain_score(), status="diverged"))
    assert "β is the chance" not in words(open_page("invariance", runs=on_domains.group_key))
    assert "given the label noise" not in words(open_page("lessons", flipped="false"))


def test_the_short_lower_steps_of_the_lesson_go_as_far_as_the_usual_one():
    short = link(open_page("lessons", lesson="bloc-irm"), "five short steps")
    usual = RunConfig(method="bloc-irm").resolve().settings["lower_rate"]
    reach = int(short["set.lower_steps"]) * float(short["set.lower_rate"])
    assert reach == pytest.approx(usual, rel=0.05)
