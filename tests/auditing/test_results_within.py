"""Tables with more in them than one model's answers on its test rows."""

import numpy as np
import pandas as pd
import pytest

from irm_core import InputError, audit
from irm_core.auditing import audit_each
from tests.auditing.made_up import USUAL_CELLS, accs, of_cells
from tests.commands import irm_lab


def stacked(column, tested, *others):
    """Only the rows with the value `tested` have any wrong answers."""
    perfect = of_cells().assign(prediction=lambda rows: rows.label)
    parts = [
        of_cells().assign(**{column: tested}),
        *(perfect.assign(**{column: v}) for v in others),
    ]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("splits", [("Test", "train", "val"), ("val", "train"), (2, 0, 1)])
def test_only_the_test_rows_are_audited(splits):
    found = audit(stacked("split", *splits))
    assert accs(found) == USUAL_CELLS
    assert found.notes[0].startswith("Only the 120 rows whose 'split' is")
    assert len(audit_each(stacked("split", *splits), "split")) == len(splits)


@pytest.mark.parametrize(
    ("column", "values"),
    [("fold", (0, 1)), ("seed", (0, 1)), ("split", (0, 1)), ("split", ("id_test", "train"))],
)
def test_other_results_are_never_pooled(column, values, tmp_path):
    with pytest.raises(InputError, match=f"holds 2 results, by its column '{column}'"):
        audit(rows := stacked(column, *values))
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    assert [part["accuracy"] for part in irm_lab("audit", path, "--json").json] == [0.8, 1]


def test_each_models_seeds_and_test_rows_stay_apart():
    seeds = pd.concat([stacked("split", "test", "train").assign(seed=n) for n in (0, 1)])
    rows = pd.concat([seeds.assign(model=name, run=seeds.seed + n) for n, name in enumerate("ab")])
    found = audit_each(rows, "model")
    assert list(found) == ["a, seed 0", "a, seed 1", "b, seed 0", "b, seed 1"]
    assert {part.accuracy for part in found.values()} == {0.8}


def test_a_column_that_the_audit_is_by_does_not_part_it():
    assert audit(stacked("split", "test", "train"), environment="split").rows == 240


@pytest.mark.parametrize("column", ["label", "prediction", "attribute"])
def test_incomplete_rows_can_be_skipped(column):
    rows = pd.concat([of_cells(), of_cells().head(6).assign(**{column: None})])
    with pytest.raises(InputError, match="6 rows lack a value"):
        audit(rows)
    found = audit(rows, skip_incomplete=True)
    assert accs(found) == USUAL_CELLS and found.notes[0].startswith("Skipped 6 rows")


@pytest.mark.parametrize("column", ["sample_weight", "weight", "count"])
def test_weights_that_are_not_used_get_a_caution(column):
    found = audit(of_cells().assign(**{column: np.arange(120) % 9}))
    assert f"'{column}' is not used as a weight" in found.cautions()[0]


@pytest.mark.parametrize("key", ["patient_id", "patient_nbr", "file"])
def test_ids_that_repeat_must_line_up_row_by_row(key):
    rows = of_cells().assign(**{key: np.arange(120) // 2})
    answers, metadata = rows[[key, "prediction"]], rows.drop(columns="prediction")
    assert accs(audit(answers, metadata=metadata)) == USUAL_CELLS
    with pytest.raises(InputError, match="The ids do not line up"):
        audit(answers[::-1], metadata=metadata)


def test_predictions_may_spell_two_letters_in_another_case():
    rows = of_cells().replace({"label": {0: "n", 1: "y"}, "prediction": {0: "N", 1: "Y"}})
    assert audit(rows).accuracy == 0.8


def test_the_index_that_pandas_stored_still_joins_the_rows():
    rows = of_cells()
    answers = rows[["prediction"]].sample(frac=1, random_state=1).to_parquet()
    assert accs(audit(answers, metadata=rows.drop(columns="prediction"))) == USUAL_CELLS
