"""Tables and charts are fit to show, however wide their contents."""

from hypothesis import given
from hypothesis import strategies as st

from irm_core import Store
from irm_core.common.text import kept_apart
from irm_core.experiments.shipped import EXPERIMENTS
from irm_core.exports import latex, markup, run_tables
from irm_core.figures.curves import accuracy_figure, series_of
from irm_core.results.differences import paired
from irm_core.results.groups import labelled
from irm_core.results.library import Library
from irm_core.results.naming import short_label
from irm_core.scores.betas import DEFAULT_GRID
from irm_core.scores.evaluation import Domain, DomainScore
from tests.records import domain_score, group, keep, record
from tests.tex import assert_compiles

SITE = "Saint Bartholomew's University Teaching Hospital of the Northern District "


def shipped(*names):
    library = Library(Store(), Store.of_shipped_runs())
    return [g for name in names for g in library.groups_of(EXPERIMENTS[name].sweep().configs)]


def tables(groups, grid=DEFAULT_GRID):
    (reference, first), *others = labelled(groups).items()
    pairings = {label: paired(own, first, grid) for label, own in others}
    return run_tables.for_a_paper(groups, grid, [run_tables.differences(reference, pairings)])


def test_a_pages_tables_have_the_differences_and_the_training_betas():
    for write in (markup.markdown, latex.tables):
        results, differences, settings = map(write, tables(shipped("headline")))
        assert "0.1, 0.2" in results and "0.1, 0.2" in settings
        assert "Each run minus ERM" in differences


def test_the_widest_latex_tables_fit_the_page(store, tmp_path):
    named = keep(store, record(method="rex", score=domain_score(SITE + "W" * 30)))
    store.rename([named.id], "W" * 80)
    groups = [*shipped("marked", "mark-varied", "strong-penalty"), group(named)]
    written = "".join(map(latex.tables, tables(groups, (0.35, 0.5, 0.85))))
    assert all(name in written for name in ("Held-out", "Mark gap", "Flips", "Selection"))
    assert_compiles(written, tmp_path)


def test_long_site_names_stay_apart_and_keep_their_roles():
    ends = ("North Campus", "South Campus")
    domains = (Domain(SITE + end, 0.8, end == ends[1], 100, 0.5) for end in ends)
    run = record(score=DomainScore(tuple(domains)))
    figure = accuracy_figure(series_of([group(run)]))
    ticks = [figure.layout.xaxis.labelalias[name] for name in figure.data[0].x]
    assert ticks == ["…North Campus<br>(train)", "…South Campus<br>(held out)"]
    assert "on the held-out …South Campus" in run.headline


@given(st.lists(st.text("ab ", max_size=9).map(str.strip), max_size=5, unique=True))
def test_any_names_come_out_short_and_short_ones_stay(names):
    short = kept_apart(names, lambda name: name[:3] + "…" * (len(name) > 3))
    assert short.keys() == set(names) and all(len(own) <= 5 for own in short.values())
    assert all(short[name] == name for name in names if len(name) <= 3)


def test_a_headline_names_a_setting_whole():
    assert short_label("IRMv1 · train β 0.15, 0.15") == "IRMv1 (train β 0.15, 0.15)"
    assert short_label("REx · weight 100 · warm-up 0 · width 8") == "REx (weight 100, warm-up 0…)"
