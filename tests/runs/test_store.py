import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from irm_core import InputError, RunConfig, Store, train
from irm_core.common import paths
from irm_core.common.errors import IrmLabError
from tests.commands import ROOT, TINY, irm_lab, irm_lab_process
from tests.records import domain_score

CONFIG = RunConfig(hidden=8, steps=3, batch_size=64)
# Does not start to train until a second process has come as far.
MEETING = """
import os, time
from pathlib import Path
from irm_core.methods.irmv1 import IrmV1

class Meeting(IrmV1):
    name = "meeting"

    def set_up(self):
        Path(__file__).with_name(f"here-{os.getpid()}").touch()
        while len(list(Path(__file__).parent.glob("here-*"))) < 2:
            time.sleep(0.01)
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Two seeds, for tests to copy."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IRM_LAB_CACHE", str(tmp_path_factory.mktemp("trained")))
        return [train(CONFIG.with_values(seed=seed)) for seed in (0, 1)]


def copied(run, store):
    shutil.copytree(run.folder, store.folder / run.id)
    return store.get(run.id)


@pytest.fixture
def run(trained, store):
    return copied(trained[0], store)


def edited(**changes):
    return lambda text: json.dumps(json.loads(text) | changes)


def with_config(**changes):
    return lambda text: edited(config=json.loads(text)["config"] | changes)(text)


def test_the_cache_is_the_variable_else_the_checkout(monkeypatch, cache):
    assert (paths.cache_folder(), paths.data_folder()) == (cache, cache / "data")
    monkeypatch.delenv("IRM_LAB_CACHE")
    assert paths.cache_folder() == ROOT.resolve() / "cache"


def test_a_folder_copied_in_appears_once(run, tmp_path):
    other = Store(tmp_path / "other")
    assert other.runs() == []
    for name in (run.id, f"{run.id} copy"):
        shutil.copytree(run.folder, other.folder / name)
    assert other.runs() == [run]
    assert other.runs()[0].history() == run.history()


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: text[:100], "not valid JSON"),
        (lambda text: "[]", ""),
        (lambda text: text.replace('"score"', '"scores"'), "lacks 'score'"),
        (edited(steps="many"), "steps in run.json has the wrong type"),
        (edited(status="fine"), "status"),
        (edited(score={"agree": float("nan"), "disagree": 0.5, "chance": 0.5}), "holds 'NaN'"),
        (edited(score={"agree": 7, "disagree": 0.5, "chance": 0.5}), "from 0 to 1"),
        (edited(score=domain_score().to_dict()), "β or domains"),
        (edited(config={}), "lacks 'dataset'"),
        (with_config(batch_size=0), "batch_size"),
        (with_config(lr="fast"), "lr"),
        (with_config(method=["erm"]), "method"),
        (with_config(train_betas="0.1"), "train_betas"),
        (edited(format=99), "upgrade IRM Lab"),
    ],
)
def test_a_damaged_run_is_named_skipped_and_never_destroyed(damage, reason, run, trained, store):
    other = copied(trained[1], store)
    summary = run.folder / "run.json"
    summary.write_text(damaged := damage(summary.read_text()))
    assert store.runs() == [other]
    assert reason in store.damaged[run.id]
    assert run.id in irm_lab("runs").err

    assert not train(CONFIG).cached
    assert [path.read_text() for path in store.folder.glob(".replaced-*/run.json")] == [damaged]


@pytest.mark.parametrize("name", ["history.json", "weights.safetensors"])
def test_a_truncated_file_is_named(name, run):
    os.truncate(run.folder / name, 50)
    with pytest.raises(IrmLabError, match=f"{name} is damaged"):
        run.history(), run.load_model()


def test_a_full_disk_leaves_nothing_half_written(run, store, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    result = irm_lab("train", *TINY)
    assert result.status == 1
    assert "No space left on device" in result.err
    assert list(store.folder.iterdir()) == [run.folder]


def test_an_unusable_cache_is_refused_before_training(cache):
    cache.write_text("a file, where a folder should be")
    with pytest.raises(InputError, match=r"Cannot store runs.*IRM_LAB_CACHE"):
        train(CONFIG, observer=pytest.fail)


def test_a_read_only_cache_shows_its_runs_and_refuses_new_ones(run, monkeypatch):
    def refuse(*arguments, **options):  # permissions would not stop root
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(os, "mkdir", refuse)
    assert train(CONFIG) == run
    assert run.id in irm_lab("runs").out
    with pytest.raises(InputError, match="Read-only file system"):
        train(CONFIG.with_values(seed=1), observer=pytest.fail)


def test_two_processes_that_train_the_same_run_both_succeed(store, tmp_path):
    (tmp_path / "meeting.py").write_text(MEETING)
    command = ["train", *TINY, "--plugin", tmp_path / "meeting.py", "--method", "meeting", "--json"]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: irm_lab_process(*command), range(2)))
    assert [(result.status, result.json["cached"]) for result in results] == [(0, False)] * 2
    assert [path.name for path in store.folder.iterdir()] == [results[0].json["id"]]
    assert store.runs()[0].history()[-1].step == 10


def test_writers_of_the_same_run_leave_one_whole_copy(run, tmp_path):
    folder, history = tmp_path / "shared", run.history()

    def save(number):
        return Store(folder).save(run, history, bytes([number]) * 1000)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(save, range(1, 17)))
    assert [path.name for path in folder.iterdir()] == [run.id]
    assert len(set((folder / run.id / "weights.safetensors").read_bytes())) == 1


def test_an_id_cannot_name_another_folder(run, store):
    assert store.get(f"../runs/{run.id}") is None
