"""Values that only look like something else: a header, another value, or a value at all."""

import numpy as np
import pytest

from irm_core import InputError
from irm_core.tables import MISSING, read_table, roles
from tests.tables.test_tables import column

USUAL = [*roles.FILE, *roles.LABEL, *roles.ATTRIBUTE]


@pytest.mark.parametrize(
    "rows",
    [
        "N,N,1\nY,N,0\nN,N,0",
        "N,N,b\nY,Y,a\nN,N,b",
        "cat,dog,source\ncat,cat,target\ndog,cat,target",
    ],
)
def test_a_row_of_values_that_look_like_column_names_is_not_the_header(rows):
    table = read_table(f"truth,guess,site\n{rows}\n".encode(), USUAL)
    assert (table.names, len(table)) == (("truth", "guess", "site"), 3)


@pytest.mark.parametrize(
    ("text", "files", "labels"),
    [
        ("/srv/0.jpg 0\n/srv/1.jpg 1\n", ["/srv/0.jpg", "/srv/1.jpg"], ["0", "1"]),
        ("my day/a b.JPG cat\r\nc.png  dog\r\n", ["my day/a b.JPG", "c.png"], ["cat", "dog"]),
        ("a.jpg,y\nb.jpg,n\n", ["a.jpg", "b.jpg"], ["y", "n"]),
        ("a.jpg\tsea lion\nb.jpg\tcat\n", ["a.jpg", "b.jpg"], ["sea lion", "cat"]),
        ("file label\na.jpg 0\nb.jpg 1\n", ["a.jpg", "b.jpg"], ["0", "1"]),
    ],
)
def test_a_list_of_paths_and_labels_needs_no_header(text, files, labels):
    table = read_table(text.encode(), USUAL, unnamed=("file", "label"))
    assert (table.column("file").texts(), table.column("label").texts()) == (files, labels)


@pytest.mark.parametrize(
    "rows",
    [
        "39, State-gov, ?, <=50K\n50, Private, Cuba, >50K\n38, Private, Peru, <=50K",
        "p,x,y,a\ne,x,y,a\np,b,s,n",
        "63.0,1.0,4,0\n67.0,0.0,3,0\n1,2,3,4",
    ],
)
@pytest.mark.parametrize("title", ["", "|1x3 Cross validator\n"])
def test_columns_without_a_header_are_called_by_position(title, rows):
    table = read_table((title + rows).encode(), ["4", *USUAL])
    assert table.column("4").texts() == [row.split(",")[3].strip() for row in rows.splitlines()]
    assert "no header" in table.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2\n0,1,1\n1,0,2",
        "400.5,410,425\n0.3,0.1,0.2\n0.4,0.6,0.1",
        "2020,2019,country\n3,4,Peru\n5,6,Cuba",
        "name,smoker\nAnn,smoker\nBo,never",
        "7,3,target\n1,2,target\n2,1,source",
    ],
)
def test_a_header_may_have_numbers_and_values_as_names(text):
    assert read_table(text.encode(), USUAL).names == tuple(text.split()[0].split(","))


def test_a_single_quoted_column_is_not_split():
    assert read_table(b'"0,5"\n"0,7"\n', unnamed=["p"]).column("p").cells == ["0,5", "0,7"]
    assert read_table(b'"text"\n"yes, good"\n"no, bad"\n').names == ("text",)


def test_spellings_of_a_fraction_stay_apart_and_those_of_a_whole_number_do_not():
    found = column("1.10", "1.1", "1.2", "2", "2.0").categories()
    assert (found.names, found.codes.tolist()) == (("1.1", "1.10", "1.2", "2"), [1, 0, 2, 3, 3])
    assert found.codes_of(["1.10", "1.100", "1.20", "2.00"]) == [1, MISSING, 2, 3]
    assert found.codes_of(["1.2", "1.20"]) == [2, MISSING]


@pytest.mark.parametrize("mark", ["?", "-", "—", "."])
def test_a_placeholder_is_no_value_unless_the_values_are_signs(mark):
    with pytest.raises(InputError, match=r"row 2 of column 'x' holds .* in place of a value"):
        column(mark, "north", "south").categories()
    assert set(column(mark, "+").categories().names) == {mark, "+"}


def test_missing_values_can_be_allowed():
    numbers = column("0,5", "", "?", "NA", "20%", "inf")
    assert numbers.is_mostly_numbers()
    assert numbers.missing().tolist() == [False, True, True, True, False, True]
    np.testing.assert_equal(
        numbers.numbers(allow_missing=True), [0.5, np.nan, np.nan, np.nan, 0.2, np.nan]
    )
    words = column("b", "", "a", "?")
    assert not words.is_mostly_numbers()
    found = words.categories(allow_missing=True)
    assert (found.names, found.codes.tolist()) == (("a", "b"), [1, MISSING, 0, MISSING])
    with pytest.raises(InputError, match=r"row 4 .* not a number"):
        column("1", "", "many").numbers(allow_missing=True)


def test_some_rows_of_a_table_keep_their_numbers():
    with pytest.raises(InputError, match="row 4 of column 'x' is empty"):
        column("", "a", "").table.take([1, 2]).column("x").texts()


def test_the_note_on_an_assumed_encoding_points_to_the_option():
    saved = "label;place\nкорова;трава\nверблюд;песок\n".encode("cp1251")
    assert "--encoding" in read_table(saved).notes[0]
    assert read_table(saved, encoding="cp1251").column("place").texts() == ["трава", "песок"]
