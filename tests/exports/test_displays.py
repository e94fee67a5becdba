"""Results in `print` and in a notebook."""

import html

import pandas as pd
import pytest
from plotly.graph_objects import Figure

import irm_core
from irm_core import Run, RunConfig
from irm_core.common import IrmLabError
from tests.auditing.made_up import of_cells
from tests.pages import charts, open_page

TINY = {"hidden": 8, "steps": 10}
RESULTS = {
    "run": lambda: irm_core.train(RunConfig(dataset="two-cues", **TINY)),
    "audit": lambda: irm_core.audit(of_cells()),
    "stress": lambda: irm_core.stress(irm_core.train(RunConfig(**TINY))),
    "comparison": lambda: irm_core.compare(
        ["erm", "rex"], dataset="two-cues", seeds=[0, 1], trials=0, **TINY
    ),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_shows_as_its_headline_and_a_small_table(kind):
    result = RESULTS[kind]()
    text, page = str(result), result._repr_html_()
    assert text.startswith(result.headline) and 4 < len(text.splitlines()) < 25
    assert page.startswith(f"<p><strong>{html.escape(result.headline)}") and "<table>" in page
    assert result.headline in repr(result)
    assert isinstance(result.plot(), Figure) and result.plot().data
    if kind == "stress":
        assert type(result[result.level > 0]) is pd.DataFrame and callable(result.plot.line)


def test_a_runs_plot_is_the_pages_chart():
    run = RESULTS["run"]()
    page = open_page("invariance", runs=run.group_key, baseline="false")
    assert charts(page)[0]["data"][0]["y"] == pytest.approx(run.plot().data[0].y)


def test_users_text_stays_text_in_a_notebook():
    frame = of_cells().rename(columns={"attribute": "<img>"})
    assert "<img>" not in irm_core.audit(frame, attribute="<img>")._repr_html_()


def test_a_run_that_failed_says_so():
    run = Run.failed("abc", RunConfig().resolve(), "The disk is full.")
    assert run.badge == "Failed" and "The disk is full." in str(run)
    with pytest.raises(IrmLabError, match="no model"):
        run.plot()
