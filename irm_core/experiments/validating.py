"""Training one seed of a trial, and scoring it on validation data. Test data is never scored."""

from dataclasses import replace
from statistics import fmean

import torch

from irm_core import datasets, methods
from irm_core.common import InputError
from irm_core.config import RunConfig
from irm_core.datasets.environments import Data, DomainSet, EvaluationSet
from irm_core.datasets.images.loading import ending_loaders
from irm_core.datasets.validation import Selected
from irm_core.experiments.trials import Attempt
from irm_core.models.network import Network
from irm_core.scores import marks
from irm_core.scores.betas import DEFAULT_GRID, USUAL_TEST_BETA
from irm_core.scores.catalogue import WORST, WORST_GROUP
from irm_core.scores.evaluation import Score
from irm_core.training import loop, scoring
from irm_core.training.placing import device_for
from irm_core.training.selection import merit_by

LEAST_DOMAINS = 3
# The other goals are about the training domains themselves, or may not know of domains.
GOALS_OF_NEW_DOMAINS = ("worst-case", "worst-group")


@ending_loaders()
def attempt(
    config: RunConfig, goal: str, device_name: str = "auto", turn: int | None = None
) -> Attempt:
    """`turn` counts through the training domains, to hold one out if there are enough."""
    config = config.resolve()
    device = device_for(config, device_name).device
    data, held_out = loop.load_data(config, device), None
    judged_on = data.validation
    if turn is not None and goal in GOALS_OF_NEW_DOMAINS and (parted := _part(config, data, turn)):
        data, judged_on, held_out = parted
    method = methods.get(config.method)
    picks = method.picks_checkpoint(config) and not method.has_last_stage()
    checkpoints = loop.CHECKPOINTS if picks or config.selection != "last" else 1
    result = loop.fit(config, data, device, scored_on=data.validation, checkpoints=checkpoints)
    if result.selected is None or result.model is None:
        return Attempt(0.0, 0.0, 0.0, 0.0, "diverged", held_out)

    usual = result.selected.score
    figures = usual.average(), usual.gap(), WORST_GROUP.of(usual) or 0.0, usual.verdict, held_out
    if goal == "found-groups":
        return Attempt(_checked(config, result.validation_score or 0.0), *figures)
    judged = scoring.score(result.model, judged_on) if held_out else usual
    replicates = _replicates(result.model, judged_on, judged)
    return Attempt(
        merit_by(goal, judged, config),
        *figures,
        tuple(merit_by(goal, each, config) for each in replicates),
        0.0 if replicates else _own_reach(goal, judged, config),
    )


def _part(config: RunConfig, data: Data, turn: int) -> tuple[Data, DomainSet, str] | None:
    """The data without one training domain, that domain, and its name. The largest go first."""
    if not isinstance(data.validation, DomainSet):
        return None
    others = dict(data.validation.domains)
    names = [n for n in datasets.get(config.dataset).domains(config) if n != config.held_out]
    enough = max(LEAST_DOMAINS, methods.get(config.method).min_environments + 1)
    if names != list(others) or not enough <= len(names) == len(data.train):
        return None
    train = dict(zip(names, data.train, strict=True))
    name = sorted(names, key=lambda name: -len(train[name]))[turn % len(names)]
    trained_on, rows = train.pop(name), others.pop(name)
    # Where people repeat, those of its training rows may be trained on in another domain.
    if rows.units is None:
        labels = torch.cat([trained_on.labels, rows.labels])
        rows = Selected([trained_on, rows], torch.arange(len(labels)), labels)
    rest = replace(data.validation, domains=others)
    smaller = replace(data, train=list(train.values()), validation=rest)
    return smaller, replace(rest, domains={name: rows}), name


def _checked(config: RunConfig, own_score: float) -> float:
    if not own_score >= 0:  # NaN too
        raise InputError(
            f"For tuning, {config.method}'s validation_score must be 0 or more, since a run that "
            f"diverges scores 0; got {own_score:g}."
        )
    return float(own_score)


def _replicates(model: Network, rows: EvaluationSet, score: Score) -> list[Score]:
    found = scoring.marks(model, rows)
    return marks.replicates(score, found["marks"], found.get("units", ())) if found else []


def _own_reach(goal: str, score: Score, config: RunConfig) -> float:
    # The curve is a line, so its mean at the training β values is its height at their mean.
    betas = {"training": fmean(config.train_betas or DEFAULT_GRID), "beta-0.9": USUAL_TEST_BETA}
    measure = WORST_GROUP if goal == "worst-group" else WORST
    found = measure.estimate(score, [betas[goal]] if goal in betas else DEFAULT_GRID)
    return (found.interval.high - found.interval.low) / 2 if found and found.interval else 0.0
