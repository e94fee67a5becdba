"""Scans of words, dates and pairs. `python -m benchmarks scan-luck scan-finds` simulates more."""

import pickle

import numpy as np
import pandas as pd
import pytest

from irm_core import InputError, audit
from irm_core.auditing.scanning import pairs
from irm_core.auditing.scanning.words import excerpt
from tests.auditing.made_up import csv, with_accuracy
from tests.auditing.test_page import upload
from tests.commands import irm_lab
from tests.pages import charts, open_page, words

ROWS = 1_200


@pytest.fixture
def random():
    return np.random.default_rng(0)


def marked(found):
    return [entry["column"] for entry in found.scan if entry["significant"]]


def by_group(found):
    return {group.name: group.tally.acc for group in found.groups}


def reviews(random):
    negated = random.random(ROWS) < 0.15
    texts = [" ".join(f"w{n}" for n in own) for own in random.integers(60, size=(ROWS, 6))]
    texts = [
        f"<b>{text}, {'NOT' if no else 'w0'}!" for text, no in zip(texts, negated, strict=True)
    ]
    return with_accuracy(random, np.where(negated, 0.55, 0.92), review=texts), negated


def test_a_word_comes_first_with_its_sentences_and_can_be_written_out(random, tmp_path):
    frame, negated = reviews(random)
    frame[["label", "prediction"]] = 2 * frame[["label", "prediction"]] - 1
    frame.to_csv(path := tmp_path / "reviews.csv", index=False)
    out, report, word = tmp_path / "scanned.csv", tmp_path / "scan.html", 'review has "not"'
    record = irm_lab("audit", path, "--scan", "--json", "--out", out, "--report", report).json
    columns = [entry["column"] for entry in record["scan"]]
    assert columns[0] == word and 'review has "w7"' in columns
    assert record["columns"] == [word]
    assert record["groups"][0]["acc"] == (frame.label == frame.prediction)[negated].mean()
    html = report.read_text(encoding="utf-8")
    assert ">&lt;b&gt;w" in html and "<b>w" not in html and "has &quot;w7&quot;" not in html

    written = pd.read_csv(out)
    assert "prediction" not in written and written.label.equals(frame.label)
    again = audit(path, metadata=out, environment=word)
    assert again.cells == record["cells"] == audit(path, scan=True, environment=word).cells
    assert [own["column"] for own in audit(path, metadata=out, scan=True).scan].count(word) == 1
    with pytest.raises(InputError, match="scan adds none of that name"):
        audit(path, scan=True, environment='review has "nowhere"')


def test_long_texts_are_found_by_their_length(random):
    lengths = random.integers(3, 40, ROWS)
    texts = [" ".join(f"w{n}" for n in random.integers(9_999, size=own)) for own in lengths]
    found = audit(with_accuracy(random, 0.95 - 0.3 * (lengths > 25), note=texts), scan=True)
    assert marked(found)[0] == "note length"
    assert pickle.loads(pickle.dumps(found)).scan == found.scan


@pytest.mark.parametrize(
    ("form", "first", "step", "count", "edge", "shown"),
    [
        ("%Y-%m-%d", "2023-01-01", "D", 365, "2023-09-01", "2023-09"),
        ("%d.%m.%Y", "2023-03-01", "D", 25, "2023-03-20", "2023-03-20"),
        ("%H:%M", "2023-01-01", "min", 1_440, "2023-01-01 18:00", "18:00"),
    ],
)
def test_dates_are_parted_where_accuracy_changes(random, form, first, step, count, edge, shown):
    times = pd.Timestamp(first) + pd.to_timedelta(random.integers(count, size=ROWS), step)
    frame = with_accuracy(random, np.where(times < edge, 0.95, 0.5), seen=times.strftime(form))
    right = frame.label == frame.prediction
    expected = {f"before {shown}": right[times < edge], f"{shown} or later": right[times >= edge]}
    assert by_group(audit(frame, scan=True)) == {name: own.mean() for name, own in expected.items()}
    assert 3 <= len(audit(frame, attribute="seen").groups) <= 12


def test_versions_that_look_like_dates_stay_groups(random):
    frame = with_accuracy(
        random, np.full(ROWS, 0.8), app=[f"1.0.{10 + n % 15}" for n in range(ROWS)]
    )
    assert (
        audit(frame, scan=True).scan[0]["groups"] == len(audit(frame, attribute="app").groups) == 15
    )


def test_an_excerpt_shows_its_word():
    assert excerpt("a b c d Not, e f g", "not", 3) == "…d Not, e…"
    assert excerpt("a b c d", None, 3) == "a b c…"


def test_a_combination_is_found_and_groups_the_rows(random):
    shift, camera, room = random.integers(2, size=(3, ROWS))
    chance = np.where(shift == camera, 0.95, 0.6)
    frame = with_accuracy(random, chance, shift=shift, room=room, camera=camera)
    found = audit(frame, scan=True)
    assert (marked(found), len(found.scan)) == (["shift × camera"], 4)
    expected = (frame.label == frame.prediction).groupby([shift, camera]).mean()
    assert list(by_group(found).values()) == expected.tolist()


@pytest.mark.parametrize(
    ("accuracies", "expected"),
    [
        ([[0.95, 0.95], [0.6, 0.6]], {"a"}),
        ([[0.95, 0.75], [0.65, 0.45]], {"a", "b"}),
        ([[0.95, 0.8], [0.8, 0.46]], {"a", "b"}),
        ([[0.9, 0.9], [0.9, 0.5]], {"a", "b", "a × b"}),
    ],
)
def test_a_pair_is_marked_only_for_what_its_columns_do_not_explain(random, accuracies, expected):
    a, b = random.integers(2, size=(2, 20_000))
    frame = with_accuracy(random, np.array(accuracies)[a, b], a=a, b=b, twin=a)
    assert {name for name in marked(audit(frame, scan=True)) if "twin" not in name} == expected


def test_a_pair_counts_people_and_not_their_rows():
    random, person = np.random.default_rng(3), np.arange(ROWS) // 100
    a, b = person % 2, person // 2 % 2
    chance = np.where(np.isin(person, [0, 3]), 0.2, 0.95)
    frame = with_accuracy(random, chance, a=a, b=b, patient_id=person)
    assert marked(audit(frame, scan=True)) == []
    assert "a × b" in marked(audit(frame, scan=True, unit="none"))


def test_of_too_many_columns_the_clearest_are_paired(random, monkeypatch):
    monkeypatch.setattr(pairs, "MOST_COLUMNS", 2)
    columns = dict(zip("bcd", random.integers(2, size=(3, ROWS)), strict=True))
    scanned = audit(with_accuracy(random, np.full(ROWS, 0.8), **columns), scan=True).scanned
    assert scanned.tried == {"column": 3, "pair": 1}
    assert "Only the 2 clearest" in scanned.notes[0]


def test_the_first_finding_leads_unless_a_column_is_asked_for(random):
    label, drain, background = random.integers(2, size=(3, ROWS))
    chance = np.where(drain == label, 0.95, 0.5)
    frame = with_accuracy(random, chance, label=label, drain=drain, background=background)
    found = audit(frame, scan=True)
    assert (found.columns, found.verdict) == (("drain",), "follows-shortcut")
    for options in ({"attribute": "background"}, {"pairing": {0: 1}}):
        assert audit(frame, scan=True, **options).columns == ("background",)
    assert audit(frame.drop(columns="drain"), scan=True).columns == ("background",)
    for entry in found.scan:
        cells = (frame.label == frame.prediction).groupby([label, frame[entry["column"]]])
        assert entry["worst_group_acc"] == cells.mean().min()


def test_bands_of_the_score_are_left_out_but_not_a_shortcut_that_parts_it(random):
    label, colour = random.integers(2, size=(2, ROWS))
    score = 0.8 * colour + 0.2 * random.random(ROWS)
    band = np.array(["low", "some", "high"])[np.digitize(score, [0.05, 0.15])]
    frame = pd.DataFrame({"label": label, "score": score, "band": band, "colour": colour})
    found = audit(frame, scan=True)
    assert (marked(found), list(found.scanned.left_out)) == (["colour"], ["band"])
    assert list(found.metadata()) == ["label", "colour"]


def test_the_page_leads_with_a_word_and_can_go_back_to_it(random):
    frame = reviews(random)[0].assign(background=random.choice(["in", "out"], ROWS))
    page = upload(open_page("audit", scan="true"), csv(frame))
    for column in (None, "background", 'review has "not"'):
        if column:
            page.button(f"audit:by:{column}").click().run()
        title = charts(page)[1]["layout"]["xaxis"]["title"]["text"]
        assert title.replace("&quot;", '"') == (column or 'review has "not"')
    assert "NOT!" in "".join(element.proto.body for element in page.get("html"))
    page.toggle("url:scan").set_value(False).run()
    assert "review has" not in words(page)
