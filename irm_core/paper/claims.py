"""The paper's three claims: the comparisons that test each, and its answer in plain words."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from statistics import fmean

from irm_core import methods
from irm_core.common import plurals
from irm_core.experiments.grid import LENGTHS
from irm_core.methods import recipes
from irm_core.paper import designs, failures, findings
from irm_core.paper.designs import AT_ONE_TEST, LAST, OVER_RANGE, WITH_DECAY, Place
from irm_core.paper.findings import FAILS, HOLDS_UP, UNCLEAR, Pairs, Test, compare, made
from irm_core.paper.measures import AT_USUAL_TEST, by_seed
from irm_core.paper.records import Evidence
from irm_core.results import naming
from irm_core.scores.catalogue import GAP

SMALL_BATCH = "1024"
_VERBS = {HOLDS_UP: "beats", FAILS: "loses to", UNCLEAR: "cannot be told apart from"}


@dataclass(frozen=True)
class Claim:
    title: str
    statement: str
    sources: tuple[str, ...]
    tests: Callable[[Evidence], Iterator[Test]]
    answer: Callable[[Sequence[Test]], str]
    """Of the shipped records, in which no comparison that it quotes is missing."""
    caveat: str
    decided_by: str | None = None
    """The topic of the comparisons that decide it, unless all do."""

    def outcome(self, tests: Sequence[Test]) -> str:
        return findings.outcome(tests if self.decided_by is None else _on(self.decided_by, tests))


def _each_method(names: Sequence[str], *starts: Place) -> Pairs:
    return {methods.title_of(name): tuple((*start, name) for start in starts) for name in names}


def _on(topic: str, tests: Sequence[Test]) -> list[Test]:
    return [test for test in made(tests) if test.topic == topic]


def headline(tested: Mapping[str, Sequence[Test]]) -> str:
    """The outcomes of all the claims."""
    found = Counter(CLAIMS[name].outcome(tests) for name, tests in tested.items())
    parts = (
        f"{found[one]} {one.lower() if found[one] == 1 else several}"
        for one, several in findings.OUTCOMES.items()
        if found[one]
    )
    return f"Of the paper's {len(tested)} claims, {plurals.joined(parts)}."


def _wins(tests: Sequence[Test]) -> str:
    return f"{sum(test.finding == HOLDS_UP for test in tests) or 'none'} of {len(tests)}"


def _small_batches(evidence: Evidence) -> Iterator[Test]:
    for hold, estimator in product(LENGTHS, designs.FIGURE1_ESTIMATORS):
        small, large = (hold, estimator, SMALL_BATCH), (hold, estimator, "full")
        question = f"Batch 1,024 beats the full batch at equal {hold}, {estimator} estimator"
        # The two holds are read side by side, so they average the same methods.
        both = ((each, estimator, "full") for each in LENGTHS)
        pairs = _each_method(designs.FIGURE1_METHODS, small, large, *both)
        yield compare(evidence, "figure1", question, pairs, topic=f"{hold} {estimator}")
    for column in list(designs.TABLE1_COLUMNS)[1:]:
        remedy = f" with {recipes.get(column).title}" if column in recipes.RECIPES else ""
        question = f"Batch 1,024 beats a tuned full batch{remedy}"
        pairs = _each_method(designs.TABLE1_METHODS, ("small_batch",), (column,))
        yield compare(evidence, "table1", question, pairs, topic="remedy" if remedy else "")


def _small_batches_answer(tests: Sequence[Test]) -> str:
    (epochs,), (steps,) = (_on(f"{hold} plain", tests) for hold in LENGTHS)

    def outcome(test: Test) -> str:
        figures = f"{test.first.mean():.1f}% against {test.second.mean():.1f}%"
        return f"{_VERBS[test.finding]} the full batch ({figures})"

    return (
        f"After equal epochs, batch 1,024 {outcome(epochs)}, which gets only 30 steps. After "
        f"equal steps, it {outcome(steps)}. These are means for {steps.first.titles}. "
        f"Batch 1,024 clearly beats {_wins(_on('remedy', tests))} remedies for large batches."
    )


def _one_test_misleads(evidence: Evidence) -> Iterator[Test]:
    pairs = _each_method(designs.ONE_TEST_METHODS, (AT_ONE_TEST,), (OVER_RANGE,))
    picked = partial(compare, evidence, "one-test", pairs=pairs)
    start = "Chosen at β = 0.9 alone, a model"
    rival = "than one chosen over the range"
    yield picked(f"{start} scores higher there {rival}", measure=AT_USUAL_TEST, topic="score")
    yield picked(f"{start} has a larger gap {rival}", measure=GAP, topic="gap")


def _one_test_answer(tests: Sequence[Test]) -> str:
    (score,), (gap,) = _on("score", tests), _on("gap", tests)
    return (
        f"A model chosen at β = 0.9 alone scores {score.first.mean():.1f}% there, and has a "
        f"gap of {gap.first.mean():.1f} points. One chosen over the whole range scores "
        f"{score.second.mean():.1f}% there, and has a gap of {gap.second.mean():.1f}. "
        f"These are means for {gap.first.titles}."
    )


def _against_best(evidence: Evidence, source: str, ours: Place, who: str, where: str) -> Test:
    """Against the best of the methods in the same column, IRM-Game apart."""
    results = evidence[source]
    places = {n: (ours[0], n) for n in designs.TABLE1_METHODS if n != "irm-game"}
    failed = {n: failures.causes(results, [place]) for n, place in places.items()}
    means = {n: fmean(by_seed(results, [place]).values() or [0]) for n, place in places.items()}
    best = max(places, key=lambda name: (not failed[name], means[name]))
    named = "" if failed[best] else f" ({methods.title_of(best)})"
    question = f"{who} beats the best other method{named} {where}"
    test = compare(evidence, source, question, {who: (ours, places[best])}, topic="best")
    if failed[best]:
        return replace(test, left_out={"All of them": failed[best]})
    rivals = {methods.title_of(name): causes for name, causes in failed.items() if causes}
    return replace(test, left_out={**test.left_out, **rivals})


def _bloc_irm_wins(evidence: Evidence) -> Iterator[Test]:
    tasks = [
        ("figure2", "quick", "on Colored-MNIST"),
        *(("table3", key, "at " + naming.phrase("train_betas", betas))
          for key, betas in designs.TABLE3_BETAS.items()),
        *(("table2", name, "on " + naming.phrase("dataset", name))
          for name in designs.TABLE2_DATASETS if (name, "bloc-irm") in evidence["table2"]),
    ]  # fmt: skip
    for source, task, where in tasks:
        ours, game = (task, "bloc-irm"), (task, "irm-game")
        failed = "BLOC-IRM" if failures.causes(evidence[source], [ours]) else "IRM-Game"
        question = f"BLOC-IRM beats IRM-Game {where}"
        yield compare(evidence, source, question, {failed: (ours, game)}, topic="game")
        yield _against_best(evidence, source, ours, "BLOC-IRM", where)
    close = "at " + naming.phrase("train_betas", designs.CLOSE_BETAS)
    with_decay = (LAST, WITH_DECAY, "bloc-irm")
    yield _against_best(evidence, "close-betas", with_decay, "BLOC-IRM with decay", close)
    pair = (("paper", "bloc-irm"), ("paper", "irmv1"))
    yield compare(evidence, "figure2", "BLOC-IRM beats IRMv1 at the paper preset", {"Both": pair})
    for rival in ("irm-game", "irmv1"):
        widths = {f"Width {w}": ((str(w), "bloc-irm"), (str(w), rival)) for w in designs.WIDTHS}
        question = f"BLOC-IRM beats {methods.title_of(rival)} over the widths"
        yield compare(evidence, "figure5", question, widths, topic="game" * (rival == "irm-game"))


def _bloc_irm_answer(tests: Sequence[Test]) -> str:
    game, best = _on("game", tests), _on("best", tests)
    return (
        f"It clearly beats the best other method in {_wins(best)} comparisons, and IRM-Game in "
        f"{_wins(game)}. On Colored-MNIST it averages {game[0].first.mean():.1f}%, against "
        f"{game[0].second.mean():.1f}% for IRM-Game and {best[0].second.mean():.1f}% for "
        f"{best[0].second.titles}."
    )


CLAIMS = {
    "batch-size": Claim(
        "Small batches train better",
        "Large batches train IRM badly, and small batches beat the remedies LSGD, LALR and SAM.",
        ("figure1", "table1"),
        _small_batches,
        _small_batches_answer,
        "Differences are in average accuracy, as a mean over the methods. At equal epochs the "
        "full batch gets only 30 steps and learns only the colour, so that comparison is "
        "about the number of steps. Figure 1 keeps the settings that were tuned at batch 1,024 "
        "with the plain estimator, which favours that point. In Table 1 the full batch has its "
        "own, from a smaller search. A remedy keeps those, and tries only a few values of its main "
        "setting, which counts against it. Most of the runs that failed had the full batch, so "
        "leaving them out counts for it. A method that failed at equal epochs or at equal steps "
        "is left out of both.",
    ),
    "one-test": Claim(
        "One test misleads",
        "Testing only at β = 0.9 gives a false sense of invariance.",
        ("one-test", "figure2"),
        _one_test_misleads,
        _one_test_answer,
        "Each method's settings were searched twice on validation images, once for the accuracy "
        "at β = 0.9 and once for the worst accuracy over the range. The same rule then picked the "
        "checkpoint. The figures are from test images and other seeds, as a mean over the methods. "
        "A mean of gaps can exceed the gap of the mean line, in which opposite slopes cancel. "
        "Each search ran once, so the intervals do not cover its luck.",
    ),
    "bloc-irm": Claim(
        "BLOC-IRM beats the rest",
        "BLOC-IRM beats IRM-Game and the other methods.",
        ("table3", "close-betas", "table2", "figure5"),
        _bloc_irm_wins,
        _bloc_irm_answer,
        "Differences are in average accuracy. The best other method is picked on the same results, "
        "which counts against BLOC-IRM; its longer runs and larger search count for it. "
        "With three environments, IRM-Game's stopping rule sometimes ends a run on a dip in which "
        "the model is little better than guessing. "
        "The paper's code is unpublished, so this tests our reading of each method.",
        decided_by="best",
    ),
}
