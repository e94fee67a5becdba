import pytest

from irm_core import InputError
from irm_core.runs.trash import Trash
from tests.records import keep, record


def files(run):
    return {path.name: path.read_bytes() for path in run.folder.iterdir()}


def test_a_deleted_run_comes_back_whole_also_after_a_restart(store):
    run, other = keep(store, record()), keep(store, record(seed=1))
    store.rename([run.id], "mine")
    before = files(run)
    Trash(store).put([run.id])
    assert (store.runs(), Trash(store).runs()) == ([other], [run])
    Trash(store).restore([run.id])
    assert (files(run), Trash(store).runs()) == (before, [])


def test_a_run_may_be_trained_again_while_it_is_deleted(store):
    trash = Trash(store)
    for name in ("first", "second"):
        run = keep(store, record())
        store.rename([run.id], name)
        trash.put([run.id])
    keep(store, record())
    trash.restore([run.id])
    assert ([run.name for run in store.runs()], trash.runs()) == (["second"], [])


def test_only_deleted_runs_can_be_removed_for_good(store):
    trash, run = Trash(store), keep(store, record())
    with pytest.raises(InputError, match="No stored run"):
        trash.remove([run.id])
    with pytest.raises(InputError, match="No stored run"):
        trash.put([run.id, "absent"])
    trash.put([run.id])
    trash.remove([run.id])
    assert store.runs() == trash.runs() == []
