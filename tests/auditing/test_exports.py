"""Every export of an audit says which column each gap is of."""

import io

import numpy as np
import pandas as pd
import pytest

from irm_core import Store, audit
from irm_core.auditing import audit_each
from irm_core.exports import audits, latex, markup
from irm_core.results.groups import group_by_seed
from irm_core.scores.betas import DEFAULT_GRID
from irm_core.scores.intervals import points
from tests.auditing.made_up import with_accuracy
from tests.commands import irm_lab


def relying_on(column, rows=2_000):
    random = np.random.default_rng(0)
    label = random.integers(2, size=rows)
    values = {name: label ^ (random.random(rows) < 0.3) for name in ("background", "camera")}
    chance = np.where(values[column] == label, 0.95, 0.5)
    return with_accuracy(random, chance, label=label, **values)


@pytest.mark.parametrize("options", [{"second_attribute": "camera"}, {"scan": True}])
def test_the_gap_behind_the_verdict_is_exported_with_its_column(options, tmp_path):
    relying_on("camera").to_csv(path := tmp_path / "p.csv", index=False)
    found, gap = audit(path, **options), audit(path, attribute="camera").acc_gap
    beside = group_by_seed(Store.of_shipped_runs().runs()[:1])
    flags = ["--scan"] if "scan" in options else ["--second-attribute", "camera"]
    printed = irm_lab("audit", path, *flags, "--report", tmp_path / "r.html").out
    texts = [printed, (tmp_path / "r.html").read_text(encoding="utf-8").partition("<body>")[2]]
    for table in (audits.figures(found), audits.beside_runs(found, beside, DEFAULT_GRID)):
        texts += [markup.markdown(table), latex.tables(table)]
    for text in texts:  # the headline names the column too, but not for every verdict
        rest = text.replace("elies on camera", "")
        assert points(gap) in rest and "camera" in rest

    rows = pd.read_csv(io.StringIO(audits.audit_csv(found))).query("column == 'camera'")
    assert pytest.approx(gap) in rows.query("kind == 'figure'").value.tolist()
    assert rows.iloc[-1].badge == "Relies on camera"
    record = irm_lab("audit", path, *flags, "--json").json
    assert record[["acc_gap", "second_gap"][record["columns"].index("camera")]] == gap


def test_the_tables_of_a_page_say_what_a_scan_found_beside_the_chosen_column():
    found = audit(relying_on("camera"), attribute="background", scan=True)
    text = "".join(map(markup.markdown, audits.findings_of(found, [], DEFAULT_GRID)))
    assert "Accuracy depends on 'camera'" in text


def test_parts_that_a_scan_groups_differently_each_name_their_column():
    frame = pd.concat([relying_on(name).assign(model=name[0]) for name in ("background", "camera")])
    table = audits.parts("model", audit_each(frame, "model", scan=True))
    assert [row[table.header.index("Grouped by")] for row in table.rows] == ["background", "camera"]
    both = audits.parts("model", audit_each(frame, "model", second_attribute="camera"))
    assert "grouped by 'background' and 'camera'" in both.note and "Camera gap" in both.header


def test_a_headline_names_its_range_where_the_figures_have_another(tmp_path):
    relying_on("camera").to_csv(path := tmp_path / "p.csv", index=False)
    for more in ([], ["--each", "camera"]):
        printed = irm_lab("audit", path, "--test-betas", "0.3:0.8:0.1", *more).out
        assert "That is over β 0.05 to 0.95." in printed and "Gap (β 0.3 to 0.8)" in printed
    assert "That is" not in audits.figures(audit(path)).headline
