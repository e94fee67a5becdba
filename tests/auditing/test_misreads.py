"""Tables that could be taken for something else give the right result, or say what is unclear."""

import io

import numpy as np
import pandas as pd
import pytest

from irm_core import InputError, audit
from tests.auditing.made_up import USUAL_CELLS, accs, csv, of_cells
from tests.commands import irm_lab

FRAME = of_cells()
IS_ONE = FRAME.prediction == 1


def scored(low, high):
    """Scores that give the usual cells, if they are cut between `low` and `high`."""
    below, above = (np.resize(np.array(own, object), len(FRAME)) for own in (low, high))
    return csv(FRAME.assign(prediction=np.where(IS_ONE, above, below)))


def test_yes_and_no_are_values_and_not_a_header():
    words = FRAME.replace({"label": {0: "N", 1: "Y"}, "prediction": {0: "N", 1: "Y"}})
    saved = csv(words.set_axis(["truth", "guess", "site"], axis=1))
    with pytest.raises(InputError, match="Its columns are 'truth', 'guess', 'site'"):
        audit(saved)
    assert accs(audit(saved, label="truth", prediction="guess", attribute="site")) == USUAL_CELLS


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [([0, 0, 1, 10], [90, 100], 50), ([1, 2, 3, 4], [6, 7, 8, 9], 5), ([0, 1], [100], 50)],
    ids=["out of 100", "deciles", "three scores"],
)
def test_whole_scores_are_not_taken_for_classes(low, high, threshold):
    with pytest.raises(InputError, match=r"look like scores.*--threshold"):
        audit(scored(low, high))
    assert accs(audit(scored(low, high), threshold=threshold)) == USUAL_CELLS


def test_a_column_that_is_called_a_class_may_hold_classes_that_no_row_has():
    frame = FRAME.rename(columns={"prediction": "predicted_class"})
    frame.loc[frame.index[frame.label != frame.predicted_class][:2], "predicted_class"] = [7, 9]
    assert accs(audit(frame)) == USUAL_CELLS


@pytest.mark.parametrize("threshold", [None, 0.5, 50])
def test_a_threshold_for_percent_signs_may_be_on_either_scale(threshold):
    assert accs(audit(scored(["17%", "44%"], ["61%"]), threshold=threshold)) == USUAL_CELLS


def test_a_threshold_on_another_scale_is_refused_or_flagged():
    for threshold, message in ((50, "no value is above 50"), (0, "every value is above 0")):
        with pytest.raises(InputError, match=message):
            audit(scored([0.2], [0.9]), threshold=threshold)
    assert "Check the threshold" in audit(scored([0, 20], [90]), threshold=0.5).cautions()[0]
    assert "Check the threshold" in audit(scored([2], [9]), threshold=50).cautions()[0]


@pytest.mark.parametrize("extra", ["pred_class", "pred_max", "pred_entropy"])
def test_a_column_beside_the_scores_is_not_another_class(extra):
    scores = {"pred_0": 0.8 - 0.6 * IS_ONE, "pred_1": 0.2 + 0.6 * IS_ONE}
    frame = FRAME.assign(**scores, **{extra: FRAME.prediction * 1.0}).drop(columns="prediction")
    assert accs(audit(frame)) == USUAL_CELLS


def test_the_score_of_one_of_several_targets_is_not_that_of_class_0():
    other = np.resize([0.1, 0.9], len(FRAME))
    frame = FRAME[["attribute"]].assign(
        target_0=FRAME.label, target_1=1, smiling=FRAME.label, logit_0=0.2, logit_1=other
    )
    frame = frame.assign(class_0=0.2 + 0.6 * IS_ONE, class_1=other)
    assert accs(audit(frame, label="target_0", prediction="class_0")) == USUAL_CELLS
    with pytest.raises(InputError, match="no column 'prediction'"):
        audit(frame, label="target_0")
    with pytest.raises(InputError, match="of '0' or of '1'"):
        audit(frame, label="smiling", prediction="class_0")


def test_the_probability_of_class_0_is_read_as_that():
    frame = FRAME.assign(prob_0=0.8 - 0.6 * IS_ONE, prob_1=0.2 + 0.6 * IS_ONE)
    for own in (frame, frame.drop(columns="prob_1")):
        assert accs(audit(own, prediction="prob_0")) == USUAL_CELLS


@pytest.mark.parametrize(
    "names",
    [("label_value", "score", "a"), ("class", "y_hat", "background"), ("y", "preds", "place")],
)
def test_the_usual_column_names_need_no_option(names):
    assert accs(audit(FRAME.set_axis(names, axis=1))) == USUAL_CELLS


def test_a_vague_column_name_yields_to_a_plain_one():
    frame = FRAME.set_axis(["y_true", "y_pred", "env"], axis=1).assign(y=range(120), place="x")
    found = audit(frame)
    assert (accs(found), found.columns) == (USUAL_CELLS, ("env",))
    assert "'env' is taken as the environment, but 'place' could be" in " ".join(found.notes)


def test_codes_that_are_equal_as_numbers_stay_different_classes():
    rows = [("250.1", "250.1"), ("250.10", "250.1"), ("250.10", "250.10"), ("401.9", "401.9")]
    text = "".join(f"{label},{guess},{site}\n" for label, guess in rows for site in "ab")
    found = audit(f"label,prediction,environment\n{text}".encode())
    assert (found.accuracy, accs(found)) == (0.75, [1, 1, 0.5, 0.5, 1, 1])


def test_versions_stay_different_environments():
    versions = (("1.1", 9, 1), ("1.10", 6, 4), ("1.2", 9, 1))
    found = audit(csv(of_cells([(y, *rest) for y in (0, 1) for rest in versions], "environment")))
    assert {g.name: g.tally.acc for g in found.groups} == {"1.1": 0.9, "1.10": 0.6, "1.2": 0.9}


def test_a_question_mark_is_no_environment_unless_it_is_allowed():
    frame = FRAME.rename(columns={"attribute": "environment"}).astype(str)
    frame.loc[0, "environment"] = "?"
    with pytest.raises(InputError, match=r"row 2 of column 'environment' holds '\?'.*--allow-m"):
        audit(csv(frame))
    last = audit(csv(frame), allow_missing=True).groups[-1]
    assert (last.name, last.tally.examples) == ("(no value)", 1)


def test_cyrillic_names_are_read_with_the_encoding_that_the_note_points_to(tmp_path):
    frame = FRAME.replace({"attribute": {0: "песок", 1: "трава"}})
    frame.to_csv(path := tmp_path / "table.csv", sep=";", encoding="cp1251")
    assert "--encoding" in irm_lab("audit", path).err
    record = irm_lab("audit", path, "--encoding", "cp1251", "--json").json
    assert [cell["group"] for cell in record["cells"][:2]] == ["песок", "трава"]


def saved_by(save, *arguments, **arrays):
    save(buffer := io.BytesIO(), *arguments, **arrays)
    return buffer.getvalue()


LOGITS = np.stack([1.0 - IS_ONE, 3.0 * IS_ONE - 1], axis=1)
FORMATS = {
    "parquet": FRAME.to_parquet(),
    "jsonl": FRAME.to_json(orient="records", lines=True).encode(),
    "npz": saved_by(np.savez, **FRAME),
    "npz with logits": saved_by(np.savez, y=FRAME.label, logits=LOGITS, a=FRAME.attribute),
}


@pytest.mark.parametrize("form", FORMATS)
def test_other_formats_give_the_usual_cells(form):
    assert accs(audit(FORMATS[form])) == USUAL_CELLS


METADATA = pd.DataFrame({"img_id": FRAME.index + 1, "y": FRAME.label, "place": FRAME.attribute})
SHUFFLED = FRAME.sample(frac=1, random_state=1)
ANSWERS = SHUFFLED[["prediction"]]
APART = {
    "by row": (csv(FRAME.prediction, header=False), None),
    "by row, with a header": (FRAME.prediction.to_csv().encode(), None),
    "an array of logits": (saved_by(np.save, LOGITS), None),
    "a shared id": (ANSWERS.assign(img_id=SHUFFLED.index + 1.0), None),
    "ids under two names": (ANSWERS.assign(picture=SHUFFLED.index + 1), "picture=img_id"),
    "a pandas index": (ANSWERS.to_csv().encode(), None),
    "an index column": (
        pd.DataFrame({"y_pred_run_3": SHUFFLED.prediction, "y_true_run_3": SHUFFLED.label})
        .reset_index(names="indices_run_3")
        .to_csv()
        .encode(),
        None,
    ),
}


@pytest.mark.parametrize("form", APART)
def test_predictions_are_joined_to_their_metadata(form):
    table, key = APART[form]
    found = audit(table, metadata=METADATA, key=key)
    assert accs(found) == USUAL_CELLS
    assert any(note.startswith("Joined to the metadata") for note in found.notes)


def test_predictions_for_one_split_are_joined_to_its_rows(tmp_path):
    training = METADATA[:50].assign(split=0, y=1)
    pd.concat([training, METADATA.assign(split=2)]).to_csv(metadata := tmp_path / "metadata.csv")
    (path := tmp_path / "pred.csv").write_bytes(APART["by row"][0])
    result = irm_lab("audit", path, "--metadata", metadata, "--json")
    assert [cell["acc"] for cell in result.json["cells"]] == USUAL_CELLS
    assert "row by row, where 'split' is '2'" in result.err
    assert "--metadata FILE" in irm_lab("audit", path).err


@pytest.mark.parametrize(
    ("table", "key", "message"),
    [
        (FRAME[["prediction"]][:100], None, "100 rows and the metadata has 120"),
        (SHUFFLED[["label", "prediction"]], None, "labels do not line up"),
        (ANSWERS.assign(img_id=SHUFFLED.index), None, "'0', which is not in column 'img_id'"),
        (ANSWERS.assign(idx=SHUFFLED.index + 1), None, "count from 0 to 119"),
        (ANSWERS.assign(picture=SHUFFLED.index), "picture", "picture=COLUMN"),
        (ANSWERS.assign(place=0), "place", "must name one row"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tables_that_do_not_line_up_are_refused(table, key, message):
    with pytest.raises(InputError, match=message):
        audit(table, metadata=METADATA, key=key)
