import contextlib
import math
import pickle
import shlex

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irm_core import InputError, RunConfig, datasets, methods
from irm_core.config import FIELDS, parsing, presets
from irm_core.config.command import train_command
from irm_core.datasets.images.photographs import Photographs
from irm_core.methods import recipes
from irm_core.runs.run import run_id
from irm_core.scores.betas import DEFAULT_GRID


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"train_betas": [0.1, 1.5]}, "from 0 to 1; got 1.5"),
        ({"train_betas": [0.1, math.nan]}, "from 0 to 1; got nan"),
        ({"train_betas": "0.1,0.2"}, "must be a list"),
        ({"train_betas": [0.1] * 17}, "1 to 16 training β values; got 17"),
        ({"train_betas": [0.1], "method": "rex"}, "at least 2 training environments; got 1"),
        ({"label_noise": 0.7}, "from 0 to 0.5; got 0.7"),
        ({"batch_size": 0}, "from 1 to 1,000,000; got 0"),
        ({"batch_size": 2.5}, "whole number.*got 2.5"),
        ({"batch_size": True}, "got True"),
        ({"hidden": 10**9}, "from 1 to 2,048; got 1000000000"),
        ({"lr": math.inf}, "got inf"),
        ({"seed": -1}, "got -1"),
        ({"epochs": 3, "steps": 4}, "not both"),
        ({"method": "IRMv1"}, "'IRMv1'. Choose from: erm, .*Did you mean irmv1"),
        ({"method": None}, "Unknown method None"),
        ({"dataset": "mnist"}, "Unknown dataset 'mnist'. Choose from: colored-mnist"),
        ({"network": "vit"}, "'vit'. Choose from: mlp"),
        ({"held_out": "sketch"}, "has no domains"),
        ({"settings": {"lower_steps": 0}}, "lower_steps must be a whole number from 1 to 50"),
        ({"settings": {"radius": 0.1}}, "'radius'. Choose from: lower_steps, lower_rate"),
        ({"method": "erm", "settings": {"x": 1}}, "no settings of its own"),
    ],
)
def test_bad_values_are_named_with_what_is_allowed(fields, message):
    with pytest.raises(InputError, match=message):
        RunConfig(**fields)


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("ab1.-", max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab"), inner, max_size=2),
    max_leaves=4,
)


@given(value=anything)
def test_any_value_in_any_field_gives_a_config_or_a_clear_error(value):
    for name in (*FIELDS, "settings"):
        try:
            config = RunConfig(**{name: value}).resolve()
        except InputError as error:
            assert str(error).endswith((".", "?")), name
        else:
            assert config.resolve() == config, name


@pytest.mark.parametrize("preset", presets.PRESETS)
@pytest.mark.parametrize("recipe", recipes.RECIPES)
@pytest.mark.parametrize("method", methods.BUILT_IN)
def test_a_resolved_config_is_complete_and_survives_a_round_trip(method, recipe, preset):
    config = RunConfig(method=method, recipe=recipe, preset=preset).resolve()
    assert None not in (config.lr, config.hidden, config.batch_size, config.epochs or config.steps)
    assert set(config.settings) == {
        name for name, setting in config.declared_settings().items() if not setting.optional
    }
    assert RunConfig(**config.to_dict()).resolve() == config
    assert RunConfig.from_record(config.to_dict()) == pickle.loads(pickle.dumps(config)) == config


def test_the_id_ignores_spelling_and_fields_that_do_not_apply():
    plain = RunConfig(method="erm", lr=1.0, batch_size=64, train_betas=(0.0, 0.2))
    spelled = plain.with_values(
        lr=1, batch_size=np.int64(64), train_betas=np.array([-0.0, 0.2]), penalty_weight=5
    )
    assert run_id(spelled) == run_id(plain) != run_id(plain.with_values(seed=1))


def test_raising_a_revision_changes_the_id(monkeypatch):
    before = run_id(RunConfig(method="rex"))
    monkeypatch.setattr(methods.get("rex"), "revision", 99)
    assert run_id(RunConfig(method="rex")) != before


def test_the_default_penalty_weight_follows_the_spread_of_the_training_betas():
    def weight(**fields):
        return RunConfig(**fields).resolve().penalty_weight

    assert weight(train_betas=[0.1, 0.3]) == pytest.approx(weight() / 4, rel=0.01)
    assert weight(train_betas=[0.1, 0.15, 0.2]) == pytest.approx(1.5 * weight(), rel=0.01)
    assert weight(train_betas=[0.2, 0.2]) == weight(train_betas=[0.1, 0.2]) == weight()
    assert weight(train_betas=[0.1, 0.15], penalty_weight=7) == 7


def test_closer_training_betas_get_a_gain_and_a_longer_run_unless_these_are_given():
    usual, close = (RunConfig(train_betas=[0.1, beta]).resolve() for beta in (0.15, 0.125))
    assert close.loss_gain == pytest.approx(4 * usual.loss_gain, rel=0.01)
    assert close.epochs == 2 * usual.epochs
    assert RunConfig(train_betas=[0.1, 0.125], epochs=5).resolve().epochs == 5
    assert RunConfig(method="erm", train_betas=[0.1, 0.125]).resolve().epochs == 30


@pytest.mark.parametrize(
    ("betas", "tuned_at"),
    [
        (None, None),
        ([0.1, 0.18], None),
        ([0.15, 0.15], None),
        ([0.1, 0.16], [0.1, 0.15]),
        ([0.2, 0.21], [0.1, 0.15]),
    ],
)
def test_defaults_start_from_the_search_that_needs_the_least_scaling(betas, tuned_at):
    config = RunConfig(train_betas=betas)
    values = presets.tuning_of(config)["values"]
    assert values.get("train_betas") == tuned_at
    assert config.resolve().lr == values["lr"]
    assert config.resolve().train_betas == tuple(betas or (0.1, 0.2))


def test_the_command_keeps_users_text_as_one_word():
    config = RunConfig.from_record({"dataset": "pacs", "method": "erm", "held_out": "a; rm $x"})
    assert shlex.split(train_command(config))[-2:] == ["--held-out", "a; rm $x"]


@pytest.mark.parametrize(("dataset", "is_ours"), [("two-cues", True), ("mine", False)])
def test_the_command_asks_for_the_file_of_a_users_dataset(dataset, is_ours):
    config = RunConfig.from_record({"dataset": dataset, "method": "erm"})
    assert ("--plugin" not in train_command(config)) == is_ours


@pytest.mark.parametrize("text", ["0.1,0.2", " 0.1, 0.2, ", "0.1 0.2", "0,1; 0,2", ".1;.2"])
def test_betas_are_read_as_people_type_them(text):
    assert parsing.betas(text) == [0.1, 0.2]


def test_decimal_commas_without_a_semicolon_are_not_misread():
    with pytest.raises(InputError, match="ambiguous"):
        parsing.betas("0,1 0,1")


def test_grids():
    assert parsing.grid("0.05:0.95:0.05") == DEFAULT_GRID
    assert parsing.grid("0:1:0.4") == (0, 0.4, 0.8)
    assert parsing.grid("0.9") == (0.9,)


@pytest.mark.parametrize("text", ["0.9:0.1:0.1", "0:1:0", "0:2:0.1", "0:1", "nan", "0:1:1e-9", ""])
def test_bad_grids_are_refused(text):
    with pytest.raises(InputError):
        parsing.grid(text)


def test_seeds():
    assert parsing.seeds("7, 0-2") == [7, 0, 1, 2]
    with pytest.raises(InputError, match="at most 10,000"):
        parsing.seeds("0-9999999999")


@pytest.mark.parametrize("method", methods.BUILT_IN)
@pytest.mark.parametrize("dataset", datasets.DATASETS)
def test_making_a_config_reads_no_dataset(dataset, method, monkeypatch):
    monkeypatch.setattr(Photographs, "location", lambda *_: pytest.fail("It looked for files."))
    with contextlib.suppress(InputError):
        assert RunConfig(dataset=dataset, method=method).dataset == dataset
