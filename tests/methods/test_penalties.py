"""The public penalties against nested autograd, and the manual's loop."""

import itertools
import runpy

import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from irm_core import InputError, penalties
from tests import references
from tests.commands import ROOT

SITES = (7, -1, 3)


def batch(logits, sizes):
    """Shuffled rows, with environments of unequal size that are not numbered from 0."""
    source = torch.Generator().manual_seed(0)
    sites = torch.tensor([SITES[place] for place, size in enumerate(sizes) for _ in range(size)])
    sites = sites[torch.randperm(len(sites), generator=source)]
    features, weight, bias = (
        torch.randn(shape, generator=source, dtype=torch.float64, requires_grad=True)
        for shape in [(len(sites), 4), (logits, 4), (logits,)]
    )
    labels = torch.randint(max(logits, 2), (len(sites),), generator=source)
    return features, (weight, bias), labels, sites


def slow_coral(batches):
    def covariance(rows):
        centred = rows - rows.mean(dim=0)
        return sum(torch.outer(row, row) for row in centred) / (len(rows) - 1)

    return references.mean(
        (a.mean(dim=0) - b.mean(dim=0)).square().mean()
        + (covariance(a) - covariance(b)).square().mean()
        for (a, _), (b, _) in itertools.combinations(batches, 2)
    )


def public(name, features, logits, labels, sites, **options):
    given = {"coral": [features], "irmv1": [logits, labels], "vrex": [logits, labels]}
    return getattr(penalties, name)(*given.get(name, [features, logits, labels]), sites, **options)


@pytest.mark.parametrize("sizes", [(5, 9), (4, 7, 2)])
@pytest.mark.parametrize("logits", [1, 2, 4])
@pytest.mark.parametrize(
    ("name", "unbiased"),
    [
        *itertools.product(["irmv1", "vrex", "irmv0"], [False, True]),
        *itertools.product(["fishr", "coral"], [False]),
    ],
)
def test_a_penalty_equals_its_reference_in_value_and_gradient(name, unbiased, logits, sizes):
    features, head, labels, sites = batch(logits, sizes)
    batches = [(features[sites == site], labels[sites == site]) for site in SITES[: len(sizes)]]
    expected = {
        "irmv1": lambda: references.irmv1(batches, head, unbiased),
        "vrex": lambda: references.rex(batches, head, unbiased),
        "irmv0": lambda: references.irmv0(batches, head, unbiased),
        "fishr": lambda: references.fishr(batches, head, False, None),
        "coral": lambda: slow_coral(batches),
    }[name]()
    options = {"unbiased": True} if unbiased else {}
    actual = public(name, features, features @ head[0].T + head[1], labels, sites, **options)
    ours, theirs = (
        torch.autograd.grad(value, [features, *head], materialize_grads=True)
        for value in (actual, expected)
    )
    assert theirs[0].abs().max() > 1e-4
    assert_close([actual, *ours], [expected, *theirs])


def test_a_batch_may_come_in_the_forms_that_loops_have():
    features, _, labels, sites = batch(1, (5, 9))
    logits = features[:, :1].float()
    usual = penalties.irmv1(logits, labels, sites)
    assert penalties.irmv1(logits[:, 0], labels[:, None].float(), sites.numpy()) == usual
    shuffled = pd.Series(sites.tolist(), index=range(14, 0, -1))
    assert penalties.irmv1(logits, labels.bool(), shuffled) == usual
    assert penalties.irmv1(logits.bfloat16(), labels, sites).dtype == torch.float32


@pytest.mark.parametrize("sizes", [(6,), (6, 1), (1, 1)])
@pytest.mark.parametrize("name", ["vrex", "fishr", "coral"])
def test_a_batch_with_nothing_to_compare_costs_nothing(name, sizes):
    features, _, labels, sites = batch(4, sizes)
    options = {"unbiased": True} if name == "vrex" else {}
    penalty = public(name, features, features, labels, sites, **options)
    penalty.backward()
    assert penalty == 0
    assert not features.grad.any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": [0, 1, 1]}, "labels must have one value for each of the 4 rows"),
        ({"labels": [-1, 1, 1, 1]}, "labels must be from 0 to 1; got -1"),
        ({"labels": [0.5, 1, 1, 1]}, "labels must be whole numbers; got 0.5"),
        ({"environments": list("aabb")}, "environments must be whole numbers"),
        ({"environments": [0, 0, 1, float("nan")]}, "environments must be whole numbers"),
        ({"logits": torch.zeros(4, 2, 2)}, "logits must be N×C"),
        ({"logits": [0.0] * 4}, "logits must be a torch tensor"),
        ({"features": torch.zeros(3, 2)}, "features has 3 rows"),
    ],
)
def test_a_bad_batch_is_refused_by_name(changes, message):
    good = {"features": torch.zeros(4, 2), "logits": torch.zeros(4), "labels": [0, 1, 0, 1]}
    with pytest.raises(InputError, match=message):
        penalties.irmv0(**good | {"environments": [0, 0, 1, 1]} | changes)


def test_the_manuals_loop_drops_a_shortcut_that_plain_training_takes():
    example = ROOT / "docs" / "examples" / "own_loop.py"
    assert example.read_text() in (ROOT / "docs" / "own-method.md").read_text(encoding="utf-8")
    source = torch.Generator().manual_seed(0)

    def rows(betas):
        def flipped(bits, rate):
            return bits ^ (torch.rand(len(bits), generator=source) < rate)

        site, cause = torch.arange(4000) % 2, torch.randint(2, (4000,), generator=source)
        label = flipped(cause, 0.25)
        shortcut = flipped(label, torch.tensor(betas)[site])
        return torch.stack([cause, shortcut], dim=1) * 2.0 - 1, label, site

    training, (x, y, _) = rows([0.05, 0.3]), rows([0.9, 0.9])

    def shifted_accuracy(**options):
        model = torch.nn.Linear(2, 2)
        for parameter in model.parameters():
            torch.nn.init.zeros_(parameter)
        runpy.run_path(str(example))["fit"](model, [training] * 3, **options)
        return (model(x).argmax(dim=1) == y).float().mean()

    assert shifted_accuracy(weight=1.0) < 0.2
    assert shifted_accuracy() > 0.7
