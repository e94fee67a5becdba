"""Whatever a reader of data asks for, the page that shows its message has the control."""

import io
import json
import re
from dataclasses import replace

import pandas as pd
import pytest

from irm_core import from_arrays, train
from irm_core.training.recounting import marks_of, with_cells
from irm_core.ui import links
from tests.datasets import made_up
from tests.pages import PANELS, open_page, words
from tests.tabular.patients import ROLES, frame

PAGES = {
    "train": ("train", {}),
    "datasets": ("datasets", {}),
    "sites": ("compare", {"source": "sites"}),
}
UNFOLDED = (*PANELS[:1], "More about the table", "Columns of the metadata")


@pytest.fixture(params=PAGES)
def show(request):
    name, usual = PAGES[request.param]
    return lambda panels=(), **choices: open_page(name, panels, **usual, **choices)


def two_sheets():
    with pd.ExcelWriter(saved := io.BytesIO()) as book:
        frame(60).to_excel(book, sheet_name="Old", index=False)
        frame(90).to_excel(book, sheet_name="New", index=False)
    return saved.getvalue()


def pointed_to(page):
    """The controls that the page's messages name, having checked that they are there."""
    kinds = ("selectbox", "multiselect", "text_input", "toggle")
    labels = {control.label for kind in kinds for control in page.get(kind)}
    named = set(re.findall("“(.+?)”", " ".join(re.findall(r"\(see “.+?”\)", words(page)))))
    assert named <= labels
    return named


def is_content(page):
    return not page.exception and not page.error and not page.warning


def test_a_sheet_is_chosen_from_a_menu(show, data):
    (data / "book.xlsx").write_bytes(two_sheets())
    page = show(dataset="table", data="book.xlsx")
    assert pointed_to(page) == {"Sheet"} and page.selectbox("url:sheet").options == ["Old", "New"]
    page.selectbox("url:sheet").set_value("New").run()
    for role, column in ROLES.items():
        page.selectbox(f"url:{role}").set_value(column).run()
    assert is_content(page) and "90 rows" in words(page)


@pytest.mark.parametrize("control", ["Sheet", "Encoding"])
def test_an_upload_can_be_told_how_to_be_read(control, data):
    contents = two_sheets() if control == "Sheet" else frame().to_csv().encode("utf-16-le")
    page = open_page("train", (), dataset="table")
    page.get("file_uploader")[0].set_value(("mine.csv", contents, "text/csv")).run()
    assert pointed_to(page) == {control} and not list(data.iterdir())
    if control == "Sheet":
        page.selectbox("url:sheet").set_value("New").run()
    else:
        page.text_input("url:encoding").set_value("utf-16-le").run()
    assert page.selectbox("url:data").value == "mine.csv"
    assert "disease" in page.selectbox("url:label").options


def test_a_metadata_table_and_its_columns_are_chosen(show, data, weights):
    _, *rows = made_up.table(data / "mine", {(y, a): 5 for y in (0, 1) for a in (0, 1, 2)})
    made_up.write_rows(data / "mine" / "metadata.tsv", [["photo", "kind", "domain"], *rows], "\t")
    page = show(dataset="folder", data="mine")
    assert "several metadata tables" in words(page)
    page.selectbox("url:metadata").set_value("metadata.tsv").run()
    assert pointed_to(page) == {"Label"}
    page.selectbox("url:label").set_value("kind").run()
    assert is_content(page)


def test_lists_of_files_can_be_given_an_encoding(show, data, weights):
    root = made_up.tree(data / "mine" / "all", ("x",), ("",), 30).parent
    for first, domain in enumerate(("day", "dusk", "night")):
        lines = [[f"all/x/{n}.png", n % 2] for n in range(first, 30, 3)]
        made_up.write_rows(root / f"{domain}_train.txt", lines, " ", encoding="utf-16-le")
    page = show(dataset="folder", data="mine")
    assert pointed_to(page) == {"Encoding"}
    assert is_content(page.text_input("url:encoding").set_value("utf-16-le").run())


def test_the_notes_on_arrays_name_controls_that_are_there(data):
    rows = frame(ward_id=[1, 2, 3, 4] * 30, town=["a", "b", "c"] * 40)
    key = from_arrays(rows, rows.disease, environment=rows.hospital).rpartition("arrays")[2][1:]
    page = open_page("datasets", UNFOLDED, dataset="table", data=f"arrays/{key}")
    assert pointed_to(page) == {"Leave out", "Unit"}
    assert pointed_to(page.multiselect("url:drop").set_value(["town"]).run()) == {"Unit"}


def test_the_datasets_page_can_turn_the_whole_split_off(data):
    frame(1_200, ward=[f"ward {n % 20}" for n in range(1_200)]).to_csv(data / "p.csv", index=False)
    choices = {"dataset": "table", "data": "p.csv", "label": "disease", "attribute": "ward"}
    page = open_page("datasets", UNFOLDED, **choices)
    assert pointed_to(page) == {"Whole training split"}
    assert is_content(page.toggle("url:whole_split").set_value(False).run())
    assert "whole_split=false" in page.get("page_link")[-1].proto.query_string


def test_a_folder_without_weights_leads_to_the_choice_of_network(data):
    made_up.tree(data / "mine")
    page = open_page("datasets", (), dataset="folder", data="mine")
    assert "choose a network" in words(page)
    assert page.get("page_link")[-1].proto.label == "Train on this dataset"


def test_what_is_not_chosen_yet_is_no_error(show, data):
    (data / "book.xlsx").write_bytes(two_sheets())
    assert not show(dataset="folder").error
    assert is_content(show(dataset="table"))
    book = {"data": "book.xlsx", "sheet": "New", "label": "disease"}
    for count in (1, 2, 3):
        page = show(dataset="table", **dict(list(book.items())[:count]))
        assert not page.error and (page.info or page.warning)


def test_your_table_opens_with_an_invitation():
    page = open_page("datasets", (), dataset="table")
    assert is_content(page) and page.info and "hospital" in page.code[0].value


def test_a_link_keeps_the_chosen_metadata_table(data):
    made_up.table(root := data / "mine", {(y, a): 10 for y in (0, 1) for a in (0, 1)})
    (root / "metadata.tsv").write_text("other", encoding="utf-8")
    link = links.to_train([made_up.config(root=root / "metadata.csv")])
    assert is_content(open_page("train", (), **link)) and link["metadata"] == "metadata.csv"


def test_only_what_holds_of_the_pictures_is_said(data, weights):
    made_up.tree(data / "domains", ("day", "indoors", "night"))
    made_up.table(data / "groups", {(y, a): 10 for y in (0, 1) for a in (0, 1)})
    domains, groups = (
        words(open_page("datasets", (), dataset="folder", data=name))
        for name in ("domains", "groups")
    )
    assert "2 classes: cat (15), dog (15). 3 domains: day (10), indoors (10), night" in domains
    assert "β" not in domains and "noise" not in domains
    assert "β is the chance" in groups and "noise" not in groups
    assert "label noise is added later" in words(open_page("datasets", ()))


def test_a_read_only_server_writes_nothing(cache, data, weights, monkeypatch):
    def everything():
        return {path: path.stat().st_mtime_ns for path in (cache, *cache.rglob("*"))}

    old = made_up.tree(data / "old", count=3)
    made_up.cifar(data / "cifar-10")
    run = train(made_up.config(root=old, network="resnet18-frozen"))
    painted = train(made_up.config("cifar-mnist"))
    # As an older version left them, so that opening them takes their weights and features.
    for own in (run, painted):
        summary = json.loads((own.folder / "run.json").read_bytes())
        del summary["counts"]
        (own.folder / "run.json").write_text(json.dumps(summary), encoding="utf-8")
    (run.folder / "rows.json").unlink()
    (cache / "prepared").rename(cache / "gone")
    made_up.tree(data / "new")
    made_up.celeba(data / "celeba")
    made_up.coco(data / "coco")

    monkeypatch.setenv("IRM_LAB_READ_ONLY", "1")
    before = everything()
    assert is_content(open_page("datasets", dataset="folder", data="new"))
    assert is_content(open_page("train", dataset="folder", data="new"))
    for own in (run, painted):
        assert is_content(open_page("run", id=own.id))
        assert with_cells(replace(own, score=replace(own.score, counts=None))).cells == own.cells
    assert marks_of(run)
    assert everything() == before
