"""register_network: a user's module as the body."""

import runpy

import numpy as np
import pytest
import torch
from torch import nn

from irm_core import InputError, RunConfig, from_arrays, methods, register_network, train
from irm_core.common import IrmLabError
from irm_core.config.command import train_command
from irm_core.models.kinds import NETWORKS
from irm_core.results.groups import group_by_seed
from irm_core.runs.run import run_id
from tests.commands import ROOT, irm_lab

X = np.random.default_rng(0).normal(size=(90, 4))


@pytest.fixture
def config():
    data = from_arrays(X, X[:, 0] > 0, environment=np.arange(90) % 3)
    usual = {"dataset": "table", "data": data, "network": "mine", "method": "erm", "steps": 3}
    return lambda **fields: RunConfig(**usual | fields)


def awkward(shape):
    """With a frozen layer, a lazy one, shared weights, batch norm and dropout."""
    frozen, twice = nn.Linear(shape[0], 6).requires_grad_(False), nn.Linear(5, 5, bias=False)
    nn.init.ones_(frozen.bias)
    return nn.Sequential(frozen, nn.LazyLinear(5), twice, nn.BatchNorm1d(5), twice, nn.Dropout())


def test_the_manuals_example_runs():
    assert runpy.run_path(ROOT / "docs/examples/own_network.py")["run"].held_out_acc > 0.9


@pytest.mark.parametrize("method", sorted(methods.BUILT_IN.keys() - {"grayscale"}))
def test_every_method_trains_it_and_leaves_its_frozen_layers(config, method):
    register_network("mine")(awkward)
    short = {name: 2 for name in config(method=method).declared_settings() if "_steps" in name}
    run = train(config(method=method, settings=short))
    biases = [v for k, v in run.load_model().state_dict().items() if k.endswith("module.0.bias")]
    assert biases and all(bias.eq(1).all() for bias in biases)
    assert (run.predict(X[2::3]).prediction == (X[2::3, 0] > 0)).mean() == run.held_out_acc


@pytest.mark.parametrize("method", ["erm", "irmv1", "irm-game", "bloc-irm"])
def test_a_body_without_weights_is_a_linear_model_or_is_refused(config, method):
    register_network("mine")(lambda shape: nn.Flatten())
    if method == "bloc-irm":
        with pytest.raises(InputError, match="no weights to train"):
            train(config(method=method))
    else:
        assert train(config(method=method)).status == "finished"


def test_it_takes_coloured_digits_with_their_channels_summed_too():
    register_network("mine")(lambda s: nn.Sequential(nn.Conv2d(s[0], 1, 7, 7), nn.Flatten()))
    run = train(RunConfig(network="mine", method="grayscale", steps=1))
    assert run.flip_rate == 0


def test_a_run_repeats_and_neither_uses_nor_moves_the_global_generator(config, store):
    register_network("mine")(awkward)
    weights = []
    for outside in (1, 2):
        before = torch.manual_seed(outside).get_state()
        run = train(config())
        assert torch.get_rng_state().equal(before)
        weights.append((run.folder / "weights.safetensors").read_bytes())
        store.delete([run.id])
    assert weights[0] == weights[1]


def test_a_module_that_is_handed_over_stays_untrained_and_in_its_mode(config):
    pretrained = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3).eval())
    before = pretrained[0].weight.clone()
    register_network("mine")(lambda shape: pretrained)
    norm = train(config()).load_model()[-1].body.module[1]
    assert pretrained[0].weight.equal(before) and norm.num_batches_tracked == 0


def test_an_edit_gives_new_runs_and_results_open_without_the_network(config, store):
    width = 3
    register_network("mine")(lambda shape: nn.Linear(shape[0], width))
    run = train(config())
    assert train(config()).cached and "--plugin" in train_command(run.config)
    width = 4
    assert run_id(config()) != run.id
    with pytest.raises(IrmLabError, match="was edited"):
        run.load_model()

    del NETWORKS["mine"]
    assert irm_lab("runs", "--json").json[0]["held_out_acc"] == run.held_out_acc
    assert "mine" in group_by_seed(store.runs())[0].title
    with pytest.raises(IrmLabError, match="not registered"):
        store.get(run.id).load_model()


@pytest.mark.parametrize(
    ("factory", "cause"),
    [
        (lambda shape: None, "returns a NoneType"),
        (lambda shape: nn.Linear(7, 2), r"fails on inputs of shape \(4,\)"),
        (lambda shape: nn.Unflatten(1, (2, 2)), r"N×d.*\(3, 2, 2\)"),
        (nn.Linear(4, 2), "takes a function"),
    ],
)
def test_a_network_that_cannot_be_used_says_why(config, factory, cause):
    with pytest.raises(InputError, match=cause):
        register_network("mine")(factory)
        train(config())


def test_an_edited_network_answers_only_if_it_gives_the_same_outputs(config):
    def register(activation, remark):
        register_network("mine")(
            lambda shape: remark and nn.Sequential(nn.Linear(4, 3), activation())
        )

    register(nn.ReLU, "first")
    run, rows = train(config()), torch.randn(5, 4)
    before = run.load_model()(rows)
    register(nn.ReLU, "second")
    assert run_id(config()) != run.id and run.load_model()(rows).equal(before)
    register(nn.Tanh, "first")
    with pytest.raises(IrmLabError, match="was edited after this run"):
        run.predict(rows)
