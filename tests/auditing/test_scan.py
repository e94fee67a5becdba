"""Which columns accuracy depends on. `python -m benchmarks scan-errors` simulates more."""

import io

import numpy as np
import pytest

from irm_core import audit
from irm_core.auditing.scanning import evidence
from tests.auditing.made_up import csv, with_accuracy
from tests.commands import irm_lab

ROWS = 2_000


def unrelated(random):
    return {
        "camera": random.choice(list("ABC"), ROWS),
        "town": random.choice([f"town {n}" for n in range(40)], ROWS),
        "credit_score": random.integers(300, 850, ROWS),
        "weight": np.where(random.random(ROWS) < 0.1, np.nan, random.normal(70, 9, ROWS)),
    }


def test_the_planted_columns_come_first_and_no_other_is_marked():
    random = np.random.default_rng(5)
    age, (label, place) = random.integers(18, 90, ROWS), random.integers(2, size=(2, ROWS))
    chance = 0.95 - 0.3 * (place != label) - 0.2 * (age > 60)
    frame = with_accuracy(random, chance, label=label, **unrelated(random), age=age, water=place)
    found = audit(frame, scan=True)
    assert [entry["column"] for entry in found.scan[:2]] == ["water", "age"]
    assert [entry["significant"] for entry in found.scan] == [True] * 2 + [False] * 4
    cells = (frame.label == frame.prediction).groupby([label, place]).mean().unstack()
    assert found.scan[0]["spread"] == pytest.approx((cells[0] - cells[1]).abs().max())
    assert (found.columns, found.verdict) == (("water",), "follows-shortcut")

    for finding in found.scanned.findings:
        options = {finding.role: finding.column, "allow_missing": finding.has_missing}
        assert len({cell["group"] for cell in audit(frame, **options).cells}) == finding.groups


def test_every_format_gives_the_same_scan():
    random = np.random.default_rng(7)
    frame = with_accuracy(random, np.full(ROWS, 0.8), **unrelated(random), kind=range(ROWS))
    frame.loc[0, "weight"] = np.inf
    arrays = {name: np.array(column.tolist()) for name, column in frame.items()}
    np.savez(archive := io.BytesIO(), **arrays)
    scans = [
        audit(own, scan=True).scanned for own in (frame, frame.to_parquet(), archive.getvalue())
    ]
    assert scans == [audit(csv(frame), scan=True).scanned] * 3


def test_ids_and_scores_are_left_out():
    random = np.random.default_rng(1)
    frame = with_accuracy(random, np.full(ROWS, 0.8), camera=random.choice(list("AB"), ROWS))
    extra = {
        "number": random.permutation(ROWS),
        "patientId": random.integers(900, size=ROWS),
        "file": [f"{row}.jpg" for row in range(ROWS)],
        "is_correct": frame.label == frame.prediction,
        "confidence": random.random(ROWS),
        "resnet": frame.prediction / 2 + random.random(ROWS) / 2,
        "animal": frame.label.map({0: "cow", 1: "camel"}),
        "year": 2020,
    }
    found = audit(frame.assign(**extra), scan=True)
    assert [entry["column"] for entry in found.scan] == ["camera"]
    assert list(found.scanned.left_out) == list(extra)


def test_a_column_that_only_goes_with_a_harder_label_is_not_marked():
    random = np.random.default_rng(2)
    label = random.integers(2, size=ROWS)
    place = label ^ (random.random(ROWS) < 0.1)
    frame = with_accuracy(random, 0.95 - 0.4 * label, label=label, water=place)
    assert audit(frame, scan=True).scan[0]["significant"] is False


def test_without_a_clear_column_there_is_no_verdict(tmp_path):
    random = np.random.default_rng(3)
    frame = with_accuracy(random, np.full(ROWS, 0.8), **unrelated(random))
    frame.to_csv(path := tmp_path / "table.csv")
    record = irm_lab("audit", path, "--scan", "--json").json
    assert (record["verdict"], record["acc_gap"], len(record["scan"])) == (None, None, 4)
    assert record["accuracy"] == (frame.label == frame.prediction).mean()
    found = audit(frame, scan=True)
    for name in ("acc_gap", "signed_gap", "worst_acc"):
        assert record[name] is None
        assert np.isnan(getattr(found, name))
    text = irm_lab("audit", path, "--scan", "--report", report := tmp_path / "scan.html").out
    for said in (text, report.read_text(encoding="utf-8")):
        assert "no column that accuracy depends on" in said
        assert "associations, not causes" in said
    asked = irm_lab("audit", path, "--scan", "--environment", "camera", "--json").json
    assert (asked["columns"], asked["scan"]) == (["camera"], record["scan"])


@pytest.mark.parametrize(
    ("labels", "groups", "rows", "errors"),
    [(2, 2, 5_000, 0.2), (2, 2, 30, 0.5), (2, 100, 2_000, 0.02), (50, 5, 1_000, 0.1)],
)
def test_small_p_values_are_as_rare_as_they_say(labels, groups, rows, errors):
    random = np.random.default_rng(4)
    shares = random.dirichlet(np.ones(labels * groups))
    sizes = random.multinomial(rows, shares, 2_000).reshape(-1, labels, groups)
    chances = np.array([evidence(own, random.binomial(own, errors))[0] for own in sizes])
    assert (chances <= 0.05).mean() <= 0.05
    assert (chances <= 0.005).mean() <= 0.005


def test_a_group_that_is_hard_for_every_label_is_not_called_a_shortcut():
    random = np.random.default_rng(6)
    dusk = random.integers(2, size=ROWS)
    found = audit(with_accuracy(random, 0.9 - 0.2 * dusk, dusk=dusk), scan=True)
    assert (found.verdict, found.pairing) == ("drops", {})


def test_a_small_group_that_always_fails_is_found():
    rows, wrong = np.array([[2_000, 8], [2_000, 0]]), np.array([[100, 8], [100, 0]])
    assert evidence(rows, wrong)[0] < 1e-6
