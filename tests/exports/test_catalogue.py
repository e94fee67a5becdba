"""A figure is declared once, and every outlet shows it."""

import csv
import io

import pytest

from irm_core.experiments.shipped import EXPERIMENTS
from irm_core.exports import latex, markup, numbers, run_tables
from irm_core.exports.runs_report import comparison_report
from irm_core.results.library import Library
from irm_core.runs import Store
from irm_core.scores import catalogue
from irm_core.scores.betas import DEFAULT_GRID
from irm_core.scores.judgement import Estimate
from tests.commands import TINY, irm_lab
from tests.pages import open_page


def printed(*arguments):
    result = irm_lab(*arguments)
    assert result.status == 0, result.err
    return result.out


def outlets(dataset):
    """What each outlet gives for one tiny run."""
    task = ["--dataset", dataset, *TINY]
    train = ["train", "--method", "erm", *task]
    compare = ["compare", "--methods", "erm", "--seeds", "0", "--trials", "0", *task]
    shown = {
        "train": printed(*train),
        "runs": printed("runs"),
        "compare": printed(*compare),
        "compare as Markdown": printed(*compare, "--markdown"),
        "compare as LaTeX": printed(*compare, "--latex"),
    }
    groups = Library(Store(), Store.of_shipped_runs()).exactly(Store().runs()[:1])
    table = run_tables.results(groups)
    page = open_page("invariance", runs=groups[0].key, baseline="false")
    shown |= {
        "Markdown": markup.markdown(table),
        "LaTeX": latex.tables(table),
        "HTML": comparison_report(groups, [], [], DEFAULT_GRID),
        "a page": page.table[0].value.to_csv(),
        "the list of runs": open_page("runs").dataframe[0].value.to_csv(),
    }
    data = {
        "JSON": irm_lab(*train, "--json").json,
        "CSV": next(csv.DictReader(io.StringIO(numbers.runs_csv(groups[0].runs)))),
        "compare as JSON": irm_lab(*compare, "--json").json[0],
        "compare as CSV": next(csv.DictReader(io.StringIO(printed(*compare, "--csv")))),
    }
    return {name: text.replace("\\", "") for name, text in shown.items()}, data


def test_a_figure_added_to_the_catalogue_alone_is_in_every_outlet(monkeypatch):
    novel = catalogue.Measure(
        "novel_acc", "Novelty", "It is made up.", lambda *_: Estimate(0.1234, lambda: None)
    )
    monkeypatch.setattr(catalogue, "MEASURES", [*catalogue.MEASURES, novel])

    shown, data = outlets("two-cues")

    assert [name for name, text in shown.items() if "Novelty" not in text] == []
    assert [name for name, text in shown.items() if "12.3" not in text] == []
    assert {float(record["novel_acc"]) for record in data.values()} == {0.1234}


def test_every_outlet_gives_the_gap_of_the_second_shortcut():
    shown, data = outlets("marked-mnist")

    (run,) = Store().runs()
    gap = run.shortcuts[1]["acc_gap"]
    assert run.shortcuts[1]["name"] == "mark"
    assert [name for name, text in shown.items() if "Mark gap" not in text] == []
    assert [float(record["second_gap"]) for record in data.values()] == [pytest.approx(gap)] * 4


def test_a_model_that_follows_only_the_mark_does_not_look_invariant_in_a_table():
    library = Library(Store(), Store.of_shipped_runs())
    groups = library.groups_of(EXPERIMENTS["marked"].sweep().configs)
    table = run_tables.results([group for group in groups if group.config.method == "bloc-irm"])

    (row,) = (dict(zip(table.header, row, strict=True)) for row in table.rows)
    assert row["Colour gap"].value < 15 < row["Mark gap"].value
    assert row["Verdict"].startswith("Follows the mark")
