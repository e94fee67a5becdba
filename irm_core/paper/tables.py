"""Our results as tables, beside the paper's where it printed any."""

import csv
from collections.abc import Callable
from itertools import product

from irm_core import methods
from irm_core.config import presets
from irm_core.experiments.grid import LENGTHS
from irm_core.experiments.shipped import BATCH_SIZES
from irm_core.exports.summary import Number, Summary
from irm_core.methods import recipes
from irm_core.paper import designs, failures
from irm_core.paper.designs import AT_ONE_TEST, FOLDER, LAST, OVER_RANGE, WITH_DECAY, Place
from irm_core.paper.measures import AT_USUAL_TEST, by_seed, difference
from irm_core.paper.records import Results, runs_in
from irm_core.results import naming
from irm_core.results.groups import Spread
from irm_core.scores.catalogue import AVERAGE, GAP, SIGNED_GAP, Measure

RULES = {AT_ONE_TEST: "At β = 0.9 alone", OVER_RANGE: "Over the range"}
_PAIRS = "Average accuracy in % / gap in points, as means over the seeds."
_SPREADS = "Our ± is one standard deviation over the seeds."
ON_SPREADS = (_SPREADS, "The paper does not define its ±.")


def published(name: str) -> list[dict[str, str]]:
    with (FOLDER / f"published-{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def summaries(name: str, results: Results) -> list[Summary]:
    return _TABLES[name](results)


def _figure(results: Results, place: Place, measure: Measure, *, spread: bool = True) -> str:
    values = list(by_seed(results, [place], measure).values())
    if not values:
        return "diverged" if place in results else "not run"
    found = Spread.of(values)
    text = found.percent() if spread else f"{100 * found.mean:.1f}"
    if any(run.score is None for run in results[place]):
        return Number(f"{text}†")
    return Number(text + "‡" * bool(failures.causes(results, [place])))


def _pair(results: Results, place: Place) -> str:
    average, gap = (_figure(results, place, m, spread=False) for m in (AVERAGE, GAP))
    return Number(f"{average.rstrip('†‡')} / {gap}") if by_seed(results, [place]) else gap


def _note(results: Results, *sentences: str) -> str:
    counts = sorted({len({run.config.seed for run in runs}) for runs in results.values()})
    seeds = f"{' or '.join(map(str, counts))} seeds." if counts else ""
    diverged = any(run.score is None for run in runs_in(results))
    marks = ["† Without seeds that diverged." * diverged]
    if causes := [name for name in failures.causes(results, results) if name != "diverged"]:
        listed = " or ".join(causes)
        marks.append(f"‡ At least one run failed to train ({listed}), so no finding uses these.")
    return " ".join(filter(None, [*sentences, seeds, *marks]))


def _figure1(results: Results) -> list[Summary]:
    header = ["Held", "Estimator", "Method", *map(naming.number_text, BATCH_SIZES)]
    rows = [
        [hold, estimator, methods.title_of(method)]
        + [_pair(results, (hold, estimator, str(size), method)) for size in BATCH_SIZES]
        for hold, estimator, method in product(
            LENGTHS, designs.FIGURE1_ESTIMATORS, designs.FIGURE1_METHODS
        )
    ]
    return [Summary("Figure 1: batch size", header, rows, _note(results, _PAIRS))]


def _figure2(results: Results) -> list[Summary]:
    measures = (AT_USUAL_TEST, AVERAGE, GAP)
    places = [(preset, name) for preset, names in designs.FIGURE2_METHODS.items() for name in names]
    rows = [
        [methods.title_of(place[1]), place[0], *(_figure(results, place, m) for m in measures)]
        for place in places
    ]
    header = ["Method", "Preset", "At β = 0.9, %", "Average %", "Gap"]
    return [Summary("Figure 2: trained at β = 0.1, 0.2", header, rows, _note(results, _SPREADS))]


def _figure5(results: Results) -> list[Summary]:
    rows = [
        [methods.title_of(method), *(_pair(results, (str(w), method)) for w in designs.WIDTHS)]
        for method in designs.FIGURE5_METHODS
    ]
    note = _note(results, _PAIRS, "Every width keeps the settings tuned at 64.")
    return [Summary("Figure 5: width", ["Method", *map(str, designs.WIDTHS)], rows, note)]


def _table1(results: Results) -> list[Summary]:
    titles = {"small_batch": "Small batch", "original": "Full batch"}
    columns = designs.TABLE1_COLUMNS
    theirs = {row["method"]: row for row in published("table1")}
    rows = [
        [methods.title_of(method)]
        + [
            Number(f"{_figure(results, (c, method), AVERAGE)} ({theirs[method][c] or '?'})")
            for c in columns
        ]
        for method in designs.TABLE1_METHODS
    ]
    header = ["Method", *(titles.get(name) or recipes.get(name).title for name in columns)]
    note = _note(
        results,
        "Average accuracy in %. The paper's is in brackets, with ? where its poster is unreadable.",
        _SPREADS,
    )
    return [Summary("Table 1: remedies for large batches", header, rows, note)]


def _beside(name: str, results: Results, task: str, title: str, *remarks: str) -> Summary:
    rows = []
    for row in published(name):
        if next(iter(row.values())) == task:
            place = (task, row["method"])
            rows.append(
                [
                    methods.title_of(row["method"]),
                    _figure(results, place, AVERAGE),
                    _figure(results, place, GAP),
                    Number(f"{row['avg_acc']} ± {row['avg_acc_spread']}"),
                    Number(f"{row['acc_gap']} ± {row['acc_gap_spread']}"),
                ]
            )
    header = ["Method", "Our average %", "Our gap", "The paper's average %", "The paper's gap"]
    own = {place: runs for place, runs in results.items() if place[0] == task}
    return Summary(title, header, rows, _note(own, *remarks, *ON_SPREADS))


def _table2(results: Results) -> list[Summary]:
    tables = []
    for dataset in designs.TABLE2_DATASETS:
        if not (baseline := results.get((dataset, "erm"))):
            continue
        remarks = ["The paper's protocol is unknown, so this is not the same task."]
        if baseline[0].config.held_out:
            remarks.append("Figures are over all domains, as a mean over holding out each.")
        tuned = presets.tuned_methods(baseline[0].config)
        if untuned := [name for name in designs.IRM_METHODS if name not in tuned]:
            remarks.append(f"Untuned here: {', '.join(map(methods.title_of, untuned))}.")
        title = f"Table 2: {naming.phrase('dataset', dataset)}"
        tables.append(_beside("table2", results, dataset, title, *remarks, baseline[0].message))
    return tables


def _table3(results: Results) -> list[Summary]:
    remark = "The IRM methods were tuned at β = 0.1, 0.15; for three values, defaults are scaled."
    return [
        _beside("table3", results, key, f"Table 3: {naming.phrase('train_betas', b)}", remark)
        for key, b in designs.TABLE3_BETAS.items()
    ]


def _one_test(results: Results) -> list[Summary]:
    measures = (AT_USUAL_TEST, AVERAGE, GAP, SIGNED_GAP)
    rows = [
        [methods.title_of(method), RULES[rule]]
        + [_figure(results, (rule, method), measure) for measure in measures]
        for method, rule in product(designs.ONE_TEST_METHODS, RULES)
    ]
    header = ["Method", "Chosen", "At β = 0.9, %", "Average %", "Gap", "Signed gap"]
    trials = designs.searched("one-test")[AT_ONE_TEST]["irmv1"]["trials"]
    note = _note(
        results,
        f"Each search had {trials} trials of one seed.",
        "A negative signed gap means that the model opposes the colour.",
        _SPREADS,
    )
    return [Summary("Choosing by one test", header, rows, note)]


def _change(results: Results, after: Place, before: Place, measure: Measure) -> str:
    if failures.causes(results, [after, before]):
        return "left out"
    found = difference(results, [after], [before], measure)
    return Number(found.points()) if found else "not run"


def _what_decay_does(results: Results) -> str:
    search = designs.searched("close-betas")
    values, places = search["values"], ((LAST, WITH_DECAY, "bloc-irm"), (LAST, "bloc-irm"))
    average, gap = (_change(results, *places, m) for m in (AVERAGE, GAP))
    return (
        f"For BLOC-IRM's lower-level weight decay, one search of {search['trials']} trials chose "
        f"a decay of {values['settings']['lower_decay']:g}, a lower rate of "
        f"{values['settings']['lower_rate']:g} and a weight of {values['penalty_weight']:,g}. "
        f"At the last checkpoint, that changes the average by {average} and the gap by {gap}."
    )


def _close_betas(results: Results) -> list[Summary]:
    kinds: dict[str, Place] = {methods.title_of(name): (name,) for name in designs.IRM_METHODS}
    kinds["BLOC-IRM with decay"] = (WITH_DECAY, "bloc-irm")
    measures = (AVERAGE, GAP)
    rows = [
        [title, _pair(results, (LAST, *kind)), _pair(results, (OVER_RANGE, *kind))]
        + [_change(results, (OVER_RANGE, *kind), (LAST, *kind), measure) for measure in measures]
        for title, kind in kinds.items()
    ]
    header = [
        "Method",
        "Last checkpoint",
        "Picked checkpoint",
        "Change in average",
        "Change in gap",
    ]
    note = _note(
        results,
        _what_decay_does(results),
        "The picked checkpoint has the best worst case on validation images.",
        _PAIRS,
        "Changes are paired by seed, with 95% intervals.",
    )
    return [Summary("Weight decay and checkpoints at train β 0.1, 0.15", header, rows, note)]


_TABLES: dict[str, Callable[[Results], list[Summary]]] = {
    "figure1": _figure1,
    "figure2": _figure2,
    "figure5": _figure5,
    "table1": _table1,
    "table2": _table2,
    "table3": _table3,
    "one-test": _one_test,
    "close-betas": _close_betas,
}
