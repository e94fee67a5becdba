"""A config's environments from groups: drawn at chosen β values, or the training split whole."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from irm_core.common import InputError
from irm_core.common.lazy import torch
from irm_core.common.randomness import generator
from irm_core.datasets.base import AGREE, DISAGREE, MAX_BETAS, Task
from irm_core.datasets.images.arrangement import TEST, TRAIN, VALIDATION, Arrangement, Examples
from irm_core.datasets.shifts.groups import Draw, GroupKey, Groups

T = TypeVar("T")

PARTS = {AGREE: True, DISAGREE: False}
DRAWN_TASK: dict[str, Any] = {"train_betas": (0.1, 0.2), "label_noise": 0.0}


def whole_task(groups: Groups[Any], config: Task) -> dict[str, Any]:
    """The defaults for a whole split, whose training β values are measured and not chosen."""
    betas = _measured_betas(groups)
    if config.train_betas not in (None, betas) or config.environment_size or config.label_noise:
        raise InputError(
            "The whole training split is used as it is, so it takes no training β, environment "
            "size or label noise. Turn it off to draw environments (--whole-split false)."
        )
    # These environments differ far more than two values of β do, as natural domains do.
    return {"whole_split": True, "train_betas": betas, "label_noise": 0.0, "penalty_weight": 10.0}


def sizes(groups: Groups[Any], config: Task, at_most: int | None = None) -> list[int]:
    if config.whole_split:
        return list(map(len, _by_attribute(groups)))
    draw = Draw.of(groups, config)
    return [draw.size(config.environment_size, at_most)] * len(draw.betas)


def arrangement(
    groups: Groups[T],
    config: Task,
    row_of: Callable[[T], int],
    attributes: Sequence[int],
    notes: tuple[str, ...],
    at_most: int | None = None,
) -> Arrangement:
    def evaluated(split: str) -> dict[str, Examples]:
        return {
            part: [
                (row_of(name), group.label)
                for group, names in groups.files[split].items()
                for name in names
                if group.agrees == agrees
            ]
            for part, agrees in PARTS.items()
        }

    counts, drawn_betas = sizes(groups, config, at_most), None
    if config.whole_split:
        train = [[(name, group.label) for name, group in own] for own in _by_attribute(groups)]
        note = f"All {sum(counts):,} training {groups.noun}s are used, by attribute value."
    else:
        draw = Draw.of(groups, config)
        train, drawn_betas = _dealt(draw, counts[0], config.seed), draw.drawn_betas(counts[0])
        note = f"Each training environment has {counts[0]:,} {groups.noun}s."
    return Arrangement(
        [[(row_of(name), label) for name, label in environment] for environment in train],
        evaluated(VALIDATION),
        evaluated(TEST),
        groups.label_names,
        (*notes, note),
        attribute_names=groups.attribute_names,
        attributes=attributes,
        drawn_betas=drawn_betas,
    )


@lru_cache(maxsize=2)
def _by_attribute(groups: Groups[T]) -> list[list[tuple[T, GroupKey]]]:
    found = defaultdict(list)
    for group, names in groups.files[TRAIN].items():
        for name in names:
            found[groups.attribute_of[name]].append((name, group))
    if len(found) > MAX_BETAS:
        raise InputError(
            "A whole training split has an environment for each attribute value, and "
            f"{MAX_BETAS} at most; this one has {len(found):,}. Merge some values, or "
            "draw environments instead (--whole-split false)."
        )
    return [found[attribute] for attribute in sorted(found)]


@lru_cache(maxsize=2)
def _measured_betas(groups: Groups[Any]) -> tuple[float, ...]:
    return tuple(
        round(sum(not group.agrees for _, group in own) / len(own), 3)
        for own in _by_attribute(groups)
    )


def _dealt(draw: Draw, size: int, seed: int) -> list[list[tuple[Any, int]]]:
    """Every seed deals out the same images, so that their features are computed once."""
    source = generator(seed, "data")
    decks = {}
    for group, needed in draw.demand(size).items():
        names = draw.groups.files[TRAIN][group]
        decks[group] = [names[place] for place in torch.randperm(needed, generator=source).tolist()]
    return [
        [
            (decks[share.group].pop(), share.label)
            for share in draw.shares(size, beta)
            for _ in range(share.images)
        ]
        for beta in draw.betas
    ]
