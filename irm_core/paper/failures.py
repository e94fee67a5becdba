"""Runs that failed to train. Beating one shows a defect of ours, so no finding may rest on it."""

from collections.abc import Iterable

from irm_core.paper.designs import Place
from irm_core.paper.records import Results, runs_in
from irm_core.runs import Run
from irm_core.scores.evaluation import ShiftScore
from irm_core.scores.judgement import VERDICT_MARGIN

SHORTCUT_GAP = 0.5

# Why a run failed, in a few words and in full.
CAUSES = {
    "diverged": "a run's loss was no longer a finite number",
    "at chance": (
        "a run averages at most 5 points above guessing, and has not even learned the shortcut, "
        "which would give a gap over 50"
    ),
    "no swing": "IRM-Game's run on Colored-MNIST ended before its stopping rule applied",
    "weight 1": "the penalty never rose above its warm-up weight, so the run is nearly ERM",
}


def cause(run: Run) -> str | None:
    score, config = run.score, run.config
    if score is None:
        return "diverged"
    # This is wider than the verdict, which does not call a run collapsed if it has any gap.
    guessing = isinstance(score, ShiftScore) and score.average() <= score.chance + VERDICT_MARGIN
    if (guessing and score.gap() <= SHORTCUT_GAP) or run.verdict == "collapsed":
        return "at chance"
    # Only here is the play known to swing, given time.
    is_game = (config.method, config.dataset) == ("irm-game", "colored-mnist")
    if is_game and (run.steps == config.steps or run.epochs == config.epochs):
        return "no swing"
    if config.penalty_weight is not None and config.penalty_weight <= 1:
        return "weight 1"
    return None


def causes(results: Results, places: Iterable[Place]) -> list[str]:
    found = set(map(cause, runs_in(results, places)))
    return [name for name in CAUSES if name in found]


def explained(names: Iterable[str]) -> str:
    found = set(names)
    return " ".join(
        f"“{name.capitalize()}” means that {CAUSES[name]}." for name in CAUSES if name in found
    )
