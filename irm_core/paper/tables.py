"""Our results as tables, beside the paper's where it printed any."""

import csv
from collections.abc import Callable, Sequence
from itertools import product

from irm_core import methods
from irm_core.config import ESTIMATORS, presets
from irm_core.exports.summaries import Summary
from irm_core.methods import recipes
from irm_core.paper import designs
from irm_core.paper.designs import Place
from irm_core.paper.measures import Measure, at_usual_test, by_seed
from irm_core.paper.records import FOLDER, Results, runs_in
from irm_core.results import comparison
from irm_core.results.comparison import Spread
from irm_core.scores.evaluation import Score
from irm_core.sweep.experiments import BATCH_SIZES
from irm_core.sweep.grid import HOLDS

_PAIRS = "Average accuracy in % / gap in points, as means over the seeds."
_SPREADS = "Our ± is one standard deviation over the seeds."
_THEIR_SPREADS = "The paper does not define its ±."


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
    return text + "†" * any(run.score is None for run in results[place])


def _pair(results: Results, place: Place) -> str:
    figures = (_figure(results, place, m, spread=False) for m in (Score.average, Score.gap))
    return " / ".join(figures) if by_seed(results, [place]) else _figure(results, place, Score.gap)


def _note(results: Results, *sentences: str) -> str:
    counts = sorted({len({run.config.seed for run in runs}) for runs in results.values()})
    seeds = f"{' or '.join(map(str, counts))} seeds." if counts else ""
    diverged = any(run.score is None for run in runs_in(results))
    return " ".join(filter(None, [*sentences, seeds, "† Without seeds that diverged." * diverged]))


def _figure1(results: Results) -> list[Summary]:
    header = ["Held", "Estimator", "Method", *map(comparison.number_text, BATCH_SIZES)]
    rows = [
        [hold, estimator, methods.title_of(method)]
        + [_pair(results, (hold, estimator, str(size), method)) for size in BATCH_SIZES]
        for hold, estimator, method in product(HOLDS, ESTIMATORS, designs.FIGURE1_METHODS)
    ]
    return [Summary("Figure 1: batch size", header, rows, _note(results, _PAIRS))]


def _figure2(results: Results) -> list[Summary]:
    measures: Sequence[Measure] = (at_usual_test, Score.average, Score.gap)
    places = [
        *(("quick", name) for name in methods.ORIGINAL),
        *(("paper", name) for name in designs.PAPER_PRESET_METHODS),
    ]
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
            f"{_figure(results, (column, method), Score.average)} ({theirs[method][column] or '?'})"
            for column in columns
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
                    _figure(results, place, Score.average),
                    _figure(results, place, Score.gap),
                    f"{row['avg_acc']} ± {row['avg_acc_spread']}",
                    f"{row['acc_gap']} ± {row['acc_gap_spread']}",
                ]
            )
    header = ["Method", "Our average %", "Our gap", "The paper's average %", "The paper's gap"]
    own = {place: runs for place, runs in results.items() if place[0] == task}
    return Summary(title, header, rows, _note(own, *remarks, _SPREADS, _THEIR_SPREADS))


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
        title = f"Table 2: {comparison.phrase('dataset', dataset)}"
        tables.append(_beside("table2", results, dataset, title, *remarks, baseline[0].message))
    return tables


def _table3(results: Results) -> list[Summary]:
    remark = "The IRM methods were tuned at β = 0.1, 0.15; for three values, defaults are scaled."
    return [
        _beside("table3", results, key, f"Table 3: {comparison.phrase('train_betas', b)}", remark)
        for key, b in designs.TABLE3_BETAS.items()
    ]


_TABLES: dict[str, Callable[[Results], list[Summary]]] = {
    "figure1": _figure1,
    "figure2": _figure2,
    "figure5": _figure5,
    "table1": _table1,
    "table2": _table2,
    "table3": _table3,
}
