"""Scoring a network on an evaluation set."""

import torch
from torch import Tensor, nn

from irm_core.batches.predicting import predict
from irm_core.datasets.environments import DomainSet, Environment, EvaluationSet, ShiftSet
from irm_core.scores.evaluation import Domain, DomainScore, Score, ShiftScore, Tally


def score(model: nn.Module, evaluation_set: EvaluationSet) -> Score:
    if isinstance(evaluation_set, DomainSet):
        return _domain_score(model, evaluation_set)
    return _shift_score(model, evaluation_set).with_label_noise(evaluation_set.label_noise)


def _marks(model: nn.Module, environment: Environment) -> tuple[Tensor, Tensor]:
    """For each example, 1.0 if the answer is right, and its label."""
    correct = predict(model, environment) == environment.labels
    return correct.cpu().double(), environment.labels.cpu()


def _domain_score(model: nn.Module, evaluation_set: DomainSet) -> DomainScore:
    domains = []
    for name, environment in evaluation_set.domains.items():
        correct, labels = _marks(model, environment)
        chance = int(labels.bincount().max()) / len(labels)
        held_out = name == evaluation_set.held_out
        domains.append(Domain(name, float(correct.mean()), held_out, len(labels), chance))
    return DomainScore(tuple(domains))


def _shift_score(model: nn.Module, evaluation_set: ShiftSet) -> ShiftScore:
    agree, agree_labels = _marks(model, evaluation_set.agree)
    disagree, disagree_labels = _marks(model, evaluation_set.disagree)
    counts = torch.cat([agree_labels, disagree_labels]).bincount()
    if not evaluation_set.pairing:
        return ShiftScore.of_groups(
            _tallies(agree, agree_labels, len(counts)),
            _tallies(disagree, disagree_labels, len(counts)),
        )
    pairs = torch.stack([agree[evaluation_set.pairing[0]], disagree[evaluation_set.pairing[1]]])
    (a_plus, a_minus), errors = pairs.mean(dim=1).tolist(), (pairs.cov() / len(agree)).tolist()
    (v_plus, covariance), v_minus = errors[0], errors[1][1]
    chance = int(counts.max()) / int(counts.sum())
    return ShiftScore(a_plus, a_minus, chance, 1.0, v_plus, v_minus, covariance)


def _tallies(correct: Tensor, labels: Tensor, classes: int) -> list[Tally]:
    right = labels[correct.bool()].bincount(minlength=classes)
    return list(map(Tally, right.tolist(), labels.bincount(minlength=classes).tolist()))
