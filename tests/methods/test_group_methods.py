"""The methods that came after the paper: objectives against slow references, and whole runs."""

import dataclasses
import math
from statistics import fmean

import pytest
import torch
from torch.testing import assert_close

from irm_core import InputError, Method, RunConfig, from_arrays, methods, register, train
from irm_core.datasets.environments import Data, ShiftSet, TensorEnvironment
from irm_core.datasets.validation import Validation
from irm_core.methods import Step, dfr, groups
from irm_core.methods.outputs import Outputs
from irm_core.methods.xrm import Twins
from irm_core.training.loop import fit, load_data
from irm_core.training.trainer import Trainer
from tests import references, toy
from tests.methods.test_objectives import assert_same_function, each_shape, evaluate, risks_of
from tests.methods.test_penalties import slow_coral

QUICK = {
    "xrm": {"twin_steps": 40, "twin_tries": 1},
    "jtt": {"probe_steps": 150, "probe_l2": 0.03},
    "dfr": {"heads": 2},
}


@pytest.fixture
def float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def with_shortcut(classes, size, beta, seed):
    """The label shows faintly in the first inputs, and the attribute clearly in the others."""
    source = torch.Generator().manual_seed(seed)
    labels = torch.arange(size) % classes
    other = (labels + torch.randint(1, classes, (size,), generator=source)) % classes
    attributes = torch.where(torch.rand(size, generator=source) < beta, other, labels)
    cause, shortcut = (torch.eye(classes)[codes] for codes in (labels, attributes))
    noise = 0.25 * torch.randn(cause.shape, generator=source)
    made = TensorEnvironment(torch.cat([0.6 * cause + noise, 4 * shortcut], dim=1), labels)
    made.attributes = attributes
    return made


def shifted(classes, sizes=(600, 400)):
    def both_sides(seed):
        agree, disagree = (with_shortcut(classes, 600, beta, seed + beta) for beta in (0, 1))
        return ShiftSet(agree, disagree, 0.0, attributes=(agree.attributes, disagree.attributes))

    environments = [with_shortcut(classes, size, 0.1, seed) for seed, size in enumerate(sizes)]
    return Data(environments, both_sides(10), both_sides(20), (2 * classes,), classes)


def fitted(name, data, settings=None, **fields):
    usual = {"steps": 80, "hidden": 16, "lr": 0.02, "train_betas": [0.1] * len(data.train)}
    own = QUICK.get(name, {}) | (settings or {})
    config = toy.config(name, **usual | fields, settings=own)
    return fit(config, data, toy.CPU, scored_on=data.test, checkpoints=4)


def whole_step(method, weights=None):
    _, batches, head, noise = evaluate(method, objective=False)
    weights = weights or [None] * len(batches)
    outputs = [
        Outputs([h], head(h), y, own, torch.arange(len(y)))
        for (h, y), own in zip(batches, weights, strict=True)
    ]
    return method.objective(Step(outputs, head, 0, False, noise)), batches, head, noise


def every_loss(batches, head):
    return [loss for b in batches for loss in references.per_example(references.risk, *b, *head)]


def mean_of_each(losses, keys):
    pairs = list(zip(losses, keys, strict=True))
    return [references.mean(v for v, k in pairs if k == key) for key in sorted(set(keys))]


def cells_of(data):
    return [
        cell
        for own in data.train
        for cell in zip(own.attributes.tolist(), own.labels.tolist(), strict=True)
    ]


@each_shape
def test_coral_equals_its_reference(classes, sizes, float64):
    method = toy.trainer("coral", classes, sizes).method
    objective, batches, *_ = evaluate(method)
    assert_same_function(objective.penalty, slow_coral(batches), method)


@each_shape
def test_eqrm_is_the_mean_risk_plus_a_multiple_of_the_bandwidth(classes, sizes, float64):
    method = toy.trainer("eqrm", classes, sizes).method
    objective, batches, head, _ = evaluate(method)
    risks, count = risks_of(batches, head), len(sizes)
    deviation = (sum((risk - risks.mean()) ** 2 for risk in risks) / (count - 1)).sqrt()
    assert_same_function(objective.penalty, 1.06 * deviation / count ** (1 / 5), method)
    assert methods.get("eqrm").defaults["penalty_weight"] == pytest.approx(math.sqrt(2000), 1e-3)


def test_eqrm_is_erm_in_the_warm_up_and_survives_equal_risks():
    method, logits = toy.trainer("eqrm").method, torch.ones(4, 1, requires_grad=True)
    same, other = (Outputs([], logits, torch.full((4,), label)) for label in (0, 1))
    assert method.penalty(Step([same, other], None, 0, True)) == 0
    method.penalty(Step([same, same], None, 0, False)).backward()
    assert logits.grad.tolist() == [[0]] * 4


@pytest.mark.parametrize("classes", [2, 3])
def test_reweight_minimises_the_mean_of_the_cells_risks(classes, float64):
    data = shifted(classes, (40, 25))
    method = Trainer(toy.config("reweight", settings={"robustness": 0}), data, toy.CPU).method
    objective, batches, head, _ = whole_step(method, method.example_weights(None))
    expected = references.mean(mean_of_each(every_loss(batches, head), cells_of(data)))
    assert_same_function(objective.risk, expected, method)


@pytest.mark.parametrize("classes", [2, 3])
def test_groupdro_can_weigh_cells(classes, float64):
    data, settings = shifted(classes, (40, 25)), {"groups": "cells", "weight_rate": 2.0}
    trainer, weights = Trainer(toy.config("groupdro", settings=settings), data, toy.CPU), 1
    for _ in range(2):
        objective, batches, head, _ = whole_step(trainer.method)
        risks = torch.stack(mean_of_each(every_loss(batches, head), cells_of(data)))
        weights = weights * torch.exp(2.0 * risks.detach())
        assert_same_function(objective.risk, (weights / weights.sum()) @ risks, trainer.method)
        trainer.step()


@pytest.mark.parametrize("settings", [{"upweight": 7.0}, {"error_share": 0.8}])
@pytest.mark.parametrize("classes", [2, 3])
def test_jtt_counts_the_first_models_mistakes_more(classes, settings, float64):
    method = toy.trainer("jtt", classes, (9, 14), settings=settings | {"robustness": 0}).method
    first = toy.trainer("erm", classes, seed=5).method.network
    objective, batches, head, _ = whole_step(method, method.example_weights(lambda config: first))
    wrong = groups.answers_of(first, method.environments) != groups.labels_of(method.environments)
    losses = torch.stack(every_loss(batches, head))
    if "upweight" in settings:
        expected = torch.cat([losses[~wrong], losses[wrong].repeat(7)]).mean()
    else:
        expected = 0.8 * losses[wrong].mean() + 0.2 * losses[~wrong].mean()
    assert_same_function(objective.risk, expected, method)


@pytest.mark.parametrize("classes", [2, 3])
def test_twins_learn_from_their_own_examples_and_relabel_the_others(classes, float64):
    twins = Trainer(toy.config("erm"), toy.data(classes, (30, 20)), toy.CPU, method=Twins).method
    twins.labels = twins.labels.roll(1)  # the loss must go by the current labels
    objective, batches, head, noise = whole_step(twins)
    features, losses, relabelled = torch.cat([h for h, _ in batches]), [], []
    for h, owner, label, luck in zip(features, twins.owners, twins.labels, noise, strict=True):
        logits = [head.weight[:, half] @ h[half] for half in (slice(5), slice(5, 10))]
        losses.append(references.loss(logits[owner][None], label[None]))
        other = logits[1 - owner].detach()
        chances = other.softmax(0) if classes > 2 else torch.cat([-other, other]).sigmoid()
        flips = luck < (chances.max() - 1 / classes) * classes / (classes - 1)
        relabelled.append(chances.argmax() if flips else label)
    keys = list(zip(twins.owners.tolist(), twins.labels.tolist(), strict=True))
    assert_same_function(objective.risks[0], sum(mean_of_each(losses, keys)), twins)
    assert objective.state[1].tolist() == relabelled != twins.labels.tolist()


@pytest.mark.parametrize("classes", [2, 3])
def test_dfrs_head_meets_the_conditions_of_an_l1_optimum(classes, float64):
    examples, strength = toy.environment(200, classes, 0), 0.03
    features = examples.inputs(examples.all_indices()).flatten(1)
    head = dfr.sparse_head(features, examples.labels, 1 if classes == 2 else classes, strength)
    weight, bias = (part.requires_grad_() for part in (head[:, :-1].clone(), head[:, -1].clone()))
    slope = strength * 200 * references.head_gradient(features, examples.labels, weight, bias)
    used = weight != 0
    assert 0 < used.sum() < used.numel()
    assert_close(slope[:, :-1][used], -weight[used].sign(), atol=0.02, rtol=0)
    assert slope[:, :-1][~used].abs().max() <= 1 and slope[:, -1].abs().max() < 0.02


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.slow
def test_group_methods_drop_a_shortcut_that_erm_takes_in_one_environment(classes):
    data = shifted(classes, (1000,))
    erm = fitted("erm", data).selected.score
    for name in ("xrm", "jtt", "dfr", "reweight", "groupdro"):
        score = fitted(name, data, {"groups": "cells"} if name == "groupdro" else {}).selected.score
        assert score.disagree > max(0.78, erm.disagree + 0.05), name
        assert score.agree > 0.78, name


@pytest.mark.parametrize("name", ["xrm", "jtt", "dfr", "reweight", "eqrm", "coral"])
def test_a_method_trains_on_domains_with_three_classes(name):
    data = toy.data(3, (60, 80, 40))
    config = toy.config(name, steps=40, hidden=16, penalty_weight=2.0, settings=QUICK.get(name, {}))
    on_domains = RunConfig.from_record(config.to_dict())
    object.__setattr__(on_domains, "train_betas", None)
    result = fit(on_domains, data, toy.CPU, scored_on=data.test, checkpoints=1)
    assert result.selected.score.average() > 0.8


def test_xrm_reads_no_attribute_and_keeps_the_best_checkpoint_by_its_groups():
    data = shifted(2)
    for environment in data.train:
        environment.attributes = None
    with pytest.raises(InputError, match="reweight needs the attribute of each training example"):
        fitted("reweight", data)
    unsteady = {"lr": 0.2, "schedule": "constant", "batch_size": 16}
    best, last = (fitted("xrm", data, {"checkpoint": c}, **unsteady) for c in ("best", "last"))
    assert best.selected.step < last.selected.step == 80
    assert best.validation_score > last.validation_score


@pytest.mark.parametrize("name", ["xrm", "jtt", "dfr", "rebalance"])
def test_no_phase_balances_a_whole_split_by_its_attribute(name, monkeypatch):
    """Its environments are the attribute's values, which these methods are not given."""
    rows = torch.arange(400)
    attributes, labels = (rows % 4 == 0).long(), (rows % 8 < 2).long() | (rows % 16 == 4).long()
    data = from_arrays(torch.eye(2)[labels] + rows[:, None] / 400, labels, attribute=attributes)
    step, shares = Trainer.step, []

    def watched(trainer):
        totals = [float(weights.mean()) for weights in trainer.example_weights]
        shares.append(totals[0] / sum(totals))
        return step(trainer)

    monkeypatch.setattr(Trainer, "step", watched)
    own = {"xrm": {"twin_steps": 1}, "dfr": {"heads": 1}}.get(name, {"probe_steps": 1})
    fields = {"dataset": "table", "data": data, "whole_split": True, "steps": 1, "hidden": 4}
    assert train(RunConfig(method=name, settings=own, **fields)).status == "finished"
    assert shares[0] == pytest.approx(0.75, abs=0.03)


def test_an_empty_group_is_named():
    clear = with_shortcut(2, 200, 0.0, 0)
    data = dataclasses.replace(shifted(2), train=[clear])
    assert "For 2 of 2 classes, one of XRM's two groups" in fitted("xrm", data, steps=1).message
    assert "got no example wrong" in fitted("jtt", data, steps=1).message


def colours_of(examples):
    return examples.inputs(examples.all_indices()).sum(dim=(2, 3)).argmax(dim=1)


def test_validation_data_has_each_image_once_with_the_noise_and_shortcut_of_training():
    config = RunConfig(method="erm").resolve()
    held_back = load_data(config, toy.CPU).validation
    validation, clean = Validation(held_back, config), held_back.agree.labels[held_back.pairing[0]]
    usual, balanced = validation.like_training(), validation.with_attributes()
    assert usual.attributes is None and balanced.attributes.equal(colours_of(balanced))
    for examples, beta in ((usual, fmean(config.train_betas)), (balanced, 0.5)):
        shares = [
            (examples.labels != each).float().mean() for each in (clean, colours_of(examples))
        ]
        assert shares == pytest.approx([0.25, beta], abs=0.015)


def test_validation_groups_are_thinned_to_the_training_beta():
    held_back = dataclasses.replace(shifted(2).validation, label_noise=0.2)
    examples = Validation(held_back, RunConfig(train_betas=(0.1, 0.3))).like_training()
    attributes = examples.inputs(examples.all_indices())[:, 2:].argmax(dim=1)
    assert (attributes != examples.labels).float().mean() == pytest.approx(0.2, abs=0.005)


@pytest.mark.parametrize("batch_size", [16, 2048])
def test_a_plugin_gets_indices_attributes_and_validation_data(batch_size):
    @register
    class Curious(Method):
        name = "curious"

        def penalty(self, step):
            for outputs, own in zip(step.environments, self.environments, strict=True):
                assert outputs.labels.equal(own.labels[outputs.indices])
                assert own.attributes[:9].equal(colours_of(own)[:9])
            return step.risks().var()

        def after_training(self):
            self.run_notes.append(f"Saw {len(self.validation_data.like_training()):,} examples.")

    run = train(RunConfig(method="curious", steps=2, hidden=4, batch_size=batch_size))
    assert run.message == "Saw 10,000 examples."
