import threading

import numpy as np
import pytest

from irm_core import RunConfig, Store, methods, register
from irm_core.datasets.two_cues import PROBES_A_SIDE
from irm_core.methods.irmv1 import IrmV1
from irm_core.runs import run_id
from irm_core.ui import access, state
from tests.pages import components, open_page, press, words
from tests.queueing import submit


def scene(page):
    (found,) = components(page, "planes")
    return found


def reliance(frame):
    """How many answers change if the plane is mirrored left to right, and top to bottom."""
    answers = np.frombuffer(bytes.fromhex(frame["probes"]), "uint8") >= 128
    grid = answers.reshape(PROBES_A_SIDE, -1)
    return (grid != grid[:, ::-1]).mean(), (grid != grid[::-1]).mean()


def finished(page):
    assert state.queue().wait_until_idle(120)
    page.run()
    assert not (page.exception or page.error)
    return {model["name"]: model["frames"][-1] for model in scene(page)["models"]}


@pytest.fixture
def gate(monkeypatch):
    """The queue starts no job until this is set."""
    opened, work = threading.Event(), state.queue()._work
    monkeypatch.setattr(state.queue(), "_work", lambda: opened.wait() and work())
    yield opened
    state.queue().close(timeout=0)
    opened.set()


def test_it_opens_on_shipped_runs_whose_boundary_swings_when_the_penalty_starts():
    page = open_page("playground")
    assert not (state.queue().active() or Store().runs())
    erm, irmv1 = (model["frames"] for model in scene(page)["models"])
    (warm,) = [f for f in irmv1 if f["step"] == scene(page)["player"]["penaltyStarts"]]
    for cue, shortcut in map(reliance, (erm[-1], warm)):
        assert shortcut > 0.6 and cue < 0.4
    cue, shortcut = reliance(irmv1[-1])
    assert cue > 0.8 and shortcut < 0.2
    assert "Follows the shortcut" in words(page) and "Invariant" in words(page)


@pytest.mark.parametrize(
    ("link", "name", "keeps_shortcut"),
    [
        ({"beta_2": "0.1"}, "IRMv1", True),
        ({"label_noise": "0"}, "ERM", False),
        ({"penalty_weight": "10"}, "IRMv1", True),
    ],
)
@pytest.mark.slow
def test_the_things_to_try_turn_out_as_the_page_says(link, name, keeps_shortcut):
    gap = finished(open_page("playground", **link))[name]["gap"]
    assert gap > 0.5 if keeps_shortcut else gap < 0.05


def test_a_slider_changes_its_own_setting_and_overtakes_the_runs_before_it(gate):
    page = open_page("playground", beta_2="0.4", seed="2", step="20")
    elsewhere = submit(state.queue(), RunConfig(method="erm"))
    page.slider(key="url:label_noise").set_value(0.1).run()
    first, method, erm = state.queue().active()
    usual = RunConfig(dataset="two-cues", method="irmv1", seed=2).resolve()
    task = {"train_betas": (0.1, 0.4), "label_noise": 0.1}
    assert first is elsewhere and method.task.config == usual.with_values(**task)
    assert erm.id == run_id(RunConfig(dataset="two-cues", method="erm", seed=2, **task))
    assert set(page.query_params) == {"beta_2", "seed", "label_noise"}


def test_a_cancelled_run_waits_to_be_asked_for_again(gate):
    page = open_page("playground", penalty_weight="7")
    (job,) = state.queue().active()
    assert job.task.config.penalty_weight == 7
    state.queue().cancel(job.id)
    page.run()
    assert not state.queue().active() and scene(page)["models"][1]["remark"] == "not trained"
    press(page, "Train again")
    assert [each.id for each in state.queue().active()] == [job.id]


@pytest.mark.parametrize("method", sorted(set(methods.BUILT_IN) - {"erm", "grayscale"}))
def test_every_method_can_be_chosen(method, gate):
    page = open_page("playground", method=method, seed="9")
    assert not (page.error or page.warning)
    assert [job.task.config.method for job in state.queue().active()] == [method, "erm"]


def test_a_run_that_diverges_says_so():
    @register
    class Wild(IrmV1):
        name = "wild"

        def penalty(self, step):
            return super().penalty(step) * float("nan")

    page = open_page("playground", method="wild")
    finished(page)
    assert scene(page)["models"][1]["remark"] == "diverged"
    assert "Diverged at step 1" in words(page) and "wild is untuned" in words(page)


def test_a_bad_link_is_named_and_the_rest_is_shown():
    bad = {"beta_1": "nan", "label_noise": "0.9", "penalty_weight": "-1", "seed": "x", "step": "²"}
    page = open_page("playground", method="erm", **bad)
    assert len(page.warning) == 6 and not state.queue().active()
    assert scene(page) == scene(open_page("playground"))


def test_a_read_only_server_shows_the_points_and_trains_nothing(monkeypatch):
    monkeypatch.setenv("IRM_LAB_READ_ONLY", "1")
    page = open_page("playground", beta_1="0.5")
    assert access.READ_ONLY in words(page) and not state.queue().active()
    assert [each["beta"] for each in scene(page)["environments"]] == [0.5, 0.2, 0.9]


def test_the_datasets_page_shows_its_points_at_any_beta():
    def share_disagreeing(environment):
        return np.mean([(height > 0) != label for _, height, label in environment["points"]])

    shown = scene(open_page("datasets", dataset="two-cues", beta="1"))["environments"]
    assert list(map(share_disagreeing, shown)) == pytest.approx([0.1, 0.2, 1], abs=0.08)
