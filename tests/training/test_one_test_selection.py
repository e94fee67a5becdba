"""Picking the checkpoint at β = 0.9 alone."""

import pytest
import torch

from irm_core import RunConfig
from irm_core.scores.checkpoint import Checkpoint
from irm_core.scores.evaluation import ShiftScore
from irm_core.training import selection


@pytest.mark.parametrize(("rule", "step"), [("beta-0.9-validation", 3), ("worst-validation", 2)])
def test_one_test_prefers_a_model_that_opposes_the_shortcut(monkeypatch, rule, step):
    validation = iter([(0.9, 0.1), (0.68, 0.68), (0.5, 0.8), (0.7, 0.6)])
    monkeypatch.setattr(selection, "score", lambda *_: ShiftScore(*next(validation), chance=0.5))
    selector = selection.Selector(RunConfig(selection=rule).resolve(), None)
    for done in range(1, 5):
        on_test_images = ShiftScore(done / 4, done / 4, chance=0.5)
        selector.offer(Checkpoint(done, on_test_images), torch.nn.Identity())
    assert selector.checkpoint.step == step
