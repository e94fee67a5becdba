"""Scoring a network on an evaluation set."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from irm_core.batches.predicting import answers, logits_of, predict
from irm_core.datasets.environments import (
    DomainSet,
    Environment,
    EvaluationSet,
    ShiftSet,
    TwoShortcutSet,
)
from irm_core.datasets.images.loading import ending_loaders
from irm_core.runs.run import Marks
from irm_core.scores.cells import Cell
from irm_core.scores.counts import OUTCOMES, Counts
from irm_core.scores.crossing import CORNERS, PATTERNS, Crossing
from irm_core.scores.evaluation import DomainScore, Score, ShiftScore
from irm_core.scores.shortcuts import SEPARATOR, TwoShortcutScore
from irm_core.scores.units import design_effects


@ending_loaders()
def score(model: nn.Module, evaluation_set: EvaluationSet) -> Score:
    if isinstance(evaluation_set, DomainSet):
        return _domain_score(model, evaluation_set)
    if isinstance(evaluation_set, TwoShortcutSet):
        return TwoShortcutScore.of_counts(_crossed_counts(model, evaluation_set))
    return ShiftScore.of_counts(_shift_counts(model, evaluation_set))


def marks(model: nn.Module, test: EvaluationSet) -> Marks:
    """A row's mark is twice the number of its cell in the score, plus one if its answer is right.

    With two labels, a row has its logit too. There are no marks for repainted images, which are
    not independent rows.
    """
    if isinstance(test, ShiftSet) and test.pairing:
        return {}
    logits = torch.cat([logits_of(model, part).cpu() for part in parts_of(test)])
    right = answers(logits) == torch.cat([part.labels.cpu() for part in parts_of(test)])
    found = {"marks": 2 * _cell_numbers(test) + right, "units": _units(test)}
    if logits.shape[1] == 1:
        found["logits"] = logits[:, 0].nan_to_num().double().round(decimals=6)
    return {name: values.tolist() for name, values in found.items() if values is not None}


def parts_of(test: EvaluationSet) -> list[Environment]:
    return [*test.domains.values()] if isinstance(test, DomainSet) else [test.agree, test.disagree]


def _cell_numbers(test: EvaluationSet) -> Tensor:
    labels = [part.labels.cpu() for part in parts_of(test)]
    if isinstance(test, DomainSet):
        keys = [[torch.full_like(own, place) for place, own in enumerate(labels)], labels]
    else:
        keys = [labels, [own.cpu() for own in test.attributes or _usual_attributes(*labels)]]
    major, minor = map(torch.cat, keys)
    return (major * (minor.max() + 2) + minor).unique(return_inverse=True)[1]


def _units(test: EvaluationSet) -> Tensor | None:
    known = [part.units for part in parts_of(test) if part.units is not None]
    return torch.cat(known) if known else None


def _counting_units(
    cells: Sequence[Cell], test: EvaluationSet, right: list[Tensor]
) -> tuple[Cell, ...]:
    if (units := _units(test)) is None:
        return tuple(cells)
    effects = design_effects(_cell_numbers(test).numpy(), units.numpy(), torch.cat(right).numpy())
    pairs = zip(cells, effects.tolist(), strict=True)
    return tuple(cell._replace(design_effect=effect) for cell, effect in pairs)


def _domain_score(model: nn.Module, test: DomainSet) -> DomainScore:
    cells, right = [], []
    for domain, environment in test.domains.items():
        labels = environment.labels.cpu()
        right.append(predict(model, environment).cpu() == labels)
        for label, _, correct, rows in _tallies(right[-1], labels, torch.zeros_like(labels)):
            cells.append(Cell(_name(test.label_names, label), domain, correct, rows))
    return DomainScore.of_counts(Counts(_counting_units(cells, test, right)), test.held_out)


def _shift_counts(model: nn.Module, test: ShiftSet) -> Counts:
    answers = [predict(model, side).cpu() for side in (test.agree, test.disagree)]
    labels = [side.labels.cpu() for side in (test.agree, test.disagree)]
    right = [answer == label for answer, label in zip(answers, labels, strict=True)]
    attributes = test.attributes or _usual_attributes(*labels)
    found = sorted(
        (*tally, side == 0)
        for side in (0, 1)
        for tally in _tallies(right[side], labels[side], attributes[side].cpu())
    )
    cells = tuple(
        Cell(_name(test.label_names, label), _name(test.attribute_names, a), correct, rows, agrees)
        for label, a, correct, rows, agrees in found
    )
    if not test.pairing:
        return Counts(_counting_units(cells, test, right), test.label_noise, even_sides=True)
    first, second = (order.cpu() for order in test.pairing)
    outcomes = (2 * right[0][first] + right[1][second]).bincount(minlength=len(OUTCOMES))
    pairs = dict(zip(OUTCOMES, outcomes.tolist(), strict=True))
    flips = int((answers[0][first] != answers[1][second]).sum())
    return Counts(cells, test.label_noise, True, pairs, flips)


def _crossed_counts(model: nn.Module, test: TwoShortcutSet) -> Counts:
    passes = test.passes()
    labels = passes[0][0].labels.cpu()[passes[0][1]]
    right = torch.stack([predict(model, part).cpu()[order] == labels for part, order in passes])
    cells = []
    for label, name in enumerate(test.label_names):
        own = right[:, labels == label]
        for first, second in CORNERS:
            correct = int(own[CORNERS.index((first ^ label, second ^ label))].sum())
            group = test.attribute_names[first] + SEPARATOR + test.second_names[second]
            cells.append(Cell(name, group, correct, own.shape[1], first == label))
    patterns = (torch.tensor([[8], [4], [2], [1]]) * right).sum(0).bincount(minlength=len(PATTERNS))
    crossing = Crossing(test.names, test.betas, tuple(patterns.tolist()))
    return Counts(tuple(cells), test.label_noise, even_sides=True, crossing=crossing)


def _usual_attributes(agree: Tensor, disagree: Tensor) -> tuple[Tensor, Tensor]:
    """Among more than two labels, an attribute that disagrees is not known, and is -1."""
    is_binary = max(agree.max(), disagree.max()) <= 1
    return agree, 1 - disagree if is_binary else torch.full_like(disagree, -1)


def _tallies(right: Tensor, labels: Tensor, groups: Tensor) -> Iterator[tuple[int, int, int, int]]:
    """Label, group, right answers and rows, for each cell that is not empty."""
    width = int(groups.max()) + 2
    places = labels * width + groups + 1
    rows = places.bincount()
    filled = rows.nonzero()[:, 0]
    correct = places[right].bincount(minlength=len(rows))
    columns = (filled // width, filled % width - 1, correct[filled], rows[filled])
    return zip(*(column.tolist() for column in columns), strict=True)


def _name(names: Sequence[str], index: int) -> str:
    if index < 0:
        return "other"
    return names[index] if names else str(index)
