from itertools import product

import pytest
import torch
from torch import nn

from irm_core import RunConfig, methods, train
from irm_core.common.errors import InputError
from irm_core.models import building
from irm_core.models.kinds import NETWORKS, Architecture
from irm_core.training.trainer import Trainer
from tests.datasets import made_up
from tests.datasets.made_up import CPU, config, images, load

SIZES = {(label, attribute): 6 for label in range(3) for attribute in range(3)}
FINE_TUNED = "resnet18-pretrained"
FOR_IMAGES = {name: NETWORKS[name] for name in NETWORKS.reserved}
END_TO_END = [name for name, kind in FOR_IMAGES.items() if not kind.frozen]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    made_up.table(folder, SIZES)
    return folder


def trainer(root, network, method="erm", **fields):
    own = {"settings": {"probe_steps": 1}} if method == "rebalance" else {}
    usual = {"network": network, "method": method, "batch_size": 2, "environment_size": 3}
    data = load(root=root, **usual)
    return Trainer(config(root=root, **usual | own | fields), data, CPU), data


RESNETS = ("resnet18", FINE_TUNED)


@pytest.mark.parametrize(
    ("method", "network"),
    [
        *product(methods.ORIGINAL, [name for name in FOR_IMAGES if name not in RESNETS]),
        # These methods each treat the body differently, and a step of a ResNet takes seconds.
        *product(["irm-game", "sparse-irm", "bloc-irm"], RESNETS),
    ],
)
def test_every_method_trains_every_network(root, weights, method, network):
    """With SAM, which does all that a plain step does, and with the penalty on."""
    learner, data = trainer(root, network, method, recipe="sam", warmup=0.0, steps=3)
    learner.steps_done = 1  # past SparseIRM's start of pruning
    learner.example_weights = learner.method.example_weights(lambda _: learner.method.network)
    before = [weight.clone() for weight in learner.method.network.body.parameters()]
    loss, _ = learner.step()
    after = learner.method.network.body.parameters()
    assert loss.isfinite() and not all(map(torch.equal, before, after))
    logits = learner.method.model().eval()(images(data.test.agree)[:2])
    assert logits.shape == (2, 3) and logits.isfinite().all()


@pytest.mark.parametrize("network", END_TO_END)
def test_first_weights_come_from_the_given_generator_alone(weights, network):
    def first_weights(seed):
        shape = Architecture(network, (3, 16, 16), 2, 4)
        return building.build(shape, torch.Generator().manual_seed(seed)).state_dict()

    first, again, other = first_weights(0), first_weights(0), first_weights(1)
    assert all(first[name].equal(again[name]) for name in first)
    moved = {name for name in first if not first[name].equal(other[name])}
    matrices = {name for name in first if first[name].dim() > 1}
    assert moved == ({"head.weight"} if NETWORKS[network].pretrained else matrices)


@pytest.mark.parametrize(("network", "steps"), [("resnet18", 1), (FINE_TUNED, 0)])
def test_batch_norm_advances_once_a_step_unless_pretrained(root, weights, network, steps):
    learner, _ = trainer(root, network, recipe="sam")
    norm = learner.method.network.body.backbone.resnet.bn1
    before = {name: value.clone() for name, value in norm.state_dict().items()}
    learner.step()
    unchanged = all(value.equal(before[name]) for name, value in norm.state_dict().items())
    assert unchanged == (steps == 0)
    assert getattr(norm, "num_batches_tracked", 0) == steps


@pytest.mark.parametrize("network", END_TO_END)
def test_a_stored_model_gives_the_runs_accuracy(tmp_path, weights, network):
    root = made_up.tree(tmp_path / "set", count=2)
    run = train(config(root=root, network=network, steps=1))
    tested, model = load(root=root).test.domains["sketch"], run.load_model()
    right = (model(images(tested))[:, 0] > 0) == tested.labels
    assert right.double().mean() == run.curve().acc.iloc[-1]
    assert model(torch.rand(1, 3, 30, 40)).shape == (1, 1)
    assert (run.config.hidden is None) == ("resnet" in network)


@pytest.mark.parametrize("network", END_TO_END)
def test_the_oracle_cannot_see_colour_with_any_network(weights, network):
    shape = Architecture(network, (2, 14, 14), 2, 4, sum_channels=True)
    model: nn.Module = building.build(shape, torch.Generator()).eval()
    red = torch.rand(2, 2, 14, 14) * torch.tensor([1, 0])[:, None, None]
    assert model(red).equal(model(red.flip(1)))
    seeing = building.build(Architecture(network, (2, 14, 14), 2, 4), torch.Generator()).eval()
    assert not seeing(red).equal(seeing(red.flip(1)))


def test_a_step_that_cannot_fit_is_refused_with_the_limit(root, monkeypatch):
    with pytest.raises(InputError, match=r"50,000 images .* the limit is 4 GB\. .* at most 15,943"):
        train(RunConfig(network="resnet18", batch_size="full"), device="cpu")
    monkeypatch.setenv("IRM_LAB_STEP_GB", "0.001")
    with pytest.raises(InputError, match=r"the limit is 0\.001 GB"):
        train(config(root=root, network="resnet18", batch_size="full"))


def test_batch_norm_on_one_image_is_refused():
    with pytest.raises(InputError, match="at least 2 images"):
        train(RunConfig(method="erm", network="resnet18", batch_size=1, train_betas=[0.1]))
