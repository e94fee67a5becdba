import csv
import io
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irm_core import InputError
from irm_core.tables import read_table
from tests.commands import irm_lab

EXPECTED = ["file", "label", "score"]
CLEAN = "file,label,score\né 1.png,1,0.25\nb.png,0,0.5\nc.png,1,1\n"
RESULT = (["é 1.png", "b.png", "c.png"], ("0", "1"), [1, 0, 1], [0.25, 0.5, 1.0])
HEADER, *LINES = CLEAN.splitlines()
ROWS = [EXPECTED, ["é 1.png", 1, 0.25], ["b.png", 0, 0.5], ["c.png", 1, 1]]


def contents(table):
    labels = table.column("label").categories()
    scores = table.column("score").numbers().tolist()
    return table.column("file").texts(), labels.names, labels.codes.tolist(), scores


def column(*cells):
    lines = "".join(f"{row};{cell}\n" for row, cell in enumerate(cells))
    return read_table(f"id;x\n{lines}".encode(), ["id", "x"], name="t.csv").column("x")


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


SAVED = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace("0.", "0,"),
    "quoted decimal commas": CLEAN.replace("0.25", '"0,25"'),
    "percent": CLEAN.replace("0.25", "25%"),
    "spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace(HEADER, "File,LABEL ,Score"),
    "numpy header": "# " + CLEAN,
    "title": "Results, final\n\n" + CLEAN,
    "padded title": "Results,,\nExported,today,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\nb", "\n\n  \n,,\nb") + ",,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": "\n".join([HEADER, *(f"{x}," for x in LINES)]),
    "pandas index": "\n".join([f",{HEADER}", *(f"{i},{x}" for i, x in enumerate(LINES))]),
    "R row names": "\n".join([HEADER, *(f"{i},{x}" for i, x in enumerate(LINES))]),
    "1.0": CLEAN.replace("c.png,1", "c.png,1.0").replace(",0,", ",-0e0,"),
    "full-width digit": CLEAN.replace(",0,", ",０,"),
    "two files joined": CLEAN.replace("\nc", f"\n{HEADER}\nc"),
    "lines quoted": "".join(f'"{x}"\n' for x in [HEADER, *LINES]).replace("b.png", '""b.png""'),
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("expected", [EXPECTED, []], ids=["known names", "unknown names"])
@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_result(form, expected):
    assert contents(read_table(SAVED[form].encode(), expected)) == RESULT


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(encoding, tmp_path):
    (path := tmp_path / "table.CSV").write_bytes(CLEAN.encode(encoding))
    table = read_table(path, EXPECTED)
    assert contents(table) == RESULT
    assert bool(table.notes) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_its_byte_order_mark_or_its_name(encoding):
    marked, bare = (text.encode(encoding) for text in ("\ufeff" + CLEAN, CLEAN))
    assert contents(read_table(marked)) == contents(read_table(bare, encoding=encoding)) == RESULT
    with pytest.raises(InputError, match="--encoding NAME"):
        read_table(bare)


def test_a_data_frame_reads_like_its_file():
    frame = pd.read_csv(io.StringIO(CLEAN))
    assert contents(read_table(frame)) == contents(read_table(frame.set_index("file"))) == RESULT
    frame.loc[1, "score"] = None
    with pytest.raises(InputError, match="row 1 of column 'score' is empty"):
        contents(read_table(frame))


def test_the_sheet_with_the_expected_columns_is_read():
    offset = [["Results"], [], *([None, *row] for row in ROWS)]
    table = read_table(workbook(Notes=[["a", "b"], [1, 2]], Data=offset), EXPECTED, name="t.xlsx")
    assert contents(table) == RESULT
    assert list(table.row_numbers) == [4, 5, 6]
    assert table.notes == ("Read the sheet 'Data' of t.xlsx.",)


def test_rows_of_a_sheet_keep_their_numbers_below_empty_rows():
    assert list(read_table(workbook(Data=[[], [], *ROWS]), EXPECTED).row_numbers) == [4, 5, 6]


def test_two_fitting_sheets_need_a_choice():
    book = workbook(Old=ROWS[:3], New=ROWS)
    with pytest.raises(InputError, match=r"several sheets.*'Old', 'New'"):
        read_table(book, EXPECTED)
    assert contents(read_table(book, EXPECTED, sheet="New")) == RESULT


def test_lists_with_spaces_a_count_and_no_name_for_the_first_column():
    table = read_table(b"2\nBald Smiling \n1.jpg -1  1\n2.jpg  1 -1\n", ["smiling"])
    assert table.names == ("column 1", "Bald", "Smiling")
    assert table.column("smiling").numbers().tolist() == [1, -1]


def test_a_file_without_a_header_takes_the_names_given():
    for text in (b"1.jpg 0\n2.jpg 2\n", b"image,part\n1.jpg,0\n2.jpg,2\n"):
        table = read_table(text, unnamed=["file", "split"])
        assert table.column("file", "image").texts() == ["1.jpg", "2.jpg"]


@pytest.mark.parametrize(
    ("cells", "names", "codes"),
    [
        (["10", "9", "9,0", "1e1"], ("9", "10"), [1, 0, 0, 1]),
        (["dog", "Cat", "cat", " cat"], ("cat", "dog"), [1, 0, 0, 0]),
        (["True", "False", "TRUE"], ("False", "True"), [1, 0, 1]),
        (["a", "A"], ("A", "a"), [1, 0]),
        (["é", "e\u0301"], ("é",), [0, 0]),
        (["EU", "NA"], ("EU", "NA"), [0, 1]),
        (["none", "hat"], ("hat", "none"), [1, 0]),
        (
            ["9007199254740993", "9007199254740992"],
            ("9007199254740992", "9007199254740993"),
            [1, 0],
        ),
    ],
)
def test_spellings_of_one_value_are_one_category(cells, names, codes):
    found = column(*cells).categories()
    assert (found.names, found.codes.tolist()) == (names, codes)


def test_merged_words_are_reported():
    assert column("cat", "cat", "Cat").categories().notes == ("Column 'x': read 'Cat' as 'cat'.",)


@pytest.mark.parametrize("way", ["texts", "categories", "numbers"])
def test_an_empty_cell_is_reported_by_its_row(way):
    with pytest.raises(InputError, match=r"t.csv: row 3 of column 'x' is empty. 2 rows lack"):
        getattr(column("1", "", "0", " "), way)()


@pytest.mark.parametrize("way", ["categories", "numbers"])
@pytest.mark.parametrize("cell", ["NaN", "NA", "n/a", "inf", "#DIV/0!", "about 1", "-"])
def test_a_cell_that_is_no_value_is_reported(cell, way):
    with pytest.raises(InputError, match=f"row 4 of column 'x' holds '{cell}'"):
        getattr(column("1", "0", cell, "1", "0", "1"), way)()


def test_a_comma_is_decimal_only_if_the_column_shows_it():
    assert column("1,250", "0,5").numbers().tolist() == [1.25, 0.5]
    with pytest.raises(InputError, match="decimal or mark thousands"):
        column("1,250", "3").numbers()


def zipped_csv():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("table.csv", CLEAN)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"", "is empty"),
        (HEADER.encode(), "no rows below its header"),
        (b"label,score\n1,0,25\n1,0,5\n0,0,75\n", "row 2 has 3 cells, but the header has 2"),
        (CLEAN.replace("b.png", '"b.png').encode(), "row 3 has a quotation mark"),
        (b"label,Label\n1,0\n", "both called 'label'"),
        (b"y,score\n1,0\n", "no column 'label'. Its columns are 'y', 'score'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (b"\x1f\x8b\x08", "gzip"),
        (zipped_csv(), "unpack it"),
        (workbook(Data=ROWS)[:900], "cannot be opened as a workbook"),
        (workbook(), "is empty"),
        ([1, 2], "a path or a DataFrame; got a list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_names_its_cause(saved, message):
    with pytest.raises(InputError, match=message):
        contents(read_table(saved, EXPECTED))


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match=f"Cannot read .*{path.name}"):
            read_table(path)


words = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=8)


@given(st.lists(words.filter(str.strip), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_text_survives_the_round_trip(texts, separator):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    table = read_table(buffer.getvalue().encode(), ["id", "text"])
    assert table.column("text").texts() == [text.strip() for text in texts]


@given(st.binary(max_size=60) | st.text(',;"\n\r a1', max_size=40).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(saved):
    try:
        table = read_table(saved, ["a"])
    except InputError as error:
        assert str(error).startswith("The table")
    else:
        assert all(len(table.cells_of(at)) == len(table) for at in range(len(table.names)))


@pytest.mark.parametrize("word", ["corazón", "São João", "ÅÄÖ", "€5 ª"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-32"])
def test_a_short_file_with_accents_is_read_as_it_was_written(word, encoding):
    saved = f"label,text\r\n1,{word}\r\n0,{word}\r\n".encode(encoding)
    assert read_table(saved).column("text").texts() == [word, word]


def test_a_named_encoding_overrules_the_detected_one(tmp_path):
    rows = "".join(f"{y},{y},{town}\n" for y in (0, 1) for town in ("Łódź", "Plzeň"))
    (file := tmp_path / "p.csv").write_bytes(f"label,prediction,env\n{rows}".encode("cp1250"))
    curve = irm_lab("audit", file, "--encoding", "cp1250", "--json").json["curve"]
    assert {point["environment"] for point in curve} == {"Łódź", "Plzeň"}
    assert "Unknown encoding 'polish'" in irm_lab("audit", file, "--encoding", "polish").err
    assert "not text in utf-8" in irm_lab("audit", file, "--encoding", "utf-8").err


def test_a_file_is_a_table_whatever_its_suffix_unless_it_lists_pictures(tmp_path):
    for name, text, dataset in (("t.data", "x,y\n1,0", "table"), ("t.txt", "a b.jpg 0", "folder")):
        (file := tmp_path / name).write_text(text, encoding="utf-8")
        assert irm_lab("data", "--data", file, "--json").json[0]["name"] == dataset


def test_a_word_in_a_sentence_is_not_taken_for_a_header():
    texts = ["So I go by a converter", "Good case", "Great", "It is far too small for me now"]
    lines = "".join(f"{text}.,shop,pos\n" for text in texts * 3)
    table = read_table(f"text,source,sentiment\n{lines}".encode(), ["label", "a"], name="t.csv")
    assert table.names == ("text", "source", "sentiment")
