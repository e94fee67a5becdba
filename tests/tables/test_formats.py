"""Parquet, JSON, NumPy and OpenDocument, and workbooks with cells far from their table."""

import io
import json
import pickle
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from irm_core import InputError
from irm_core.tables import read_table, sheets
from tests.tables.test_tables import CLEAN, EXPECTED, RESULT, ROWS, contents, workbook

FRAME = pd.read_csv(io.StringIO(CLEAN))
LINES = FRAME.to_json(orient="records", lines=True)


def npz(**arrays):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:  # savez takes no "file"
        for name, array in arrays.items():
            archive.writestr(f"{name}.npy", npy(array))
    return buffer.getvalue()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def ods(rows, after=""):
    def cell(value):
        if isinstance(value, str):
            text = value.replace(" ", "<text:s/>")
            return f"<table:table-cell><text:p>{text}</text:p></table:table-cell>"
        return f'<table:table-cell office:value="{value}"><text:p>#</text:p></table:table-cell>'

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        table = f'<table:table table:name="Data">{body}{after}</table:table>'
        archive.writestr("content.xml", f"<office:body {spaces}>{table}</office:body>")
    return buffer.getvalue()


def stata(version, **how):
    FRAME.to_stata(buffer := io.BytesIO(), write_index=False, version=version, **how)
    return buffer.getvalue()


ARFF = """% By hand
@RELATION results
@attribute 'file' string
@attribute label{0, 1}
@ATTRIBUTE score real

@data
'é 1.png',1,0.25
% checked
"b.png", 0, 0.5
c.png,1,1
"""
ARRAYS = {"file": np.array(FRAME.file.tolist()), "label": FRAME.label, "score": FRAME.score}
SAVED = {
    "parquet": FRAME.to_parquet(),
    "parquet of other types": FRAME.astype({"file": "category", "score": "float32"}).to_parquet(),
    "parquet with an index": FRAME.set_index("file").to_parquet(),
    "json lines": LINES.encode(),
    "json lines from windows": LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "json lines with a comment": f"```json\n// epoch 3\n{LINES}```".encode(),
    "json list": FRAME.to_json(orient="records", indent=2).encode(),
    "npz": npz(**ARRAYS),
    "npz with more": npz(**ARRAYS, classes=["a", "b"], epoch=3, images=np.zeros((3, 2, 2))),
    "npz of bytes": npz(**ARRAYS | {"file": np.char.encode(ARRAYS["file"], "utf-8")}),
    "npz of columns": npz(**ARRAYS | {"score": FRAME[["score"]].to_numpy("float32")}),
    "npy of records": npy(np.rec.fromarrays(list(ARRAYS.values()), names=EXPECTED)),
    "parquet of delta-coded text": FRAME.to_parquet(
        use_dictionary=False, column_encoding={"file": "DELTA_BYTE_ARRAY"}
    ),
    "stata 10": stata(114),
    "stata 14": stata(118, byteorder=">"),
    "arff": ARFF.encode(),
    "ods": ods([["Results"], *ROWS]),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_format_gives_the_clean_result(form):
    assert contents(read_table(SAVED[form], EXPECTED)) == RESULT


NESTED = [{"logits": [1.5, -2], "meta": {"site": "a"}}, {"logits": [0, 3], "meta": {"site": None}}]


@pytest.mark.parametrize(
    "saved",
    [pd.DataFrame(NESTED).to_parquet(), "\n".join(map(json.dumps, NESTED)).encode()],
    ids=["parquet", "json"],
)
def test_lists_and_objects_in_cells_become_columns(saved):
    table = read_table(saved)
    assert table.names == ("logits_0", "logits_1", "meta.site")
    assert table.column("logits_1").numbers().tolist() == [-2, 3]
    assert table.column("meta.site").cells == ["a", ""]


def test_a_list_of_words_becomes_columns():
    frame = pd.DataFrame({"top": [["cat", "dog"], None, ["ox", "cat"]]})
    table = read_table(frame.to_parquet(row_group_size=2))
    assert table.column("top_1").cells == ["dog", "", "cat"]


@pytest.mark.parametrize("form", ["parquet", "json", "npz"])
def test_an_embedding_becomes_columns_and_a_longer_list_is_named(form):
    arrays = {"e": np.arange(2 * 4096).reshape(2, -1), "long": np.ones((2, 4097), int)}
    frame = pd.DataFrame({name: list(array) for name, array in arrays.items()})
    lines = frame.to_json(orient="records", lines=True).encode()
    table = read_table({"parquet": frame.to_parquet(), "json": lines, "npz": npz(**arrays)}[form])
    assert (len(table.names), table.column("e_4095").cells) == (4096, ["4095", "8191"])
    assert table.notes[0].startswith("Left out 'long'")
    assert form == "json" or table.stored_numbers("e_7").tolist() == [7, 4103]


def test_the_index_of_a_parquet_file_is_a_column_only_if_it_is_named_or_expected():
    saved = FRAME.set_axis([7, 2, 5]).to_parquet()
    assert read_table(saved).names == tuple(EXPECTED)
    assert read_table(saved, ["__index_level_0__"]).cells_of(3) == ["7", "2", "5"]
    counted = FRAME.set_axis(pd.RangeIndex(9, 6, -1, name="id")).to_parquet()
    assert read_table(counted).column("id").cells == ["9", "8", "7"]


def test_a_key_that_only_some_lines_have_is_empty_in_the_others():
    table = read_table(b'{"a": 1.10}\n' * 600 + b'{"a": 1.1, "b": true}')
    assert table.column("b").cells == [""] * 600 + ["True"]
    assert table.column("a").categories().names == ("1.1", "1.10")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("A pickle was loaded.",)


def test_pickles_are_never_loaded():
    objects = np.array([Trap()] * 3)
    assert contents(read_table(npz(**ARRAYS, extra=objects), EXPECTED)) == RESULT
    for saved in (npz(**ARRAYS | {"label": objects}), npy(objects), pickle.dumps(Trap())):
        with pytest.raises(InputError, match="never loaded"):
            contents(read_table(saved, EXPECTED))


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (SAVED["parquet"][:-20], "cannot be opened as a Parquet file"),
        (FRAME[:0].to_parquet(), "is empty"),
        (FRAME.assign(label=[b"\xff"] * 3).to_parquet(), "'label' cannot be read as text"),
        (FRAME.assign(label=[[1], [0, 1], [1]]).to_parquet(), "lists differ in length"),
        (LINES[:-5].encode(), "line 3 is not valid JSON"),
        ((LINES + "7").encode(), "row 4 is not an object"),
        (FRAME.to_json().encode(), "a single object"),
        (npz(**ARRAYS | {"label": [1, 0]}), "differ in length: 'file' has 3, 'label' has 2"),
        (npy(np.arange(9))[:-8], "damaged"),
        (SAVED["json list"][:-1] + b"{}]", "Expecting a comma"),
        (b"// epoch 3\n" + SAVED["json list"], "line 2 is not valid JSON"),
        (SAVED["stata 14"][:400], "cannot be opened as a Stata file"),
        (f"{ARFF}{{0 d.png, 1 1, 2 1}}".encode(), "line 12 .* sparse ARFF"),
        (b"$FL2@(#) IBM SPSS\0", "an SPSS file"),
        (bytes(12) + b"\xc2\xea\x81\x60\xb3", "a SAS file"),
        (b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!", "a SAS transport file"),
        (ods(ROWS, "<open>"), "cannot be opened as a workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_names_its_cause(saved, message):
    with pytest.raises(InputError, match=message):
        contents(read_table(saved, EXPECTED))


def with_far_cell(sheet, **cell):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=ROWS, Other=[])))
    for name, value in cell.items():
        setattr(book[sheet]["ALL20000"], name, value)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


FAR_IN_ODS = (
    '<table:table-row table:number-rows-repeated="90000"><table:table-cell/></table:table-row>'
    '<table:table-row><table:table-cell table:number-columns-repeated="1000"/>'
    "<table:table-cell><text:p>note</text:p></table:table-cell></table:table-row>"
)


def test_a_far_cell_that_is_only_styled_does_not_count():
    assert contents(read_table(with_far_cell("Data", number_format="0%"), EXPECTED)) == RESULT


@pytest.mark.parametrize(
    "saved",
    [with_far_cell("Data", value="x"), with_far_cell("Other", value="x"), ods(ROWS, FAR_IN_ODS)],
    ids=["same sheet", "other sheet", "ods"],
)
def test_a_workbook_is_not_laid_out_up_to_a_far_cell(saved, monkeypatch):
    monkeypatch.delattr(sheets, "CalamineWorkbook")
    tracemalloc.start()
    try:
        assert contents(read_table(saved, EXPECTED)) == RESULT
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_a_note_beside_the_table_is_left_out_and_reported():
    table = read_table(workbook(Data=[*ROWS, [None] * 5 + ["checked"]]), EXPECTED)
    assert contents(table) == RESULT
    assert table.notes == ("Left out what stands to the right of the table, as in row 5.",)


@pytest.mark.parametrize(
    "notes",
    [
        [["Column", "Meaning"], ["label", "the true class"], ["score", "of class 1"]],
        [["label", "score"], ["the true class", "of class 1"]],
    ],
    ids=["down", "across"],
)
def test_a_sheet_of_notes_is_not_taken_for_the_table(notes):
    saved = workbook(Notes=notes, Data=[["truth", "guess"], ["cat", "dog"], ["cat", "cat"]])
    assert read_table(saved, EXPECTED).names == ("truth", "guess")
