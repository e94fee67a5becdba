"""Each saving in a step gives what the plain computation gives."""

import pytest
import torch
from torch.testing import assert_close

from irm_core.batches.batching import batches, index_stream
from irm_core.methods import Step
from irm_core.methods.adam import Adam
from irm_core.methods.outputs import Outputs
from tests import toy


def seeded():
    return torch.Generator().manual_seed(0)


def test_batches_drawn_together_are_those_drawn_one_by_one():
    environments = toy.data(sizes=(700, 90, 450)).train
    weights = [torch.arange(len(environment)) / 7 for environment in environments]
    network, source = toy.trainer("erm").method.network, seeded()
    streams = [index_stream(environment, 200, source) for environment in environments]
    drawn = batches(environments, 200, seeded(), weights=weights, network=network)
    for _ in range(10):
        batch, rows = next(drawn), [next(stream) for stream in streams]
        chosen = list(zip(environments, rows, strict=True))
        assert batch.inputs.equal(torch.cat([env.inputs(own) for env, own in chosen]))
        assert_close(batch.labels, [env.labels[own] for env, own in chosen])
        assert_close(list(batch.indices), rows)
        assert_close(batch.weights, [own / 7 for own in rows])


@pytest.mark.parametrize("logits", [1, 3])
def test_stacked_risks_are_each_environments_own_at_any_size_of_logit(logits):
    source, environments, expected = seeded(), [], []
    for size, weighted in [(5, True), (5, True), (5, False), (3, False), (5, False)]:
        values = torch.randn(size, logits, generator=source) * torch.logspace(-1, 3, size)[:, None]
        labels = torch.randint(max(logits, 2), (size,), generator=source)
        weights = torch.rand(size, generator=source) if weighted else None
        environments.append(Outputs([], values, labels, weights))
        full = values if logits > 1 else torch.cat([torch.zeros_like(values), values], dim=1)
        losses = torch.nn.functional.cross_entropy(full, labels, reduction="none")
        expected.append((losses * weights if weighted else losses).mean())
    assert_close(Step(environments, None, 0, False).risks(), torch.stack(expected))


def test_adam_equals_torchs_whatever_the_layout_in_memory():
    source = seeded()
    ours = torch.randn(2, 3, 4, 5, generator=source).to(memory_format=torch.channels_last)
    theirs = ours.contiguous().requires_grad_()
    adam, reference = Adam([ours]), torch.optim.Adam([theirs], lr=0.01, weight_decay=0.3)
    adam.shrink = 0.3
    for _ in range(70):
        theirs.grad = torch.randn(2, 3, 4, 5, generator=source)
        adam.step([theirs.grad], 0.01)
        reference.step()
    assert_close(ours, theirs.detach())


def test_a_weight_that_only_decays_becomes_zero_and_never_subnormal():
    weights = torch.linspace(-0.1, 0.1, 50)
    adam, smallest = Adam([weights]), torch.finfo().tiny
    adam.shrink = 4e-3
    for _ in range(2500):
        adam.step([torch.zeros(50)], 3e-3)
    assert not weights.any()
    assert not ((adam._means[0].abs() < smallest) & (adam._means[0] != 0)).any()
