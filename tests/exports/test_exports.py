import csv
import io
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from irm_core import audit
from irm_core.auditing.example import example_csv
from irm_core.exports import audits, latex, markup, numbers, run_tables
from irm_core.exports.runs_report import comparison_report
from irm_core.figures.tradeoff import tradeoff_figure
from irm_core.results import captions
from irm_core.results.differences import paired
from irm_core.results.groups import group_by_seed
from irm_core.scores.betas import DEFAULT_GRID
from tests.records import domain_score, group, keep, record

AWKWARD = r"=1+1 </script><b>50% & $x_1$ | \input{a} *b*"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.cells, self._inside = [], [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._inside = tag == "td"
        self.cells += [""] * self._inside

    def handle_endtag(self, tag):
        self._inside = False

    def handle_data(self, data):
        if self._inside:
            self.cells[-1] += data


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def groups(store):
    runs = [
        keep(store, record(0.9, 0.1, method="erm", seed=0)),
        keep(store, record(0.9, 0.2, method="erm", seed=1)),
        keep(store, record(0.7, 0.7, method="rex", seed=0)),
        keep(store, record(method="fishr", status="diverged")),
    ]
    store.rename([runs[2].id], AWKWARD)
    return group_by_seed(runs)


def test_the_table_has_the_figures_their_seeds_and_their_grid(groups):
    table = run_tables.results(groups)
    assert table.rows[0][:6] == [
        "ERM",
        "52.5 ± 3.5",
        "67.5 ± 6.4",
        "18.8 ± 6.7",
        "2",
        "Follows the shortcut (gap 63.0 to 72.0)",
    ]
    assert table.rows[1][:5] == [f"{AWKWARD} (REx)", "70.0", "0.0", "70.0", "1"]
    assert table.rows[2][1:6] == ["no model"] * 3 + ["1", "Diverged"]
    listed = run_tables.settings(groups)
    settings = dict(zip(listed.header, listed.rows[1], strict=True))
    assert (settings["Network"], settings["Steps"], settings["Selection"]) == ("mlp", "10", "last")
    assert "19 β from 0.05 to 0.95" in table.note


def test_latex_keeps_text_as_text(groups):
    text = latex.tables(run_tables.results(groups))
    assert r"ERM & 52.5 $\pm$ 3.5 & 67.5 $\pm$ 6.4" in text
    unwrapped = text.replace(r" \\ ", " ")
    assert r"50\% \& \$x\_1\$ \textbar{} \textbackslash{}input\{a\} {*}b{*}" in unwrapped
    assert r"\begin{tabular}{lrrrr}" in text
    assert text.isascii()


@given(st.text("ab \\{}%&#_^~$[]\n", max_size=12))
def test_latex_has_no_special_character_but_its_own(text):
    own = r"\\text(backslash|asciitilde|asciicircum)\{\}|\\[&%$#_{}]|\{[][]\}"
    assert set(re.sub(own, "", latex.escaped(text))) <= set("ab ")


@given(st.text("ab1 \\|*_`<>&[]()!#~:;\n", max_size=12) | st.just(AWKWARD))
def test_markdown_shows_any_text_as_it_is(text):
    table = run_tables.Summary("Results", ["Run", "Gap"], [[text, "1.0"]])
    html = MarkdownIt("js-default", {"html": True}).render(markup.markdown(table))
    assert Parsed(html).cells == [" ".join(text.split()), "1.0"]


def test_csv_is_unrounded_and_holds_no_formula(groups):
    runs = rows_of(numbers.runs_csv([run for group in groups for run in group.runs], [0, 1]))
    assert [row["name"] for row in runs] == ["", "", f"'{AWKWARD}", ""]
    assert (float(runs[1]["acc_gap"]), runs[3]["acc_gap"]) == (pytest.approx(0.7), "")
    curves = rows_of(numbers.curves_csv(groups, [0, 1]))
    assert [float(row["acc"]) for row in curves] == pytest.approx([0.9, 0.1, 0.9, 0.2, 0.7, 0.7])
    assert curves[-1]["run"].startswith("'=")
    gap = rows_of(numbers.differences_csv("ERM", {"REx": paired(groups[1], groups[0])}))[1]
    assert (gap["figure"], float(gap["difference"]), gap["low"]) == (
        "gap",
        pytest.approx(-0.72),
        "",
    )


def test_an_audits_csv_has_figures_curve_and_groups():
    found = audit(example_csv())
    rows = rows_of(audits.audit_csv(found))
    kinds = ["figure"] * 7 + ["curve"] * 19 + ["group"] * 4 + ["cell"] * 4
    assert [row["kind"] for row in rows] == [*kinds, "verdict"]
    assert float(rows[0]["value"]) == found.avg_acc
    assert all(float(row["low"]) < float(row["value"]) < float(row["high"]) for row in rows[:-1])
    assert sum(int(row["rows"]) for row in rows if row["kind"] == "group") == 1_000


def test_the_report_loads_nothing_and_keeps_text_as_text(groups):
    html = comparison_report(groups, [tradeoff_figure(groups)], [], DEFAULT_GRID)
    page = Parsed(html)
    assert f"{AWKWARD} (REx)" in page.cells
    assert not any(tag == "b" or {"src", "href"} & set(values) for tag, values in page.tags)
    assert "irm-lab train --dataset colored-mnist --method erm --seed 1" in html


def test_each_csv_with_figures_records_its_test_betas(groups):
    grid = (0.1, 0.5, 0.6)
    texts = (
        numbers.runs_csv(groups[0].runs, grid),
        numbers.differences_csv("ERM", {"REx": paired(groups[1], groups[0], grid)}),
        audits.audit_csv(audit(example_csv()), grid),
    )
    assert [rows_of(text)[0]["test_betas"] for text in texts] == ["0.1 0.5 0.6"] * 3


def test_held_out_accuracy_comes_first_and_domains_have_errors():
    groups = [group(record(score=domain_score()))]
    table = run_tables.results(groups)
    assert (table.header[1], table.rows[0][1]) == ("Held-out %", "40.0")
    assert tradeoff_figure(groups).data[0].y == (40,)
    assert run_tables.one_model(domain_score()).rows[0] == ["Held-out %", "40.0", "30.9 to 49.8"]
    assert "up to 9.8 points" in captions.sampling_error(groups)


def test_a_table_gives_one_verdict_and_hides_no_failed_seed():
    erm = record(0.9, 0.1, method="erm")
    seeds = [
        record(0.75, 0.67, seed=0),
        record(0.75, 0.67, seed=1),
        record(seed=2, status="diverged"),
    ]
    assert run_tables.results(group_by_seed([erm, *seeds])).rows[1][-2] == (
        "Leans on the shortcut (gap 7.2 to 7.2; 1 of 3 seeds diverged)"
    )
