"""A file past a limit is refused before it is unpacked. benchmarks/oversized.py has the cost."""

import numpy as np
import pandas as pd
import pytest

from irm_core import InputError
from irm_core.tables import layout, limits, read_table, sheets, text
from tests.tables.test_formats import SAVED, npy, ods
from tests.tables.test_tables import CLEAN, ROWS, workbook


def test_a_large_file_is_refused(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than 200 MB"):
        read_table(path)


@pytest.mark.parametrize("form", ["csv", "json lines", "json list", "parquet", "npz", "stata 14"])
@pytest.mark.parametrize(("limit", "size"), [("ROWS", 3), ("COLUMNS", 3), ("CELLS", 9)])
def test_a_table_may_reach_a_limit_but_not_pass_it(form, limit, size, monkeypatch):
    saved = SAVED.get(form, CLEAN.encode())
    monkeypatch.setattr(text, "MAX_ROWS", 3)
    monkeypatch.setattr(layout, f"MAX_{limit}", size)
    assert len(read_table(saved)) == 3
    monkeypatch.setattr(layout, f"MAX_{limit}", size - 1)
    with pytest.raises(InputError, match=f"more than {size - 1} {limit.lower()}"):
        read_table(saved)


def test_blank_lines_and_quoted_line_breaks_are_no_rows(monkeypatch):
    for module in (text, layout):
        monkeypatch.setattr(module, "MAX_ROWS", 2)
    assert len(read_table(b'id,text\r\n\r\n1,"a\nb\nc"\r\n2,d\r\n')) == 2


def test_a_workbook_has_its_limits(monkeypatch):
    monkeypatch.setattr("irm_core.tables.workbook.MAX_SHEET_CELLS", 8)
    with pytest.raises(InputError, match="more than 8 cells"):
        read_table(workbook(Data=ROWS))
    monkeypatch.setattr(layout, "MAX_COLUMNS", 2)
    monkeypatch.delattr(sheets, "CalamineWorkbook")
    with pytest.raises(InputError, match="more than 2 columns"):
        read_table(workbook(Data=ROWS))


def repeated(rows, cell):
    row = f'<table:table-row table:number-rows-repeated="{rows}">'
    return ods(ROWS, f'{row}<table:table-cell office:value="{cell}"/></table:table-row>')


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (repeated(10**9, "1"), "more than 3,000,000 rows"),
        (repeated(10**6, "x" * 300), "once unpacked"),
        (npy(np.zeros(1000)).replace(b"(1000,), }   ", b"(4000000,), }"), "3,000,000 rows"),
        (b"a,b\n" + b"1," * 5_000_000, "a row of more than 8 MB"),
    ],
    ids=["repeated rows", "repeated text", "header of an array", "long line"],
)
def test_what_a_small_file_would_unpack_to_counts(saved, message):
    with pytest.raises(InputError, match=message):
        read_table(saved)


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_parquet_counts_its_text_unpacked(use_dictionary, monkeypatch):
    saved = pd.DataFrame({"t": ["x" * 100] * 1000}).to_parquet(use_dictionary=use_dictionary)
    monkeypatch.setattr(layout, "MAX_BYTES", 50_000)
    with pytest.raises(InputError, match="once unpacked"):
        read_table(saved).column("t")
