import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from irm_core import RunConfig, datasets, train
from irm_core.batches.predicting import answers
from irm_core.datasets.environments import ShiftSet, TensorEnvironment
from irm_core.datasets.shifts import colouring
from irm_core.scores.evaluation import Domain, DomainScore, ShiftScore
from irm_core.training.loop import load_data
from irm_core.training.scoring import score
from tests.records import scored
from tests.toy import CPU

shares = st.floats(0, 1)


def test_the_exact_curve_agrees_with_environments_sampled_the_ordinary_way():
    run = train(RunConfig(method="erm", hidden=16, steps=150, train_betas=[0.25, 0.3], lr=0.01))
    assert 0.05 < run.acc_gap < 0.85, "the model should use both shape and colour"
    images, clean = datasets.get("colored-mnist").images("test")
    images, clean = np.tile(images / np.float32(255), (5, 1, 1)), np.tile(clean, 5)
    source, model = np.random.default_rng(0), run.load_model()
    for beta in (0.0, 0.1, 0.5, 0.9, 1.0):
        labels = clean ^ (source.random(len(clean)) < 0.25)
        colours = labels ^ (source.random(len(clean)) < beta)
        coloured = np.zeros((len(clean), 2, 14, 14), np.float32)
        coloured[np.arange(len(clean)), colours] = images
        sampled = (answers(model(torch.from_numpy(coloured))).numpy() == labels).mean()
        assert sampled == pytest.approx(run.score.accuracy(beta), abs=0.007)  # 3 standard errors


@pytest.mark.parametrize("betas", [(0.1, 0.2), (0.0, 1.0, 0.35)])
def test_the_disagreement_in_the_tensors_is_beta(betas):
    config = RunConfig(train_betas=betas).resolve()
    environments = load_data(config, CPU).train
    assert list(map(len, environments)) == datasets.get(config.dataset).environment_sizes(config)
    for environment, beta in zip(environments, betas, strict=True):
        inputs = environment.inputs(environment.all_indices())
        brightness = inputs.sum(dim=(2, 3))
        assert brightness.min(dim=1).values.max() == 0
        assert inputs.max() == 1
        measured = (brightness.argmax(dim=1) != environment.labels).double().mean()
        assert measured == pytest.approx(beta, abs=0.012 if 0 < beta < 1 else 0)


@pytest.mark.parametrize("noise", [0.0, 0.25])
def test_labels_are_flipped_at_the_noise_rate(noise):
    clean = torch.arange(20_000) % 2
    config = RunConfig(method="erm", train_betas=[0.3], label_noise=noise)
    ((rows, _, labels),) = colouring.dealt_environments(clean, config)
    assert (clean[rows] != labels).double().mean() == pytest.approx(noise, abs=noise / 25)


def test_one_seed_gives_every_method_the_same_data():
    def labels(**fields):
        return load_data(RunConfig(**fields).resolve(), CPU).train[0].labels

    assert labels(method="erm").equal(labels(method="grayscale"))
    assert not labels(method="erm").equal(labels(method="erm", seed=1))


def test_a_steep_curve_shows_average_gap_and_worst_together():
    summary = scored(ShiftScore(1.0, 0.0, chance=0.5)).summary((0.1, 0.5, 0.9))
    assert [point["acc"] for point in summary.pop("curve")] == pytest.approx([0.9, 0.5, 0.1])
    assert summary.pop("verdict") == "follows-shortcut"
    expected = {"avg_acc": 0.5, "acc_gap": 0.8, "signed_gap": 0.8, "worst_acc": 0.1}
    assert {name: summary[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("agree", "disagree", "verdict"),
    [
        (0.72, 0.70, "invariant"),
        (0.73, 0.67, "follows-shortcut"),
        (0.60, 0.78, "opposes-shortcut"),
        (0.54, 0.53, "collapsed"),
        (0.30, 0.30, "collapsed"),
    ],
)
def test_verdicts(agree, disagree, verdict):
    result = ShiftScore(agree, disagree, chance=0.5)
    assert result.verdict == verdict
    assert scored(result).summary((0.5,))["verdict"] == verdict, "the view must not change it"


@given(share=shares, noise=st.floats(0, 0.5))
def test_a_constant_predictor_is_never_invariant(share, noise):
    chance = max(share, 1 - share)
    assert ShiftScore(share, share, chance).with_label_noise(noise).verdict == "collapsed"
    domains = tuple(Domain(name, share, name == "b", 100, chance) for name in "ab")
    assert DomainScore(domains).verdict == "collapsed"


def test_label_noise_sets_the_ceiling():
    perfect = ShiftScore(1.0, 1.0, chance=0.5)
    assert perfect.with_label_noise(0.0) == perfect
    noisy = perfect.with_label_noise(0.25)
    assert (noisy.agree, noisy.disagree, noisy.ceiling) == (0.75, 0.75, 0.75)


class FirstInput(torch.nn.Module):
    def forward(self, inputs):
        return inputs[:, :1] - 0.5


def marked(correct, labels):
    """An environment on which FirstInput is right exactly where `correct` says."""
    correct, labels = torch.tensor(correct), torch.tensor(labels)
    return TensorEnvironment(torch.where(correct == 1, labels, 1 - labels)[:, None].float(), labels)


def test_groups_are_weighted_by_the_class_shares_of_the_whole_set():
    agree = marked([1, 1, 1, 1, 0], [0, 0, 0, 0, 1])
    disagree = marked([1, 0, 1], [0, 0, 1])
    result = score(FirstInput(), ShiftSet(agree, disagree, label_noise=0.0))
    assert (result.agree, result.disagree, result.chance) == pytest.approx((0.75, 0.625, 0.75))


def test_the_variances_give_that_of_the_mean_over_test_images():
    source = np.random.default_rng(0)
    plus = (source.random(500) < 0.9).astype(int)
    minus = plus * (source.random(500) < 0.7)
    labels, order = [0, 1] * 250, torch.arange(500)
    repainted = ShiftSet(marked(plus, labels), marked(minus, labels), 0.25, (order, order))
    each = 0.7 * (0.75 * plus + 0.25 * (1 - minus)) + 0.3 * (0.75 * minus + 0.25 * (1 - plus))
    result = score(FirstInput(), repainted)
    assert result.accuracy(0.3) == pytest.approx(each.mean())
    variance = 0.7**2 * result.agree_variance + 0.3**2 * result.disagree_variance
    assert variance + 2 * 0.7 * 0.3 * result.covariance == pytest.approx(each.var(ddof=1) / 500)
