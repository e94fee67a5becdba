"""An audit's cells, the figures that follow from them, and the verdicts that once hid them."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from irm_core import InputError, audit
from irm_core.auditing import audit_each
from irm_core.exports.audits import audit_csv
from tests.auditing.made_up import USUAL, USUAL_CELLS, accs, of_cells, with_accuracy
from tests.commands import irm_lab


@pytest.mark.parametrize("seed", range(6))
def test_cells_and_figures_equal_fairlearn_and_scikit_learn(seed):
    random = np.random.default_rng(seed)
    classes, rows = 2 + seed % 3, 600
    label = random.choice(classes, rows, p=random.dirichlet([8] * classes))
    group, light = random.integers(2 + seed // 2, size=rows), random.integers(2, size=rows)
    guess = np.where(random.random(rows) < 0.5 + 0.1 * group, label, random.choice(classes, rows))
    frame = pd.DataFrame({"label": label, "prediction": guess, "group": group, "light": light})
    second = "light" if seed > 3 else None
    role = ("attribute", "environment")[seed % 2]
    found = audit(frame, **{role: "group"}, second_attribute=second)

    features = frame[["label", "group", *filter(None, [second])]]
    theirs = MetricFrame(
        metrics=accuracy_score, y_true=label, y_pred=guess, sensitive_features=features
    )
    expected = {(str(y), ", ".join(map(str, g))): acc for (y, *g), acc in theirs.by_group.items()}
    assert {(c["label"], c["group"]): c["acc"] for c in found.cells} == pytest.approx(expected)
    assert [cell["rows"] for cell in found.cells] == features.value_counts().sort_index().tolist()
    assert found.worst_group_acc == pytest.approx(theirs.group_min())
    assert found.accuracy == pytest.approx(theirs.overall)
    assert found.balanced_acc == pytest.approx(balanced_accuracy_score(label, guess))


def test_the_worst_group_is_in_the_json_the_text_the_report_and_the_csv(tmp_path):
    of_cells().to_csv(path := tmp_path / "table.csv")
    record = irm_lab("audit", path, "--json").json
    assert accs(audit(path)) == [cell["acc"] for cell in record["cells"]] == USUAL_CELLS
    expected = {"worst_group_acc": 0.4, "accuracy": 0.8, "balanced_acc": 0.7625, "acc_gap": 0.24}
    assert {name: record[name] for name in expected} == pytest.approx(expected)
    assert (record["strength"], record["flip_rate"], record["scan"]) == ("strong", None, None)

    text = irm_lab("audit", path, "--report", report := tmp_path / "audit.html").out
    assert "Worst group % 40.0" in " ".join(text.split())
    assert 'Worst group %</td><td class="number">40.0' in report.read_text(encoding="utf-8")
    rows = list(csv.DictReader(io.StringIO(audit_csv(audit(path)))))
    assert [float(row["value"]) for row in rows if row["kind"] == "cell"] == USUAL_CELLS
    assert {row["name"]: row["value"] for row in rows}["worst_group_acc"] == "0.4"
    assert rows[-1]["verdict"] == "follows-shortcut"


def test_a_perfect_model_with_a_rare_class_is_invariant():
    found = audit(of_cells([(0, 0, 480, 0), (0, 1, 480, 0), (1, 0, 20, 0), (1, 1, 20, 0)]))
    assert found.verdict == "invariant"


def test_errors_that_cancel_in_the_curve_are_uneven():
    cells = [(y, *rest) for y in ("cow", "camel") for rest in (("grass", 100, 0), ("sand", 50, 50))]
    found = audit(of_cells(cells), pairing={"cow": "grass"})
    assert (found.acc_gap, found.verdict) == (pytest.approx(0), "uneven")


def test_a_rare_third_value_is_not_pooled_away():
    places = (("grass", 450, 50), ("sand", 450, 50), ("snow", 2, 18))
    frame = of_cells([(y, *rest) for y in ("cow", "camel") for rest in places])
    found = audit(frame, pairing={"cow": "grass", "camel": "sand"})
    assert (found.verdict, found.worst_group_acc) == ("uneven", 0.1)


def test_equal_accuracy_with_unequal_errors_is_uneven():
    cells = [(0, "n", 110, 90), (0, "s", 160, 40), (1, "n", 160, 40), (1, "s", 110, 90)]
    assert audit(of_cells(cells, "environment")).verdict == "uneven"


def test_a_gap_of_exactly_five_points_holds_and_is_not_certain():
    cells = [(y, *rest) for y in (0, 1) for rest in (("a", 80, 20), ("b", 75, 25))]
    found = audit(of_cells(cells, "environment"), held_out="b")
    assert (found.verdict, found.certain, found.strength) == ("holds", False, None)
    assert found.held_out_acc == 0.75


def test_answers_that_are_mostly_wrong_suggest_swapped_classes():
    frame = of_cells()
    assert "swapped" in audit(frame.assign(prediction=1 - frame.prediction)).cautions()[0]
    assert "swapped" not in " ".join(audit(frame).cautions())


def by_age():
    random = np.random.default_rng(0)
    age = random.integers(18, 90, 600)
    return with_accuracy(random, np.where(age < 65, 0.9, 0.55), age=age)


def test_a_column_of_numbers_is_put_in_stated_bins():
    found = audit(frame := by_age(), attribute="age")
    names = [point["environment"] for point in found.score.curve()]
    assert (len(names), names[-1], found.pairing) == (5, "75 or more", {})
    assert all(repr(name) in found.notes[-1] for name in names)
    old = frame[frame.age >= 75]
    assert found.groups[-1].tally.acc == (old.label == old.prediction).mean()
    assert found.verdict == "drops"


def test_the_edges_of_the_bins_can_be_chosen(tmp_path):
    (frame := by_age()).to_csv(path := tmp_path / "table.csv")
    groups = irm_lab("audit", path, "--attribute", "age", "--bins", "65,40", "--json").json[
        "groups"
    ]
    sizes = np.histogram(frame.age, [0, 40, 65, 100])[0].tolist()
    assert [group["rows"] for group in groups] == sizes
    assert [group["group"] for group in groups] == ["under 40", "40 to under 65", "65 or more"]
    paired = audit(frame, attribute="age", bins=[65], pairing={0: "under 65"})
    assert paired.pairing == {"0": "under 65", "1": "65 or more"}
    with pytest.raises(InputError, match=r"do not divide column 'age'\. It runs from 18 to 89"):
        audit(frame, attribute="age", bins=[100])


def test_numbers_that_are_codes_are_not_binned():
    frame = by_age()
    assert len(audit(frame, environment="age").groups) == 72
    assert len(audit(frame, attribute="age", bins=[]).groups) == 72
    assert len(audit(frame.assign(site_id=frame.age), attribute="site_id").groups) == 72


def test_a_column_that_is_mostly_zero_still_gets_two_bins():
    frame = by_age()
    found = audit(frame.assign(gain=np.where(frame.index % 10, 0, frame.age)), attribute="gain")
    assert [group.tally.examples for group in found.groups] == [540, 60]


def test_the_mean_is_weighted_as_in_training(tmp_path):
    shares = {(0, 0): 3498, (0, 1): 184, (1, 0): 56, (1, 1): 1057}
    expected = pytest.approx(np.average([0.95, 0.8, 0.4, 0.9], weights=list(shares.values())))
    found = audit(frame := of_cells(), train_shares=shares)
    assert found.weighted_acc == expected
    assert found.intervals()["weighted_acc"].holds(found.weighted_acc)
    frame.to_csv(path := tmp_path / "table.csv")
    flags = [f"--train-share={label},{group}={n}" for (label, group), n in shares.items()]
    assert irm_lab("audit", path, *flags, "--json").json["weighted_acc"] == expected

    by_group = audit(frame, train_shares={0: 1})
    assert by_group.weighted_acc == pytest.approx(46 / 60)
    assert "leaves out '0,1', '1,1'" in by_group.notes[-1]
    assert audit(frame).weighted_acc is None


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ({(0, 7): 1}, "no row is in that group"),
        ({0: 1, (1, 0): 1}, "twice"),
        ({0: 0}, "above 0"),
        ({0: -1}, "must be a number"),
    ],
)
def test_training_shares_that_do_not_fit_are_refused(shares, message):
    with pytest.raises(InputError, match=message):
        audit(of_cells(), train_shares=shares)


def two_models():
    guessing = [(y, a, (right + wrong) // 2, (right + wrong) // 2) for y, a, right, wrong in USUAL]
    return pd.concat([of_cells().assign(model_id=1), of_cells(guessing).assign(model_id=2)])


def test_several_models_get_a_result_each(tmp_path):
    frame = two_models()
    each = audit_each(frame, "model_id")
    assert {name: found.accuracy for name, found in each.items()} == {"1": 0.8, "2": 0.5}
    assert (accs(each["1"]), each["1"].warnings) == (USUAL_CELLS, ())

    frame.to_csv(path := tmp_path / "table.csv")
    records = irm_lab("audit", path, "--each", "model_id", "--json").json
    assert [(one["each"], one["accuracy"]) for one in records] == [("1", 0.8), ("2", 0.5)]
    text = irm_lab("audit", path, "--each", "model_id", "--report", tmp_path / "each.html").out
    assert "68.0 40.0 76.2 80.0" in " ".join(text.split())
    assert "Audit for each model_id" in (tmp_path / "each.html").read_text(encoding="utf-8")


def test_a_part_with_one_label_is_refused_and_not_called_collapsed():
    perfect = pd.DataFrame({"label": 0, "prediction": 0, "attribute": [0, 1] * 50, "model_id": 3})
    with pytest.raises(InputError, match=r"Every row of .* \(model_id 3\) has the label '0'"):
        audit_each(pd.concat([two_models(), perfect]), "model_id")


def test_all_parts_share_one_pairing():
    follows = of_cells([(0, "x", 9, 1), (0, "z", 2, 8), (1, "z", 9, 1), (1, "x", 2, 8)])
    opposes = follows.assign(prediction=1 - follows.prediction, model="b")
    each = audit_each(pd.concat([follows.assign(model="a")] * 2 + [opposes]), "model")
    assert [found.verdict for found in each.values()] == ["follows-shortcut", "opposes-shortcut"]


def with_two_attributes(chance):
    random = np.random.default_rng(1)
    label, colour, mark = random.integers(2, size=(3, 8_000))
    return with_accuracy(random, chance(label, colour, mark), label=label, colour=colour, mark=mark)


def test_the_verdict_is_that_of_the_attribute_with_the_larger_gap(tmp_path):
    frame = with_two_attributes(lambda label, _, mark: np.where(mark == label, 0.95, 0.55))
    frame.to_csv(path := tmp_path / "table.csv")
    flags = ["--attribute", "colour", "--second-attribute", "mark"]
    record = irm_lab("audit", path, *flags, "--json").json
    alone = {name: audit(frame, attribute=name).to_json() for name in ("colour", "mark")}
    assert record["shortcuts"] == [
        {"name": name} | {key: own[key] for key in ("acc_gap", "signed_gap", "verdict")}
        for name, own in alone.items()
    ]
    assert [entry["verdict"] for entry in record["shortcuts"]] == ["invariant", "follows-shortcut"]
    assert (record["verdict"], record["strength"]) == ("follows-shortcut", "strong")
    assert (record["curve"], len(record["cells"])) == (alone["colour"]["curve"], 8)
    text = irm_lab("audit", path, *flags).out
    assert "Relies on mark" in text and "Mark gap" in text
    assert text.count("Invariant") == 1  # in the row of the colour alone


def test_a_fault_that_needs_both_attributes_is_uneven():
    frame = with_two_attributes(lambda _, colour, mark: np.where(colour == mark, 0.95, 0.7))
    found = audit(frame, attribute="colour", second_attribute="mark")
    assert [entry["verdict"] for entry in found.shortcuts] == ["invariant"] * 2
    assert found.verdict == "uneven"
