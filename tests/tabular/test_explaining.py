"""`explain`, and a run's answers with the rows' ids."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from irm_core import InputError, explain, train
from irm_core.datasets.table import EXAMPLE
from irm_core.training import instability
from irm_core.training.pooled import Pooled
from tests.commands import irm_lab
from tests.tabular.patients import ROLES, config, frame


def pipeline(table, numbers, words, labels):
    steps = make_column_transformer((StandardScaler(), numbers), (OneHotEncoder(), words))
    return make_pipeline(steps, LogisticRegression()).fit(table[numbers + words], labels)


def test_a_pipeline_is_explained_from_a_frame_or_a_file():
    table = pd.read_csv(EXAMPLE)
    model = pipeline(table, ["age", "height"], ["ward"], table.disease)
    found = explain(model, table.set_index("patient_id"), **ROLES)
    pd.testing.assert_frame_equal(found, explain(model, EXAMPLE, **ROLES))
    assert list(found) == ["column", "reliance", "unstable", "p_value", "note"]
    assert found.column.tolist() == ["age", "ward", "height"]
    assert found.unstable.tolist() == [False, True, False] and abs(found.reliance[2]) < 0.01
    assert found.attrs["headline"].startswith("The model relies on ward")


def test_notes_give_plain_facts(tmp_path):
    table = frame(300, level=np.arange(300) % 7 + 1.0, gaps=np.arange(300) % 5 + 0.5)
    table.loc[table.hospital == "north", ["level", "gaps"]] = 0, np.nan
    table.to_csv(path := tmp_path / "patients.csv", index=False)
    notes = explain(train(config(path)).id).set_index("column").note
    assert (notes.level, notes.gaps) == ("always 0 in north", "always missing in north")


def test_what_cannot_be_explained_is_named(tmp_path):
    (table := frame()).to_csv(path := tmp_path / "patients.csv", index=False)
    coded = pipeline(table, ["pressure"], ["sex"], (table.disease == "yes") + 5)
    with pytest.raises(InputError, match="Code them alike"):
        explain(coded, table, **ROLES)
    with pytest.raises(InputError, match="no column 'sex'"):
        explain(coded, table.drop(columns="sex"), **ROLES)
    with pytest.raises(InputError, match="Give a table too"):
        explain(coded)
    run = train(config(path))
    table.tail(100).to_csv(path, index=False)
    with pytest.raises(InputError, match="has changed since this run"):
        explain(run)
    assert set(explain(run, table, **ROLES).column) == {"pressure", "sex"}


@pytest.mark.parametrize("labels", [2, 3])
def test_repeated_people_and_a_new_base_rate_raise_no_alarm(labels):
    source, site = np.random.default_rng(0), np.arange(150) % 3
    inputs = source.normal(size=(150, 4)) + site[:, None] / 2
    label = (inputs[:, 0] + site + source.logistic(size=150) > 1.5) * source.integers(
        1, labels, 150
    )
    rows = Pooled(inputs, label, site, np.arange(150)).take(np.arange(150).repeat(10))
    found = instability.p_values(rows, {str(n): range(n, n + 1) for n in range(4)})
    assert len(found) == 4 and min(found.values()) > instability.LEVEL


def test_answers_keep_ids_or_number_the_rows_and_replace_no_table(tmp_path):
    frame().to_csv(path := tmp_path / "patients.csv", index=False)
    run, new = train(config(path)), frame(30)
    assert run.predict(new, with_ids=True).row.tolist() == list(range(1, 31))
    named = new.assign(mrn=[f"0{n}" for n in range(30)], weight=new.pressure / 7)
    found = run.predict(named, with_ids=True)
    assert list(found)[:2] == ["mrn", "prediction"] and found.mrn.equals(named.mrn)

    before = path.read_bytes()
    refused = irm_lab("predict", run.id, path, "--out", path)
    assert refused.status == 2 and "would replace" in refused.err and path.read_bytes() == before
    assert irm_lab("predict", run.id, path).out.startswith("row,prediction,probability_no,")
