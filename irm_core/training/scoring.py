"""Scoring a network on an evaluation set."""

import torch
from torch import Tensor, nn

from irm_core.datasets.environments import DomainSet, Environment, EvaluationSet, ShiftSet
from irm_core.evaluation import Domain, DomainScore, Score, ShiftScore, Tally
from irm_core.models import Network
from irm_core.training.batching import takes_pieces


def answers(logits: Tensor) -> Tensor:
    return (logits[:, 0] > 0).long() if logits.shape[1] == 1 else logits.argmax(dim=1)


@torch.no_grad()
def predict(model: nn.Module, environment: Environment, indices: Tensor | None = None) -> Tensor:
    """The model's answer for each example, in evaluation mode."""
    indices = environment.all_indices() if indices is None else indices
    in_pieces = isinstance(model, Network) and takes_pieces(model)
    predictions = torch.empty_like(environment.labels)
    was_training = model.training
    model.eval()
    for rows in indices.split(environment.rows_at_once):
        pieces, rows = environment.pieces(rows) if in_pieces else ([environment.inputs(rows)], rows)
        predictions[rows] = answers(torch.cat([model(piece) for piece in pieces]))
    model.train(was_training)
    return predictions[indices]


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
