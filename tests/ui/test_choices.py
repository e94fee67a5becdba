"""What a person types or is offered means what it says."""

import pytest

from irm_core import InputError, RunConfig
from irm_core.config import parsing
from irm_core.experiments.grid import Sweep
from irm_core.runs import run_id
from irm_core.ui import display, links, state
from tests.commands import irm_lab
from tests.pages import TINY, charts, open_page, press, words


def sweep_page(text):
    return open_page("compare", source="sweep", methods="rex", **{"values.penalty_weight": text})


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("10,100,1000", ["10", "100", "1,000"]),
        ("100,200,300", ["100", "200", "300"]),
        ("100, 10,000", ["100", "10,000"]),
        ("1,024,2,048", ["1,024", "2,048"]),
        ("0,5; 1,5", ["0.5", "1.5"]),
    ],
)
def test_a_list_is_read_as_it_was_meant(text, meant):
    assert charts(sweep_page(text))[0]["layout"]["xaxis"]["ticktext"] == meant


@pytest.mark.parametrize("text", ["10,100, 1000", "1,000,100", "1,500; 2,500", "0,1, 0,2"])
def test_a_list_with_two_readings_is_refused(text):
    assert "without commas inside them" in words(sweep_page(text))


def test_commands_read_grouped_thousands_too():
    planned = irm_lab("sweep", "--penalty-weights", "100,10,000", "--dry-run", "--json").json
    assert [run["config"]["penalty_weight"] for run in planned] == [100, 10_000]
    assert parsing.seeds("7,1,000") == [7, 1000]
    with pytest.raises(InputError, match="one number or several"):
        parsing.ungrouped("1,000,100")


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("--vary hidden=16 --vary hidden=100,200", "hidden"),
        ("--batch-sizes 16 --vary batch-size=100,200", "batch_size"),
        ("--vary seed=16,100 --seeds 200", "seed"),
    ],
)
def test_two_lists_for_one_setting_are_joined(flags, name):
    planned = irm_lab("sweep", *flags.split(), "--dry-run", "--json").json
    assert [run["config"][name] for run in planned] == [16, 100, 200]


def test_a_repeated_setting_keeps_the_last_and_says_so():
    flags = ["--set", "lower_steps=1", "--set", "lower_steps=2"]
    result = irm_lab("sweep", *flags, "--dry-run", "--json")
    assert result.json[0]["config"]["settings"]["lower_steps"] == 2
    assert "the last, 2, is used" in result.err


def test_a_command_says_when_it_converts_a_length():
    flags = ["sweep", "--steps", "20", "--batch-sizes", "16,64", "--dry-run", "--hold"]
    assert "turns --steps into the epochs" in irm_lab(*flags, "epochs").err
    assert "turns" not in irm_lab(*flags, "steps").err


@pytest.mark.parametrize(("typed", "held"), [("steps", "epochs"), ("epochs", "steps")])
def test_a_typed_length_is_the_one_that_is_held(typed, held, monkeypatch):
    asked = []
    monkeypatch.setattr(
        state.queue(),
        "submit",
        lambda tasks, *_: asked.append(Sweep({task.id: task.config for task in tasks})),
    )
    chosen = {"methods": "erm", "batch_sizes": "16,64", "seeds": "0", typed: "3"}
    page = open_page("batch_size", hold=held, **chosen)
    press(page, "Start the sweep")
    assert [getattr(config, typed) for config in asked[0].configs.values()] == [3, 3]


@pytest.mark.parametrize(("betas", "cause"), [("0.1,0.15", "closer"), ("0.1,0.4", "further apart")])
def test_moved_defaults_are_explained_in_the_right_direction(betas, cause):
    assert f"values that are {cause}" in words(open_page("train", train_betas=betas))


def test_a_closed_panel_draws_nothing_and_its_settings_still_count(store):
    page = open_page("train", [], method="erm", **TINY)
    assert {box.key for box in page.text_input} == {"url:train_betas", "url:seeds"}
    press(page, "Train")
    assert state.queue().wait_until_idle(120)
    assert [(run.steps, run.config.hidden) for run in store.runs()] == [(20, 8)]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"method": "rex", "train_betas": [0.1, 0.15], "batch_size": "full", "steps": 9},
        {"dataset": "colored-fmnist", "settings": {"lower_steps": 3}, "rescale_loss": False},
        {"method": "irmv1", "preset": "full-batch", "recipe": "sam", "network": "convnet"},
    ],
)
def test_a_link_to_train_asks_for_the_same_runs(fields, monkeypatch):
    asked = []
    monkeypatch.setattr(
        state.queue(),
        "submit",
        lambda tasks, *_: asked.append(Sweep({task.id: task.config for task in tasks})),
    )
    configs = [RunConfig(**fields, seed=seed).resolve() for seed in (4, 7)]
    press(open_page("train", **links.to_train(configs)), "Train")
    assert list(asked[0].configs) == list(map(run_id, configs))


def test_text_on_a_page_holds_no_invisible_character():
    command = "irm-lab data --download weights --data C:\\x www.a.org a@b.org :smile: a -> b"
    assert display.plain(command).isascii()


def test_a_request_that_was_on_its_way_does_not_undo_what_the_page_set():
    page = open_page("train", lr="0.1")
    press(page, "Reset")
    assert page.text_input("url:lr").set_value("0.1").run().query_params == {}
    assert page.text_input("url:lr").set_value("0.1").run().query_params == {"lr": "0.1"}
