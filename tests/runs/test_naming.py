"""Naming and deleting runs."""

import shutil

import pytest

from irm_core import InputError, Store
from tests.commands import irm_lab
from tests.records import keep, record


@pytest.fixture
def runs(store):
    return [keep(store, record(seed=seed)) for seed in range(2)]


def test_a_name_is_kept_beside_the_record_and_can_be_removed(store, runs):
    run, summary = runs[0], (runs[0].folder / "run.json").read_bytes()
    store.rename([run.id], "  première\n tentative ")
    assert (Store().get(run.id).name, runs[1].name) == ("première tentative", "")
    assert (run.folder / "run.json").read_bytes() == summary
    store.rename([run.id], "")
    assert run.name == ""


def test_the_command_lists_names_as_text(store, runs):
    store.rename([runs[0].id], "=best\x1b[0m")
    assert "=best�[0m" in irm_lab("runs").out
    assert "'=best" in irm_lab("runs", "--csv").out
    assert {run["name"] for run in irm_lab("runs", "--json").json} == {"", "=best\x1b[0m"}


def test_deleting_takes_the_run_and_its_copies_and_nothing_else(store, runs):
    shutil.copytree(runs[0].folder, store.folder / "a copy")
    store.delete([runs[0].id])
    assert store.runs() == [runs[1]]
    assert list(store.folder.iterdir()) == [runs[1].folder]


def test_deleting_a_linked_run_leaves_what_it_points_to(store, runs, tmp_path):
    elsewhere = runs[0].folder.rename(tmp_path / "elsewhere")
    runs[0].folder.symlink_to(elsewhere)
    store.delete([runs[0].id])
    assert list(store.folder.iterdir()) == [runs[1].folder]
    assert (elsewhere / "run.json").is_file()


def test_a_refused_change_changes_nothing(store, runs):
    with pytest.raises(InputError, match="No stored run has the id 'absent'"):
        store.delete([runs[0].id, "absent"])
    with pytest.raises(InputError, match="at most 80 characters"):
        store.rename([runs[0].id], "x" * 81)
    with pytest.raises(InputError, match="Shipped runs cannot be changed"):
        Store(store.folder, shipped=True).delete([runs[0].id])
    assert [run.name for run in store.runs()] == ["", ""]
