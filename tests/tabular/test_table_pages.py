"""Tables in the dashboard."""

import pytest

from irm_core import InputError, from_arrays
from irm_core.datasets.table import EXAMPLE
from irm_core.ui import access, state
from irm_core.ui.forms import data_table
from tests.pages import open_page, press, words
from tests.tabular.patients import ROLES, frame


@pytest.fixture
def data(cache):
    (cache / "data").mkdir(parents=True)
    frame(**{"**fee**, net": 2.5}).to_csv(cache / "data" / "p.csv", index=False)
    return cache / "data"


def test_the_datasets_page_shows_each_column_as_text(data):
    page = open_page("datasets", dataset="table", data="p.csv", drop="**fee**%2C net", **ROLES)
    assert "120 rows of 3 inputs" in words(page) and not page.error and not page.warning
    assert page.table[0].value.to_numpy()[-1][0] == r"\*\*fee\*\*\, net"


def test_an_attribute_trains_on_the_whole_split_and_its_run_opens(data, store):
    choices = {"label": "disease", "attribute": "sex", "method": "erm", "steps": "2"}
    page = open_page("train", dataset="table", data="p.csv", **choices)
    press(page, "Train")
    assert state.queue().wait_until_idle(120)
    (run,) = store.runs()
    assert run.config.whole_split
    (data / "p.csv").unlink()
    assert not open_page("run", id=run.id).error


def test_only_the_data_folder_and_the_caches_arrays_are_offered(data, tmp_path, monkeypatch):
    (tmp_path / "private.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    (data / "link.csv").symlink_to(tmp_path / "private.csv")
    rows = frame()
    arrays = from_arrays(rows[["pressure"]].to_numpy(), rows.disease, environment=rows.hospital)
    assert list(map(str, data_table.offered().values())) == [
        str(data / "p.csv"),
        arrays,
        str(EXAMPLE),
    ]
    assert open_page("train", dataset="table").get("file_uploader")
    monkeypatch.setattr(access, "is_local", lambda *_: False)
    page = open_page("train", dataset="table", data=str(tmp_path / "private.csv"))
    assert "Ignored a part of the link" in words(page) and not page.get("file_uploader")


def test_an_upload_stays_in_the_data_folder_and_replaces_nothing(data):
    before = (data / "p.csv").read_bytes()
    assert data_table.keep("p.csv", before) == "p.csv"
    other = data_table.keep("../../p.csv", b"a,b\n1,2\n")
    assert (data / other).read_bytes() == b"a,b\n1,2\n" and (data / "p.csv").read_bytes() == before
    with pytest.raises(InputError, match="PDF"):
        data_table.keep("paper.csv", b"%PDF-1.4")
