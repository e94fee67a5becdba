"""Whatever one value of a record is changed to, the run is named as damaged or can be shown."""

import contextlib
import json
import math
import shutil

import pytest

from irm_core import Store
from irm_core.common.errors import IrmLabError
from irm_core.exports import numbers, run_tables
from irm_core.figures import curves, history
from irm_core.results import slices
from irm_core.results.groups import group_by_seed
from irm_core.runs import estimate
from irm_core.runs.run import HISTORY_FILE, SUMMARY_FILE
from irm_core.scores.betas import DEFAULT_GRID
from tests.commands import ROOT

ORIGINALS = Store(ROOT / "tests" / "stores" / "format-1").runs()
REMOVED = object()
VALUES = [REMOVED, None, 0, "x", math.nan, 10**400, [], {}]


def edits(value):
    """Each copy of a JSON value with one part changed. Of a list, only the last item is."""
    keys = {dict: list, list: lambda items: range(len(items))[-1:]}.get(type(value))
    for key in keys(value) if keys else ():
        for part in (*VALUES, *edits(value[key])):
            changed = value.copy()
            changed[key] = part
            if part is REMOVED:
                del changed[key]
            yield changed


def show_summary(run, original):
    groups = group_by_seed([run, original])
    json.dumps(run.to_json(), allow_nan=False)
    estimate.pace([run])
    numbers.runs_csv([run])
    run_tables.for_a_paper(groups, DEFAULT_GRID)
    slices.varied(groups)
    if run.score != original.score:
        curves.accuracy_figure(curves.series_of(groups))


def show_history(run, original):
    with contextlib.suppress(IrmLabError):
        checkpoints = run.history()
        for draw in (history.accuracy_over_time, history.risk_over_time, history.penalty_over_time):
            draw(run, checkpoints, 0)


@pytest.mark.parametrize("original", ORIGINALS, ids=lambda run: run.config.method)
@pytest.mark.parametrize(
    ("name", "show"), [(SUMMARY_FILE, show_summary), (HISTORY_FILE, show_history)]
)
def test_no_edit_breaks_a_listing_or_a_chart(original, name, show, store):
    folder = shutil.copytree(original.folder, store.folder / original.id)
    for edited in edits(json.loads((folder / name).read_bytes())):
        (folder / name).write_text(json.dumps(edited))
        fresh = Store(store.folder)
        runs = fresh.runs()
        assert len(runs) + len(fresh.damaged) == 1
        for run in runs:
            show(run, original)
