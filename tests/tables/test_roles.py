import numpy as np
import pandas as pd
import pytest

from irm_core.tables import ids, read_table, roles

KINDS = (roles.OF_FEATURES, roles.OF_IMAGES, roles.OF_PREDICTIONS)


@pytest.mark.parametrize("usual", KINDS)
def test_training_and_audits_take_the_same_columns(usual):
    columns = ["Labels", "Class", "env", "spurious"]
    assert usual.find("label", columns) == "Class"
    assert usual.find("label", columns, taken={"Class"}) == "Labels"
    assert usual.grouping_role(columns) == "attribute"
    assert usual.grouping_role(columns, taken={"spurious"}) == "environment"


def test_what_depends_on_the_kind_of_table():
    assert [usual.find("label", ["y_true", "y"]) for usual in KINDS] == ["y", "y", "y_true"]
    assert [usual.find("label", ["y_true_3"]) for usual in KINDS] == [None, None, "y_true_3"]
    assert [usual.find("label", ["y", "target"]) for usual in KINDS] == ["y", "y", "target"]
    assert [usual.find("attribute", ["place"]) for usual in KINDS] == [None, "place", "place"]
    by = [usual.grouping_role(["place", "env"]) for usual in KINDS]
    assert by == ["environment", "attribute", "environment"]


@pytest.mark.parametrize("name", ["patient_id", "PatientID", "guid", "Unnamed: 0", "row"])
def test_an_id_of_training_is_no_measurement_in_an_audit(name):
    assert ids.is_id(read_table(pd.DataFrame({name: range(0, 3000, 100)})).column(name))
    assert ids.holds_codes(name)


def test_only_a_sample_of_numbered_rows_may_have_gaps():
    numbers = np.arange(30.0)[::-1]
    assert ids.counts_rows(numbers)
    assert not ids.counts_rows(3 * numbers)
    assert ids.counts_rows(3 * numbers, sampled=True)
    assert not ids.counts_rows(30 * numbers, sampled=True)
