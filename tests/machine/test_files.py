"""Windows refuses to rename what another program has open, such as a virus scanner."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from irm_core import RunConfig, train
from irm_core.common import IrmLabError, files


@pytest.fixture
def refusals(monkeypatch):
    """The next `refusals.left` renames are refused."""
    state, real = SimpleNamespace(left=0), Path.replace

    def replace(source, target):
        state.left -= 1
        if state.left >= 0:
            raise PermissionError(13, "Access is denied")
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(Path, "rename", replace)
    monkeypatch.setattr(files, "PAUSES_FOR_OPEN_FILES", (0, 0, 0))
    return state


def write(path, text):
    with files.drafted(path) as draft:
        draft.write_text(text, encoding="utf-8")


def test_a_short_refusal_is_waited_out_and_a_long_one_loses_nothing(refusals, tmp_path):
    refusals.left = 3
    write(tmp_path / "file", "first")
    refusals.left = 4
    with pytest.raises(IrmLabError, match="Access is denied"):
        write(tmp_path / "file", "second")
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == ["first"]
    refusals.left = 4
    write(tmp_path / "file", "first")  # it is there already
    assert len(list(tmp_path.iterdir())) == 1


def test_a_run_is_stored_and_deleted_while_it_is_being_scanned(refusals, store):
    refusals.left = 2
    run = train(RunConfig(hidden=4, steps=1), device="cpu")
    assert store.get(run.id)
    refusals.left = 2
    store.delete([run.id])
    assert store.runs() == []
