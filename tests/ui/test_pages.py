import dataclasses
import tomllib

import pytest
import streamlit as st
from hypothesis import given, settings
from hypothesis import strategies as draw

from irm_core import Method, RunConfig, Setting, Store, datasets, methods, register
from irm_core.common.paths import dashboard_folder
from irm_core.runs import store as stores
from irm_core.runs.run import HISTORY_FILE
from irm_core.ui import shell, state, url
from irm_core.ui.views.lessons import LESSONS
from tests.pages import TINY, charts, open_page, press, words
from tests.records import domain_score, keep, record

PAGES = [page.name for page in shell.PAGES]


def train(page, label="Train"):
    press(page, label)
    assert state.queue().wait_until_idle(120)
    page.run()
    assert not page.exception


def lines(page):
    return {trace["name"]: trace for trace in charts(page)[0]["data"] if "name" in trace}


def table(page):
    return page.table[0].value.replace(r"\\", "", regex=True)


@pytest.fixture
def nothing_shipped(monkeypatch, tmp_path):
    monkeypatch.setattr(stores, "SHIPPED_FOLDER", tmp_path / "none")


@pytest.fixture
def odd_runs(store):
    """One of each kind that a store may hold."""
    gone = record(seed=5)
    values = gone.config.to_dict() | {"method": "unloaded", "settings": {"mine": 1}}
    runs = [
        record(method="erm"),
        record(method="rex", selection="oracle"),
        record(method="irmv1", status="diverged"),
        record(method="fishr", hidden=3, score=domain_score("*sketch*")),
        dataclasses.replace(record(seed=6), id="old", revisions={"method": 0}),
        dataclasses.replace(gone, config=gone.config.from_record(values)),
    ]
    kept = [keep(store, run) for run in runs]
    (store.folder / "junk").mkdir()
    return kept


def test_the_server_is_private_by_default():
    config = tomllib.loads((dashboard_folder() / ".streamlit/config.toml").read_text("utf-8"))
    assert config["server"]["address"] == "127.0.0.1"
    assert config["browser"]["gatherUsageStats"] is False


def test_every_page_file_is_in_the_navigation():
    assert {path.stem for path in (dashboard_folder() / "pages").glob("*.py")} == set(PAGES)


@pytest.mark.parametrize("name", PAGES)
def test_pages_open_with_no_run_at_all(name, nothing_shipped):
    assert not open_page(name).error


@pytest.mark.parametrize("name", PAGES)
def test_pages_open_with_every_kind_of_run(name, odd_runs):
    assert not open_page(name).error


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_without_its_runs_offers_to_train_them(lesson, nothing_shipped):
    assert "Train them" in [button.label for button in open_page("lessons", lesson=lesson).button]


def test_every_kind_of_run_has_a_page_and_a_row(odd_runs, nothing_shipped):
    for run in odd_runs:
        page = open_page("run", id=run.id)
        drawn = [trace.get("y") for chart in charts(page) for trace in chart["data"]]
        assert len(charts(page)) == 4
        assert [0.6, 0.6] in drawn and [0.7, 0.7] in drawn  # each environment's recorded risks
        assert page.code[0].value.startswith("irm-lab train")
        assert f"--method {run.config.method} " in page.code[0].value
    page = open_page("invariance", runs=",".join(run.group_key for run in odd_runs))
    assert len(table(page)) == len(odd_runs)
    assert [chart["data"][-1]["type"] for chart in charts(page)] == ["scatter", "bar"]
    assert "no model" in table(page).to_numpy()
    assert "Oracle selection picks the checkpoint on test data" in words(page)
    assert "unloaded is not from the paper" in words(page)


def test_training_shows_the_result_and_then_offers_a_new_seed(store):
    page = open_page("train", **TINY)
    train(page)
    (run,) = store.runs()
    assert charts(page)[0]["data"][-1]["y"] == pytest.approx(
        [100 * value for value in run.score.accuracies()]
    )
    train(page, "Train a new seed")
    assert page.query_params["seeds"] == "0,1"
    assert sorted(run.config.seed for run in store.runs()) == [0, 1]


def test_a_shipped_run_still_trains_live(monkeypatch):
    asked = []
    monkeypatch.setattr(state.queue(), "submit", lambda tasks, *_: asked.extend(tasks))
    press(open_page("train"), "Train")
    assert [Store.of_shipped_runs().get(task.id).config for task in asked] == [
        RunConfig().resolve()
    ]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"train_betas": "0.1, 1.5"}, "from 0 to 1; got 1.5"),
        ({"train_betas": "nan, 0.1"}, "got nan"),
        ({"train_betas": "0.1"}, "needs at least 2"),
        ({"batch_size": "0"}, "got 0"),
        ({"hidden": "99999"}, "from 1 to 2,048"),
        ({"epochs": "3", "steps": "3"}, "not both"),
        ({"seeds": "0-9000"}, "at most 500 runs"),
        ({"set.lower_steps": "many"}, "got 'many'"),
    ],
)
def test_bad_input_is_named_and_cannot_be_trained(parameters, message):
    page = open_page("train", **parameters)
    assert message in words(page)
    assert page.error
    assert "Train" not in [button.label for button in page.button]


def test_a_bad_choice_in_a_link_is_named_and_the_default_is_used():
    page = open_page("train", method="irm1", test_betas="0.9:0.12")
    assert "Unknown method 'irm1'" in words(page)
    assert page.selectbox("url:method").value == "bloc-irm"
    assert page.slider("url:test_betas").value == (0.1, 0.9)


def test_a_browser_that_missed_one_drawing_still_starts_each_control_at_its_value():
    """Otherwise it shows the first method, and sends that back as the visitor's choice."""

    def redrawn(name, **parameters):
        return open_page(name, **parameters).run()

    page = redrawn("train", method="rex", seeds="7", test_betas="0.1:0.9", batch_size="256")
    method, size = (page.selectbox(f"url:{name}").proto for name in ("method", "batch_size"))
    assert method.options[method.default] == "REx"
    assert (size.set_value, size.raw_value) == (True, "256")
    assert page.text_input("url:seeds").proto.default == "7"
    assert list(page.slider("url:test_betas").proto.default) == [0.1, 0.9]

    page = redrawn("batch_size", methods="rex", hold="steps")
    chosen, hold = page.multiselect("url:methods").proto, page.get("button_group")[0].proto
    assert [chosen.options[place] for place in chosen.default] == ["REx"]
    assert [hold.options[place].content for place in hold.default] == ["Fixed steps"]
    assert redrawn("invariance").toggle("url:baseline").proto.default


def test_only_settings_that_apply_can_be_set():
    erm = open_page("train", method="erm", penalty_weight="-1")
    assert erm.text_input("url:penalty_weight").disabled
    assert "ERM has no penalty" in erm.text_input("url:penalty_weight").help
    assert not erm.error
    assert not [box for box in erm.text_input if box.key.startswith("url:set.")]
    assert open_page("train").text_input("url:set.lower_steps").placeholder == "1"


def test_folded_settings_are_listed_and_can_be_reset():
    page = open_page("train", method="rex", lr="0.1", **{"set.lower_steps": "2"})
    assert "Changed: lr = 0.1\n" in words(page)
    press(page, "Reset")
    assert page.text_input("url:lr").value == ""
    assert "lr" not in page.query_params


def test_a_choice_that_another_choice_rules_out_is_dropped_quietly():
    @register
    class Mine(Method):
        name = "mine"
        features = Setting("few", "The same name as IRM-Game's.", choices=("few", "many"))

    page = open_page("train", method="mine", **{"set.features": "many"})
    page.selectbox("url:method").set_value("irm-game").run()
    assert not page.warning
    assert page.query_params == {"method": "irm-game"}


def test_the_default_weight_visibly_follows_the_training_betas():
    def weight(page):
        return page.text_input("url:penalty_weight").placeholder

    usual, closer = open_page("train"), open_page("train", train_betas="0.1, 0.15")
    assert f"Penalty weight {weight(closer)} (from {weight(usual)})" in words(closer)


def test_a_plugin_appears_and_its_failure_is_shown_as_text():
    @register
    class Mine(Method):
        name, title = "mine", "**Mine**"
        knob = Setting(2.0, "A knob.")

        def penalty(self, step):
            raise ValueError(f"[knob](x) is {self.knob}")

    page = open_page("train", method="mine", **TINY, **{"set.knob": "3"})
    assert "**Mine** (not from the paper)" in page.selectbox("url:method").options
    train(page)
    assert r"\[knob\]\(x\) is 3\.0" in page.error[0].value


def test_choices_go_to_the_url_and_survive_a_page_change():
    page = open_page("train")
    page.selectbox("url:method").set_value("rex").run()
    page.slider("url:test_betas").set_value((0.2, 0.6)).run()
    chosen = {"method": "rex", "test_betas": "0.2:0.6"}
    assert page.query_params == chosen
    for name in ("home", "train"):
        page.query_params = {}
        page.switch_page(f"pages/{name}.py").run()
    assert page.query_params == chosen
    assert page.selectbox("url:method").value == "rex"


def test_a_url_that_lags_behind_does_not_undo_a_choice():
    page = open_page("train")
    page.text_input("url:seeds").set_value("7").run()
    page.query_params = {}
    assert page.run().query_params == {"seeds": "7"}


def test_a_choice_that_arrives_with_a_timer_is_not_taken_for_back(monkeypatch):
    def timer(_page):
        url.catch_up()
        st.stop()

    def tick():
        with monkeypatch.context() as patch:
            patch.setattr(url, "enter", timer)
            page.run()

    page = open_page("train")
    page.text_input("url:seeds").set_value("7")
    tick()
    page.query_params = {}
    assert page.run().text_input("url:seeds").value == "7"

    tick()  # from a browser that has the new URL, so the old one now does mean Back
    page.query_params = {}
    assert page.run().text_input("url:seeds").value == "0"


def test_a_choice_whose_callback_was_cut_short_is_kept(monkeypatch):
    page = open_page("train")
    with monkeypatch.context() as patch:
        patch.setattr(url, "put", lambda *_: st.stop())
        page.selectbox("url:method").set_value("rex").run()
    assert page.query_params == {}
    assert page.run().query_params == {"method": "rex"}
    assert page.selectbox("url:method").value == "rex"


def test_the_table_follows_the_range(store):
    run = keep(store, record(1.0, 0.0, method="rex", hidden=3))
    page = open_page("invariance", runs=run.group_key, baseline="false")
    assert table(page).iloc[0, 2:5].tolist() == ["50.0", "90.0", "5.0"]
    page.slider("url:test_betas").set_value((0.1, 0.3)).run()
    assert table(page).iloc[0, 2:5].tolist() == ["80.0", "20.0", "70.0"]
    assert lines(page)["REx"]["x"] == [0.1, 0.15, 0.2, 0.25, 0.3]


def test_a_link_pins_the_runs_that_were_shown_by_default(store):
    run = keep(store, record(hidden=3))
    page = open_page("invariance")
    page.slider("url:test_betas").set_value((0.1, 0.3)).run()
    assert page.query_params["runs"] == run.group_key


def test_a_task_without_a_baseline_offers_one(store):
    keep(store, record(label_noise=0.1))
    assert [button.label for button in open_page("invariance").button] == ["Train ERM to compare"]


def test_a_batch_size_sweep_states_its_size_and_fills_in(store):
    page = open_page(
        "batch_size", methods="erm", batch_sizes="16,64", hold="steps", seeds="0", **TINY
    )
    assert "2 runs, 0 done, about" in words(page)
    train(page, "Start the sweep")
    assert table(page)["Steps"].tolist() == ["20", "20"]
    runs = sorted(store.runs(), key=lambda run: run.config.batch_size)
    for chart, figure in zip(charts(page), ("avg_acc", "acc_gap"), strict=True):
        assert chart["data"][0]["y"] == pytest.approx([100 * getattr(r, figure) for r in runs])


def test_the_scrubber_shows_that_checkpoint():
    shipped = Store.of_shipped_runs().runs()
    run = next(r for r in shipped if r.has_weights and r.config.dataset == "colored-mnist")
    early = run.history()[2]
    page = open_page("run", id=run.id, step=str(early.step + 1))
    shown = charts(page)[0]["data"][-1]["y"]
    assert shown == pytest.approx([100 * value for value in early.score.accuracies()])
    assert "When only the colour changes" in words(page)


def test_the_advice_suits_the_method(store):
    for method, advice in (("erm", "a method with a penalty"), ("rex", "a larger penalty weight")):
        run = keep(store, record(0.9, 0.1, method=method, hidden=3))
        assert advice in words(open_page("run", id=run.id))


def test_a_missing_or_damaged_run_gets_a_message(store):
    assert "no run '../x'" in words(open_page("run", id="../x"))
    run = keep(store, record(hidden=3))
    (run.folder / HISTORY_FILE).write_text("[")
    assert "is damaged" in words(open_page("run", id=run.id))


ODD = ["", " ", ",", "0", "1", "-1", "0.5", "1e99", "nan", "inf", "full", "true", "²", "9" * 400]
LIKELY = {
    "dataset": list(datasets.DATASETS),
    "method": list(methods.BUILT_IN),
    "methods": ["erm", "grayscale,irm-game", "birm,birm"],
    "recipe": ["sam", "lsgd"],
    "preset": ["paper", "full-batch"],
    "train_betas": ["0.1", "0,1", "0.2;0.2", "0 0.5 1"],
    "test_betas": ["0:0", "1:0", "0.3:0.31", "0:1:0.1"],
    "batch_sizes": ["1", "full,7", "8,8.0"],
    "seeds": ["0-2", "2-0"],
    "estimator": ["unbiased"],
    "selection": ["oracle"],
    "hold": ["steps"],
    "lesson": list(LESSONS),
    "fault": ["strong-penalty", "weak-penalty"],
}
FREE = "batch_size epochs steps hidden lr warmup label_noise penalty_weight set.lower_steps "
FREE += "set.features network held_out runs baseline id step beta flipped"
ANY_TEXT = draw.sampled_from(ODD) | draw.text(draw.characters(codec="utf-8"), max_size=6)
LINKS = draw.lists(
    draw.one_of(
        *(draw.tuples(draw.just(name), draw.sampled_from(LIKELY[name])) for name in LIKELY),
        *[draw.tuples(draw.sampled_from([*LIKELY, *FREE.split()]), ANY_TEXT)] * 6,
    ),
    max_size=6,
).map(dict)


def touch(page, data):
    """Set one of the page's controls to anything that it allows."""
    kinds = (page.selectbox, page.multiselect, page.text_input, page.toggle, page.slider)
    usable = [c for kind in kinds for c in kind if not c.disabled and c.key != "url:data"]
    if not usable:
        return
    control = usable[data.draw(draw.integers(0, len(usable) - 1))]
    match control.type:
        case "selectbox":
            control.select_index(data.draw(draw.integers(0, len(control.options) - 1)))
        case "multiselect":
            control.set_value(control.value[: data.draw(draw.integers(0, 2))])
        case "text_input":
            control.set_value(data.draw(ANY_TEXT))
        case "toggle":
            control.set_value(not control.value)
        case "slider":
            end = data.draw(draw.integers(1, 19)) / 20
            control.set_value((end, end) if isinstance(control.value, tuple) else end)
    page.run()


@pytest.mark.parametrize("name", ["train", "batch_size", "invariance", "lessons", "run"])
@settings(max_examples=20)
@given(link=LINKS, data=draw.data())
def test_any_link_and_any_controls_give_a_result_or_a_message(name, link, data):
    page = open_page(name, **link)
    for _ in range(2):
        assert charts(page) or page.error or page.info
        touch(page, data)
        assert not page.exception
