"""The paper's three claims as paired comparisons. Each is written so that above 0 means "holds"."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from statistics import fmean

from irm_core import methods
from irm_core.common import plurals
from irm_core.config import ESTIMATORS
from irm_core.exports.summaries import Summary
from irm_core.methods import recipes
from irm_core.paper import designs
from irm_core.paper.designs import Place
from irm_core.paper.measures import BySeed, at_usual_test, by_seed, difference, mean_of
from irm_core.paper.records import Results
from irm_core.results import comparison
from irm_core.results.differences import Difference
from irm_core.scores.evaluation import Score
from irm_core.sweep.experiments import BATCH_SIZES
from irm_core.sweep.grid import HOLDS

HOLDS_UP, FAILS, UNCLEAR, NOT_RUN = "holds", "does not hold", "cannot be told apart", "not run"
SMALL_BATCH = "1024"

Evidence = Mapping[str, Results]


@dataclass(frozen=True)
class Test:
    source: str
    """The table or figure whose runs it reads."""
    question: str
    difference: Difference | None

    @property
    def finding(self) -> str:
        if self.difference is None:
            return NOT_RUN
        if not self.difference.is_clear:
            return UNCLEAR
        return HOLDS_UP if self.difference.mean > 0 else FAILS


@dataclass(frozen=True)
class Claim:
    title: str
    statement: str
    sources: tuple[str, ...]
    tests: Callable[[Evidence], Iterator[Test]]
    caveat: str


def finding(tests: Sequence[Test]) -> str:
    """The tests' findings in a sentence."""
    counts = Counter(test.finding for test in tests)
    parts = [f"{name} in {counts[name]}" for name in (HOLDS_UP, FAILS, UNCLEAR) if counts[name]]
    made = len(tests) - counts[NOT_RUN]
    if not made:
        return "It has not been tested here."
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    left = f" Not run: {counts[NOT_RUN]} more." if counts[NOT_RUN] else ""
    return f"Of {plurals.count(made, 'comparison')}, the claim {listed}.{left}"


def table(tests: Sequence[Test]) -> Summary:
    rows = [
        [test.question, test.difference.points() if test.difference else "", test.finding]
        for test in tests
    ]
    return Summary("Findings", ["Comparison", "Points (95% interval)", "Finding"], rows)


def _over(results: Results, start: Place, names: Sequence[str]) -> BySeed:
    return by_seed(results, [(*start, name) for name in names])


def _small_batches(evidence: Evidence) -> Iterator[Test]:
    for hold, estimator in product(HOLDS, ESTIMATORS):
        small, full = (
            _over(evidence["figure1"], (hold, estimator, size), designs.FIGURE1_METHODS)
            for size in (SMALL_BATCH, "full")
        )
        question = f"Batch 1,024 beats the full batch at equal {hold}, {estimator} estimator"
        yield Test("figure1", question, difference(small, full))
    small, *large = (
        _over(evidence["table1"], (column,), designs.TABLE1_METHODS)
        for column in designs.TABLE1_COLUMNS
    )
    for column, theirs in zip(list(designs.TABLE1_COLUMNS)[1:], large, strict=True):
        remedy = f" with {recipes.get(column).title}" if column in recipes.RECIPES else ""
        question = f"Batch 1,024 beats a full batch that has its own tuning{remedy}"
        yield Test("table1", question, difference(small, theirs))


def _gap_of_winner(results: Results, hold: str, judge: Callable[[Score], float]) -> BySeed:
    """For each seed, the gap at the batch size that `judge` prefers, as a mean over methods."""
    columns = []
    for method in designs.FIGURE1_METHODS:
        places = [(hold, "plain", str(size), method) for size in BATCH_SIZES]
        merits = {place: by_seed(results, [place], judge) for place in places}
        winners = {
            seed: max((merits[place][seed], place) for place in places)[1]
            for seed in by_seed(results, places)
        }
        columns.append({s: by_seed(results, [place], Score.gap)[s] for s, place in winners.items()})
    return mean_of(columns)


def _one_test_misleads(evidence: Evidence) -> Iterator[Test]:
    places = [("quick", method) for method in designs.IRM_METHODS]
    tuned = partial(by_seed, evidence["figure2"], places)
    question = "The tuned IRM methods look better at β = 0.9 than on average"
    yield Test("figure2", question, difference(tuned(at_usual_test), tuned(Score.average)))
    for hold in HOLDS:
        winner = partial(_gap_of_winner, evidence["figure1"], hold)
        question = (
            f"The batch size that wins at β = 0.9 has a larger gap than the one that wins on "
            f"average, at equal {hold}"
        )
        yield Test("figure1", question, difference(winner(at_usual_test), winner(Score.average)))


def _bloc_irm_wins(evidence: Evidence) -> Iterator[Test]:
    tasks = [
        ("figure2", "quick", "on Colored-MNIST"),
        *(("table3", key, "at " + comparison.phrase("train_betas", betas))
          for key, betas in designs.TABLE3_BETAS.items()),
        *(("table2", name, "on " + comparison.phrase("dataset", name))
          for name in designs.TABLE2_DATASETS),
    ]  # fmt: skip
    for source, task, where in tasks:
        figures = {name: by_seed(evidence[source], [(task, name)]) for name in designs.IRM_METHODS}
        ours, game = figures.pop("bloc-irm"), figures.pop("irm-game")
        if source == "table2" and not ours:
            continue
        yield Test(source, f"BLOC-IRM beats IRM-Game {where}", difference(ours, game))
        best = max(figures, key=lambda name: fmean(figures[name].values() or [0]))
        question = f"BLOC-IRM beats the best other method ({methods.title_of(best)}) {where}"
        yield Test(source, question, difference(ours, figures[best]))
    ours, theirs = (by_seed(evidence["figure2"], [("paper", m)]) for m in ("bloc-irm", "irmv1"))
    yield Test("figure2", "BLOC-IRM beats IRMv1 at the paper preset", difference(ours, theirs))
    for rival in ("irm-game", "irmv1"):
        ours, theirs = (
            by_seed(evidence["figure5"], [(str(width), name) for width in designs.WIDTHS])
            for name in ("bloc-irm", rival)
        )
        question = f"BLOC-IRM beats {methods.title_of(rival)} over all widths"
        yield Test("figure5", question, difference(ours, theirs))


CLAIMS = {
    "batch-size": Claim(
        "Small batches",
        "Large batches train IRM badly, and small batches beat the remedies LSGD, LALR and SAM.",
        ("figure1", "table1"),
        _small_batches,
        "Differences are in average accuracy, as a mean over the methods. Figure 1 keeps the "
        "settings that were tuned at batch 1,024 with the plain estimator, which favours that "
        "point. In Table 1 the full batch has its own, from a smaller search. A remedy keeps "
        "those, and tries only three values of its main setting, which counts against it.",
    ),
    "one-test": Claim(
        "One test misleads",
        "Testing only at β = 0.9 gives a false sense of invariance.",
        ("figure2",),
        _one_test_misleads,
        "Our presets were tuned for the worst β, not for 0.9, so they have little to hide there. "
        "The other comparisons show what choosing by that one test does: both of their winners "
        "are picked on test data, as an oracle would.",
    ),
    "bloc-irm": Claim(
        "BLOC-IRM wins",
        "BLOC-IRM beats IRM-Game and the other methods.",
        ("table3", "table2", "figure5"),
        _bloc_irm_wins,
        "Differences are in average accuracy. The best other method is picked on the same results, "
        "which counts against BLOC-IRM; its longer runs and larger search count for it. "
        "IRM-Game's stopping rule was tuned for two environments, and fails with three. "
        "The paper's code is unpublished, so this tests our reading of each method.",
    ),
}
METHOD = (
    "Each difference is paired by seed and has Student's 95% interval, not corrected for the "
    "number of comparisons. A claim holds if the interval lies above 0, and does not hold if it "
    "lies below."
)
