"""A finding: two sets of runs compared seed by seed, without those that failed to train."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from irm_core.common import plurals
from irm_core.exports.summary import Number, Summary
from irm_core.paper import failures
from irm_core.paper.designs import Place
from irm_core.paper.measures import AT_USUAL_TEST, by_seed, difference
from irm_core.paper.records import Evidence, runs_in
from irm_core.results import differences
from irm_core.results.differences import Difference
from irm_core.runs import Run
from irm_core.scores.catalogue import AVERAGE, GAP, Measure

HOLDS_UP, FAILS, UNCLEAR = "holds", "does not hold", "cannot be told apart"
LEFT_OUT, NOT_RUN = "left out", "not run"

METHOD = (
    f"{differences.METHOD} They are not corrected for the number of comparisons. A comparison "
    "holds if its interval lies above 0, and does not hold if it lies below. If any run of a "
    "method failed to train, that method is left out of both sides."
)
OUTCOMES = {"Holds": "hold", "Holds in part": "hold in part", "Does not hold": "do not hold"}
"""Of a claim, and of several."""
RULE = (
    "A claim holds if every comparison that decides it holds, holds in part if some do, and does "
    "not hold if none does. All comparisons decide, except that BLOC-IRM's claim to beat the rest "
    "is decided by those against the best other method."
)

Pairs = Mapping[str, tuple[Place, ...]]
"""For each part of a comparison, such as a method: its place on either side, and then any others
at which it must have trained too."""


@dataclass(frozen=True)
class Side:
    runs: tuple[Run, ...]
    measure: Measure

    def mean(self, measure: Measure | None = None) -> float:
        """In percent."""
        values = ((measure or self.measure).of(run.score) for run in self.runs)
        return 100 * fmean(value for value in values if value is not None)

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(run.config.method for run in self.runs))

    @property
    def titles(self) -> str:
        return plurals.joined(dict.fromkeys(run.method_title for run in self.runs))

    def text(self) -> str:
        """For example "68.4 / 2.6", and the figure compared if it is neither of those."""
        if not self.runs:
            return ""
        pair = f"{self.mean(AVERAGE):.1f} / {self.mean(GAP):.1f}"
        return f"{pair}, {self.mean():.1f} at 0.9" if self.measure is AT_USUAL_TEST else pair


@dataclass(frozen=True)
class Test:
    """Above 0 means that the claim holds."""

    source: str
    """The table or figure whose runs it reads."""
    question: str
    difference: Difference | None
    first: Side
    second: Side
    left_out: Mapping[str, Sequence[str]]
    """For each part that failed to train or was not run, the causes."""
    topic: str = ""
    """How the claim's plain answer finds it."""

    @property
    def finding(self) -> str:
        if self.difference is None:
            return LEFT_OUT if self.left_out else NOT_RUN
        if not self.difference.is_clear:
            return UNCLEAR
        return HOLDS_UP if self.difference.mean > 0 else FAILS


def compare(
    evidence: Evidence,
    source: str,
    question: str,
    pairs: Pairs,
    measure: Measure = AVERAGE,
    *,
    topic: str = "",
) -> Test:
    """A failed seed takes its whole part out, since keeping the others would flatter it."""
    results = evidence[source]
    failed = {name: failures.causes(results, pair) for name, pair in pairs.items()}
    absent = [name for name, pair in pairs.items() if not all(place in results for place in pair)]
    if len(absent) < len(pairs):
        failed |= {name: [NOT_RUN] for name in absent}
    kept = [pair for name, pair in pairs.items() if not failed[name]]
    places = [[pair[side] for pair in kept] for side in (0, 1)]
    ours, theirs = (by_seed(results, side, measure) for side in places)
    seeds = ours.keys() & theirs.keys()
    first, second = (
        Side(tuple(run for run in runs_in(results, side) if run.config.seed in seeds), measure)
        for side in places
    )
    left_out = {name: causes for name, causes in failed.items() if causes}
    found = difference(results, places[0], places[1], measure)
    return Test(source, question, found, first, second, left_out, topic)


def made(tests: Sequence[Test]) -> list[Test]:
    return [test for test in tests if test.difference]


def outcome(deciding: Sequence[Test]) -> str:
    """By RULE."""
    found = [test.finding == HOLDS_UP for test in made(deciding)]
    fully, partly, not_at_all = OUTCOMES
    return not_at_all if not any(found) else fully if all(found) else partly


def tally(tests: Sequence[Test]) -> str:
    """The tests' findings in a sentence."""
    counts = Counter(test.finding for test in tests)
    parts = [f"{name} in {counts[name]}" for name in (HOLDS_UP, FAILS, UNCLEAR) if counts[name]]
    if not parts:
        return "It has not been tested here."
    listed = plurals.joined(parts)
    rest = (f" {n.capitalize()}: {counts[n]} more." for n in (LEFT_OUT, NOT_RUN) if counts[n])
    return f"Of {plurals.count(len(made(tests)), 'comparison')}, the claim {listed}.{''.join(rest)}"


def table(tests: Sequence[Test]) -> Summary:
    rows = [
        [
            test.question,
            Number(test.first.text()),
            Number(test.second.text()),
            Number(test.difference.points() if test.difference else ""),
            test.finding,
            ", ".join(f"{name} ({', '.join(causes)})" for name, causes in test.left_out.items()),
        ]
        for test in tests
    ]
    header = ["Comparison", "First", "Second", "Points (95% interval)", "Finding", "Left out"]
    columns = len(header) if any(test.left_out for test in tests) else len(header) - 1
    return Summary("Findings", header[:columns], [row[:columns] for row in rows], legend(tests))


def legend(tests: Sequence[Test]) -> str:
    """How to read a table of these tests."""
    causes = (name for test in tests for names in test.left_out.values() for name in names)
    return (
        "First and Second are the two sides, as average accuracy in % / gap in points. "
        f"{METHOD} {failures.explained(causes)}"
    ).strip()
