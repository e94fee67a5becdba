"""From domains and their splits to a config's environments, for images and for rows alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

from irm_core.common import InputError, checks
from irm_core.datasets.base import Task
from irm_core.datasets.images.arrangement import (
    SPLITS,
    TEST,
    TRAIN,
    VALIDATION,
    Arrangement,
    Examples,
    completed,
)
from irm_core.datasets.images.photographs import some_of

T = TypeVar("T")

NO_DOMAIN = "none"
"""As `held_out`, it trains on every domain."""

Domains = Mapping[str, Mapping[str, Sequence[T]]]
"""Examples by domain and split."""


def split_up(
    examples: Sequence[T], marks: Iterable[str] | None, *, is_final: bool
) -> dict[str, list[T]]:
    """By their marks, if any. Unless those are final, a split without one takes from training."""
    given: dict[str, list[T]] = {split: [] for split in SPLITS}
    for example, mark in zip(examples, marks or [TRAIN] * len(examples), strict=True):
        given[mark].append(example)
    return completed(given, [split for split in SPLITS[1:] if not (given[split] or is_final)])


def check(config: Task) -> None:
    if config.train_betas is not None or config.label_noise:
        raise InputError(
            f"The environments of {config.dataset} are domains, so it takes no training β and no "
            "label noise. Choose the held-out domain instead."
        )
    if config.whole_split:
        raise InputError(
            "Domains train on all of their training rows, so they take no choice of split "
            "(--whole-split)."
        )


def usual_held_out(domains: Domains[Any]) -> str:
    """The last, unless the table itself keeps one for testing."""
    only_tested = [name for name, own in domains.items() if own[TEST] and not own[TRAIN]]
    return (only_tested or list(domains))[-1] if len(domains) > 1 else NO_DOMAIN


def task(domains: Domains[Any], config: Task) -> dict[str, Any]:
    if config.held_out is not None:
        checks.choice("domain", config.held_out, [*domains, NO_DOMAIN])
    # Domains differ far more than two values of β do, so a penalty needs far less weight.
    return {"held_out": usual_held_out(domains), "penalty_weight": 10.0}


def sizes(domains: Domains[Any], held_out: str | None) -> list[int]:
    found = [len(own[TRAIN]) for name, own in domains.items() if name != held_out and own[TRAIN]]
    if not found:
        raise InputError(f"With {checks.shown(held_out)} held out, no domain is left to train on.")
    return found


def arrangement(
    domains: Domains[T],
    held_out: str | None,
    example: Callable[[T], tuple[int, int]],
    label_names: Sequence[str],
    notes: tuple[str, ...],
    units: Sequence[int] = (),
) -> Arrangement:
    """`example` gives one's row and label, and `units` holds each row's person."""
    train: list[Examples] = []
    validation: dict[str, Examples] = {}
    test: dict[str, Examples] = {}
    for name, own in domains.items():
        if name == held_out:
            test[name] = list(map(example, chain(*own.values())))
            continue
        if own[VALIDATION]:
            validation[name] = list(map(example, own[VALIDATION]))
        if own[TRAIN]:
            train.append(list(map(example, own[TRAIN])))
            test |= {name: list(map(example, own[TEST]))} if own[TEST] else {}
        elif own[TEST]:
            notes += (f"{some_of([name])} has no training rows, and is tested only if held out.",)
    if not validation:
        raise InputError("The training domains are too small to keep any rows for validation.")
    if units and held_out in test:
        known = {units[row] for row, _ in chain(*train, *validation.values())}
        new = [(row, label) for row, label in test[held_out] if units[row] not in known]
        if not new:
            raise InputError(
                f"Everyone in {checks.shown(held_out)} is also trained on in another domain, so "
                "it cannot be tested on new people. Hold out another domain."
            )
        if skipped := len(test[held_out]) - len(new):
            notes += (
                f"{checks.shown(held_out)} is tested on new people only, which leaves out "
                f"{skipped:,} of its {len(test[held_out]):,} examples.",
            )
        test[held_out] = new
    if test.keys() <= {held_out}:
        raise InputError("The training domains are too small to keep any rows for testing.")
    return Arrangement(train, validation, test, tuple(label_names), notes, units=units)
