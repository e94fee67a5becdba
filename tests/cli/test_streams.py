"""What reaches a terminal, a pipe or a file, and what happens when that cannot be written."""

import csv
import errno
import io
import logging
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from irm_core import Store
from irm_core.cli import main
from irm_core.common import spreadsheet
from irm_core.common.text import printable
from tests.commands import IRM_LAB, irm_lab

HOSTILE = "a\x1b]0;title\x07\x9b2J\x08\u202eb"


def controls(text):
    return {c for c in text if unicodedata.category(c) == "Cc" or c == "\u202e"} - {"\n"}


def test_text_loses_its_controls_and_keeps_its_words():
    assert printable(HOSTILE + "\r\n\udcff") == "a�]0;title��2J��b��"
    words = "می\u200cخواهم 10\u00a0kg β 猫"
    assert printable(words) == words


def test_a_csv_has_no_controls_in_any_cell_or_header():
    text = spreadsheet.to_csv([{HOSTILE: HOSTILE, "lines": "one\r\ntwo\rthree", "gap": -1.5}])
    assert not controls(text)
    assert list(csv.reader(io.StringIO(text)))[1][1:] == ["one\ntwo�three", "-1.5"]


@pytest.mark.parametrize("column", ["label", "other"])
def test_a_users_table_cannot_command_the_terminal(column, tmp_path):
    rows = [f"{i % 2},{i % 2},{HOSTILE}{i // 2 % 2}" for i in range(40)]
    path = tmp_path / "predictions.csv"
    header = f"{column},prediction,environment" if column == "label" else f"{HOSTILE},b,c"
    path.write_text("\n".join([header, *rows]), encoding="utf-8")
    result = irm_lab("audit", path)
    assert result.status == (0 if column == "label" else 2)
    assert "title" in result.out + result.err
    assert not controls(result.out + result.err)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("words", ["runs --csv", "runs --json", "runs", "methods", "train --help"])
@pytest.mark.parametrize("buffering", [1, 65536])
def test_a_full_disk_is_named_in_one_line(words, buffering, monkeypatch, capsys):
    with Path("/dev/full").open("w", buffering, "utf-8") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        patch.setattr(sys, "argv", ["irm-lab", *words.split()])
        with pytest.raises(SystemExit) as ending:
            main()
    assert ending.value.code == 1
    assert capsys.readouterr().err == "Error: Cannot write the output: No space left on device.\n"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not name a closed pipe as one")
def test_a_closed_pipe_ends_the_command_in_silence():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*IRM_LAB, "runs", "--csv"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_any_other_refusal_of_the_system_names_its_file(monkeypatch):
    def refuse(self):
        raise OSError(errno.EROFS, "Read-only file system", "/somewhere")

    monkeypatch.setattr(Store, "runs", refuse)
    result = irm_lab("runs")
    assert (result.status, result.err) == (1, "Error: /somewhere: Read-only file system.\n")


def test_redirected_output_is_utf_8_whatever_the_code_page(monkeypatch):
    file = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", file)
    monkeypatch.setattr(sys, "argv", ["irm-lab", "train", "--help"])
    with pytest.raises(SystemExit):
        main()
    assert "β" in file.buffer.getvalue().decode()


def test_a_logged_warning_is_cleaned_too(monkeypatch):
    logger = logging.Logger("without pytest's handlers")
    monkeypatch.setattr(Store, "runs", lambda self: logger.warning("Column %s", HOSTILE) or [])
    assert irm_lab("runs").err == f"Column {printable(HOSTILE)}\n"
