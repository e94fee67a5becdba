"""Every objective against its reference, in value and in gradient, in float64."""

import math

import pytest
import torch
from torch.testing import assert_close

from irm_core import RunConfig
from irm_core.methods import Step
from irm_core.methods.fishr import gradient_variance
from irm_core.methods.groups import balancing_weights
from irm_core.methods.outputs import Head, Outputs
from irm_core.methods.sparse_irm import within_budget
from irm_core.runs.run import current_revisions, run_id
from tests import references, toy

SHAPES = [(2, (6, 6)), (2, (5, 7, 4)), (3, (6, 5)), (3, (4, 6, 5, 4))]
each_shape = pytest.mark.parametrize(("classes", "sizes"), SHAPES)
each_estimator = pytest.mark.parametrize("estimator", ["plain", "unbiased"])


@pytest.fixture(autouse=True)
def float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def evaluate(method, index=0, objective=True):
    """The objective on all the data, with the (features, labels), head and noise that it saw."""
    sizes = [len(environment) for environment in method.environments]
    noise = method.noise(index, sizes, torch.Generator().manual_seed(1))
    body, head = method.parts(index, noise)
    batches = [(body(env.inputs(env.all_indices())), env.labels) for env in method.environments]
    outputs = [Outputs([features], head(features), labels) for features, labels in batches]
    step = Step(outputs, head, index, False, noise)
    return objective and method.objective(step), batches, head, noise


def assert_same_function(actual, expected, method):
    assert_close(actual, expected)
    parameters = [p for group in method.parameter_groups() for p in group.parameters]
    ours, theirs = (
        torch.autograd.grad(value.sum(), parameters, retain_graph=True, materialize_grads=True)
        for value in (actual, expected)
    )
    assert any(gradient.abs().max() > 1e-6 for gradient in theirs)
    assert_close(ours, theirs)


def risks_of(batches, head):
    return torch.stack([references.risk(*batch, *head) for batch in batches])


@each_shape
@pytest.mark.parametrize("name", ["erm", "grayscale"])
def test_unpenalised_methods_minimise_the_risks_alone(name, classes, sizes):
    method = toy.trainer(name, classes, sizes).method
    objective, batches, head, _ = evaluate(method)
    assert objective.penalty is None
    assert_same_function(objective.risks, risks_of(batches, head), method)


@each_shape
@each_estimator
@pytest.mark.parametrize("name", ["irmv1", "irmv0", "rex", "birm", "fishr"])
def test_penalty_equals_its_reference(name, estimator, classes, sizes):
    method = toy.trainer(name, classes, sizes, estimator=estimator).method
    objective, batches, head, noise = evaluate(method)
    extra = [noise] if name in ("birm", "fishr") else []
    expected = getattr(references, name)(batches, head, estimator == "unbiased", *extra)
    assert_same_function(objective.penalty, expected, method)
    assert_same_function(objective.risks, risks_of(batches, head), method)


@each_shape
@each_estimator
@pytest.mark.parametrize(("lower_steps", "decay"), [(1, 0.0), (3, 0.0), (2, 0.5)])
def test_bloc_irm_equals_its_reference(lower_steps, decay, estimator, classes, sizes):
    settings = {"lower_steps": lower_steps, "lower_rate": 0.3, "lower_decay": decay}
    method = toy.trainer("bloc-irm", classes, sizes, estimator=estimator, settings=settings).method
    objective, batches, head, _ = evaluate(method)
    shared = references.consensus(batches, head, 0.3, lower_steps, decay)
    assert_close(tuple(objective.state), shared)
    assert_same_function(objective.risks, risks_of(batches, shared), method)
    expected = references.irmv0(batches, shared, estimator == "unbiased")
    assert_same_function(objective.penalty, expected, method)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("lower_steps", [1, 3])
def test_bloc_irm_gradient_through_the_lower_level_matches_finite_differences(lower_steps, classes):
    settings = {"lower_steps": lower_steps, "lower_rate": 0.5}
    method = toy.trainer("bloc-irm", classes, settings=settings).method

    def upper_level():
        objective = evaluate(method)[0]
        return objective.risks.mean() + 3 * objective.penalty

    weight = method.network.body.first.weight
    (gradient,) = torch.autograd.grad(upper_level(), weight)
    differences = torch.zeros(weight.numel())
    with torch.no_grad():
        for i in range(weight.numel()):
            for sign in (1, -1):
                weight.view(-1)[i] += sign * 1e-6
                differences[i] += sign * upper_level() / 2e-6
                weight.view(-1)[i] -= sign * 1e-6
    assert gradient.abs().max() > 0.01
    assert_close(gradient.flatten(), differences, atol=1e-7, rtol=1e-5)


def test_bloc_irm_with_its_decay_off_has_the_id_that_it_has_without():
    off, on = (run_id(RunConfig(settings={"lower_decay": decay})) for decay in (0, 0.01))
    assert off == run_id(RunConfig()) != on


def test_bloc_irm_moves_its_head_by_the_lower_level_alone():
    trainer = toy.trainer("bloc-irm", settings={"lower_rate": 0.3})
    _, batches, head, _ = evaluate(trainer.method)
    expected = references.consensus(batches, head, 0.3, 1)
    trainer.step()
    assert_close(tuple(head), expected)


@each_shape
@pytest.mark.parametrize("base", ["rex", "irmv1"])
def test_sparse_irm_is_its_base_penalty_on_masked_weights(base, classes, sizes):
    method = toy.trainer("sparse-irm", classes, sizes, settings={"base_penalty": base}).method
    method.chances.data.uniform_(0.3, 0.9, generator=torch.Generator().manual_seed(0))
    objective, _, _, noise = evaluate(method, index=5)

    temperature = 0.03 + 0.97 * (1 - 5 / 10)
    mask = torch.sigmoid((torch.log(method.chances / (1 - method.chances)) + noise) / temperature)
    layers = [method.network.body.first, method.network.body.second, method.network.head]
    masks = mask.split([layer.weight.numel() for layer in layers])
    first, second, head = (
        (layer.weight * part.view_as(layer.weight), layer.bias)
        for layer, part in zip(layers, masks, strict=True)
    )
    batches = []
    for environment in method.environments:
        hidden = (environment.inputs(environment.all_indices()).flatten(1) @ first[0].T) + first[1]
        batches.append(((hidden.relu() @ second[0].T + second[1]).relu(), environment.labels))
    assert_same_function(objective.penalty, getattr(references, base)(batches, head, False), method)


def test_sparse_irm_ends_within_its_budget_with_weights_removed():
    trainer = toy.trainer("sparse-irm", steps=150, hidden=12, settings={"kept": 0.6})
    for _ in range(150):
        trainer.step()
    assert trainer.method.chances.mean() <= 0.6
    weights = torch.cat([p.flatten() for p in trainer.method.model().parameters() if p.dim() > 1])
    assert 0.3 < (weights == 0).double().mean() < 0.5


def test_the_budget_projection_shifts_and_clips():
    chances = torch.tensor([1.3, 0.9, 0.5, 0.05, -0.2])
    expected = torch.tensor([1.0, 0.7, 0.3, 0.0, 0.0])
    assert_close(within_budget(chances, 2.0), expected, atol=1e-5, rtol=0)
    assert_close(within_budget(chances, 4.0), chances.clamp(0, 1))


@each_shape
def test_groupdro_multiplies_its_weights_by_the_exponential_of_the_risks(classes, sizes):
    trainer = toy.trainer("groupdro", classes, sizes, settings={"weight_rate": 2.0})
    weights = torch.ones(len(sizes))
    for _ in range(3):
        objective, batches, head, _ = evaluate(trainer.method)
        risks = risks_of(batches, head)
        weights = weights * torch.exp(2.0 * risks.detach())
        assert_same_function(objective.risk, (weights / weights.sum()) @ risks, trainer.method)
        trainer.step()


@each_shape
@pytest.mark.parametrize("features", ["fixed", "learned"])
def test_irm_game_players_take_turns_on_their_own_risk_of_the_mean(features, classes, sizes):
    trainer = toy.trainer("irm-game", classes, sizes, settings={"features": features})
    method, count = trainer.method, len(sizes)
    bodies = method.network.body.members if features == "fixed" else [method.network.body] * count
    for turn, _ in enumerate(trainer.groups):
        risks = []
        for environment in method.environments:
            inputs = environment.inputs(environment.all_indices())
            votes = [head(body(inputs)) for body, head in zip(bodies, method.heads, strict=True)]
            assert_close(method.model()(inputs), references.mean(votes))
            risks.append(references.loss(references.mean(votes), environment.labels))
        expected = risks[turn] if turn < count else references.mean(risks)
        assert_same_function(evaluate(method, turn)[0].risk, expected, method)

        before = [group.parameters[0].clone() for group in trainer.groups]
        trainer.step()
        moved = [not g.parameters[0].equal(b) for g, b in zip(trainer.groups, before, strict=True)]
        assert moved == [index == turn for index in range(len(trainer.groups))]
    assert len(trainer.groups) == count + (features == "learned")


def test_fishr_with_a_memory_matches_moving_averages_of_the_variances():
    trainer = toy.trainer("fishr", settings={"memory": 0.75})
    seen = []
    for _ in range(2):
        objective, batches, head, _ = evaluate(trainer.method, trainer.steps_done)
        seen.append(torch.stack([references.gradient_variance(batch, head) for batch in batches]))
        trainer.step()
    average = (0.75 * seen[0] + seen[1]) / 1.75
    assert_close(objective.penalty, (average - average.mean(dim=0)).square().sum())


def test_fishrs_memory_leaves_the_size_of_the_penalty_s_gradient():
    def gradient(memory):
        trainer = toy.trainer("fishr", settings={"memory": memory}, batch_size="full", lr=1e-12)
        for _ in range(30):
            trainer.step()
        objective, *_ = evaluate(trainer.method, trainer.steps_done)
        return torch.autograd.grad(objective.penalty, trainer.method.network.head.weight)[0]

    assert_close(gradient(0.95), gradient(0.0), rtol=1e-3, atol=1e-7)
    plain, mindful = (RunConfig(method="fishr", settings={"memory": m}) for m in (0.0, 0.95))
    assert [current_revisions(own.resolve())["method"] for own in (plain, mindful)] == [1, 2]


@pytest.mark.parametrize("selection", ["train-validation", "oracle"])
def test_no_selection_takes_dfr_from_before_its_last_stage(selection):
    assert RunConfig(method="dfr", selection=selection).resolve().selection == "last"
    assert RunConfig(method="erm", selection=selection).resolve().selection == selection


def test_fishr_statistic_is_unchanged_by_duplicating_the_batch():
    source = torch.Generator().manual_seed(0)
    residuals, features = torch.randn(7, 3, generator=source), torch.rand(7, 4, generator=source)
    doubled = gradient_variance(residuals.repeat(2, 1), features.repeat(2, 1))
    assert_close(doubled, gradient_variance(residuals, features))


@each_shape
@pytest.mark.parametrize("q", [0.0, 0.7])
def test_rebalance_minimises_the_weighted_generalised_cross_entropy(q, classes, sizes):
    method = toy.trainer("rebalance", classes, sizes, settings={"robustness": q}).method
    _, batches, head, _ = evaluate(method)
    outputs = [Outputs([h], head(h), y, torch.linspace(0, 2, len(y))) for h, y in batches]
    risks = []
    for batch, each in zip(batches, outputs, strict=True):
        losses = torch.stack(references.per_example(references.risk, *batch, *head))
        risks.append((each.weights * ((1 - torch.exp(-losses) ** q) / q if q else losses)).mean())
    objective = method.objective(Step(outputs, head, 0, False))
    assert_same_function(objective.risk, references.mean(risks), method)


@pytest.mark.parametrize("classes", [2, 3])
def test_rebalancing_gives_every_group_the_same_total_weight(classes):
    source = torch.Generator().manual_seed(0)
    labels = torch.randint(classes, (300,), generator=source)
    predictions = torch.where(torch.rand(300, generator=source) < 0.8, labels, 0)
    weights = balancing_weights(predictions, labels)
    groups = set(zip(predictions.tolist(), labels.tolist(), strict=True))
    for prediction, label in groups:
        total = weights[(predictions == prediction) & (labels == label)].sum()
        assert total == pytest.approx(300 / len(groups))


@pytest.mark.parametrize(("beta", "expected"), [(0.1, -0.05770), (0.2, 0.05770)])
def test_the_irmv1_gradient_of_a_model_that_uses_colour_has_its_known_value(beta, expected):
    # With y = 1 throughout: the shape agrees 75% of the time, and the colour 1 − β of it.
    cells = {
        (1, 1): 75 * (1 - beta),
        (1, -1): 75 * beta,
        (-1, 1): 25 * (1 - beta),
        (-1, -1): 25 * beta,
    }
    features = torch.tensor([cell for cell, n in cells.items() for _ in range(round(10 * n))]) * 1.0
    head = Head(torch.tensor([[math.log(3), math.log(0.85 / 0.15)]]), torch.zeros(1))
    outputs = Outputs([features], head(features), torch.ones(len(features), dtype=torch.long))
    assert outputs.scale_gradients.mean() == pytest.approx(expected, abs=1e-5)
