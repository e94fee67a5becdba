"""The Audit page, without a browser."""

from unittest.mock import Mock

import pytest

from irm_core.auditing import scanning
from irm_core.ui import controls
from tests.auditing.made_up import csv, of_cells
from tests.auditing.test_verdicts import by_age, two_models
from tests.pages import charts, frames, open_page, press, words
from tests.tables.test_tables import workbook

FRAME = of_cells()
USUAL = {"Worst group": "40.0%", "Gap": "24.0", "Balanced": "76.2%", "Accuracy": "80.0%"}


def upload(page, contents, slot="predictions"):
    page.file_uploader(f"audit:{slot}").set_value((f"{slot}.csv", contents, "text/csv")).run()
    assert not page.exception, page.exception
    return page


def figures(page):
    return {metric.label: metric.value for metric in page.metric}


def test_the_example_opens_with_its_cells_and_can_be_paired_or_crossed():
    page = open_page("audit")
    assert "made-up example" in words(page)
    assert "Paired label 'camel' with 'sand', label 'cow' with 'grass'." in words(page)
    assert charts(page)[1]["data"][0]["z"] == [[48, 94], pytest.approx([96, 55], abs=0.1)]
    page.selectbox("url:pair.camel").select("grass").run()
    assert "Opposes the attribute" in words(page)
    page.selectbox("url:second_attribute").select("light").run()
    assert "Light gap" in words(page)
    assert len(charts(page)[1]["data"][0]["z"][0]) == 4


def test_other_names_are_mapped_and_messages_name_controls():
    rows = "cat;0,9;in\ncat;0,2;out\ndog;0,1;out\ndog;0,3;in\n" * 5
    page = upload(open_page("audit", **{"pair.camel": "grass"}), f"truth;p;room\n{rows}".encode())
    steps = [
        ("(see “Label”)", "label", "truth"),
        ("(see “Prediction”)", "prediction", "p"),
        ("(see “Positive label”)", "positive", "cat"),
        ("(see “Attribute” or “Environment”)", "attribute", "room"),
    ]
    for message, control, choice in steps:
        assert message in words(page)
        assert "--" not in words(page)
        page.selectbox(f"url:{control}").select(choice).run()
    assert figures(page)["Accuracy"] == "75.0%"
    assert "is empty" in words(upload(page, b""))


def test_a_threshold_goes_with_its_column():
    frame = FRAME.assign(points=10 + 80 * FRAME.prediction)
    page = upload(open_page("audit"), csv(frame))
    page.selectbox("url:prediction").select("points").run()
    page.text_input("url:threshold").input("50").run()
    assert figures(page) == USUAL
    page.selectbox("url:prediction").select("prediction").run()
    assert (figures(page), page.text_input("url:threshold").value) == (USUAL, "")


def test_choices_for_an_upload_never_fall_on_the_example():
    page = upload(open_page("audit"), csv(FRAME))
    page.text_input("url:label_noise").input("0.25").run()
    reloaded = open_page("audit", **page.query_params)
    assert "Upload it again" in words(reloaded)
    press(reloaded, "Go on without it")
    assert figures(reloaded)["Worst group"] == "48.0%"
    page.file_uploader("audit:predictions").set_value(None).run()
    assert figures(page) == figures(reloaded)


def test_metadata_and_an_encoding_can_be_given():
    page = upload(open_page("audit"), csv(FRAME.prediction, header=False))
    assert "(see “Metadata”)" in words(page)
    metadata = FRAME.drop(columns="prediction").replace({"attribute": {0: "песок", 1: "трава"}})
    upload(page, metadata.to_csv().encode("cp1251"), "metadata")
    assert "(see “Encoding”)" in words(page)
    page.text_input("url:encoding").input("cp1251").run()
    assert (figures(page), "песок" in words(page)) == (USUAL, True)
    page.text_input("url:train_shares").input("0,песок=4; 1,трава=1").run()
    assert figures(page)["Weighted as in training"] == "94.0%"


def test_a_sheet_of_notes_is_passed_over():
    notes = [["Column", "Meaning"], ["label", "the class"], ["prediction", "the answer"]]
    saved = workbook(Notes=notes, Data=[list(FRAME), *FRAME.to_numpy().tolist()])
    assert figures(upload(open_page("audit"), saved)) == USUAL


def test_each_model_gets_a_row_and_can_be_looked_at():
    page = upload(open_page("audit"), csv(two_models()))
    assert (len(page.table[0].value), figures(page)) == (2, USUAL)
    page.selectbox("url:part").select("2").run()
    assert figures(page)["Accuracy"] == "50.0%"


def test_a_scan_needs_no_attribute_and_its_columns_can_be_picked():
    frame = by_age().assign(site=["a", "b", "?"] * 200)
    page = upload(open_page("audit", scan="true"), csv(frame))
    assert "Accuracy depends on 'age'." in words(page)
    press(page, "age")
    page.text_input("url:bins").input("65").run()
    assert charts(page)[0]["data"][0]["x"] == ["under 65", "65 or more"]
    press(page, "site")
    assert charts(page)[0]["data"][0]["x"] == ["a", "b", "(no value)"]


def test_picking_a_column_keeps_the_scan_and_other_answers_renew_it(monkeypatch):
    monkeypatch.setattr(scanning, "scan", scan := Mock(wraps=scanning.scan))
    page = open_page("audit", scan="true")
    press(page, "light")
    assert charts(page)[1]["layout"]["xaxis"]["title"]["text"] == "light"
    assert scan.call_count == 1
    page.selectbox("url:label").select("prediction")
    page.selectbox("url:prediction").select("label").run()
    assert scan.call_count == 2


def test_the_range_and_its_view_are_redrawn_apart_from_the_page(monkeypatch):
    monkeypatch.setattr(controls, "following", following := Mock(wraps=controls.following))
    page = open_page("audit", test_betas="0.2:0.6")
    following.assert_called_once()
    betas = charts(page)[0]["data"][0]["x"]
    assert (min(betas), max(betas)) == (0.2, 0.6)


def test_a_link_keeps_its_choices_until_its_files_are_back():
    answers = csv(FRAME[["prediction"]])
    metadata = csv(FRAME.drop(columns="prediction").set_axis(["truth", "room"], axis=1))
    page = upload(upload(open_page("audit"), answers), metadata, "metadata")
    page.selectbox("url:label").select("truth").run()
    page.selectbox("url:attribute").select("room").run()
    reloaded = open_page("audit", **page.query_params)
    for slot, contents in {"predictions": answers, "metadata": metadata}.items():
        assert f"a file of {slot}" in words(reloaded) and not reloaded.error
        assert reloaded.query_params == page.query_params
        upload(reloaded, contents, slot)
    assert figures(reloaded) == figures(page) == USUAL

    other = upload(open_page("audit", **page.query_params), csv(FRAME))
    assert "not the file of predictions" in words(other) and list(other.query_params) == ["file"]


def test_a_second_attribute_of_numbers_gets_a_control_for_its_bins():
    page = upload(open_page("audit"), csv(FRAME.assign(age=range(len(FRAME)))))
    page.selectbox("url:second_attribute").select("age").run()
    assert "(see “Bin edges”)" in words(page)
    page.text_input("url:bins").input("65").run()
    assert "'under 65', '65 or more'" in words(page)


def test_a_narrowed_range_is_named_beside_each_gap():
    page = open_page("audit", test_betas="0.3:0.8", second_attribute="light")
    assert "over β 0.05 to 0.95" in next(
        m.value for m in page.markdown if "relies" in m.value
    ).replace("\\", "")
    titles = [metric.label.replace("\\", "") for metric in page.metric]
    titles += [title for table in frames(page) for title in table]
    assert len(gaps := [title for title in titles if "gap" in title.lower()]) == 5
    assert all(title.endswith("(β 0.3 to 0.8)") for title in gaps)
    assert {title for title in titles if "Verdict" in title} == {"Verdict over β 0.05 to 0.95"}


def test_long_names_of_sites_are_cut_and_kept_apart():
    names = {code: f"{'Saint ' * 12}no{code}" for code in (0, 1)}
    page = upload(
        open_page("audit"), csv(of_cells(group="environment").replace({"environment": names}))
    )
    page.selectbox("url:held_out").select(names[1]).run()
    ticks = charts(page)[0]["layout"]["xaxis"]["labelalias"]
    assert [ticks[name] for name in names.values()] == [
        "…no0",
        "…no1<br>(held out)",
    ]


def test_each_workbook_with_two_sheets_has_a_menu_of_them():
    rows = [list(FRAME), *FRAME.to_numpy().tolist()]
    page = upload(open_page("audit"), saved := workbook(Old=rows[:50], New=rows))
    assert "Choose one (see “Sheet”)" in words(page)
    page.selectbox("url:sheet").select("New").run()
    assert figures(page) == USUAL
    assert "Choose one (see “Metadata sheet”)" in words(upload(page, saved, "metadata"))
    page.selectbox("url:metadata_sheet").select("New").run()
    assert figures(page) == USUAL
