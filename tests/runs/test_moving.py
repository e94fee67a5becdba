"""An installed copy keeps runs in the user's data folder, and brings older ones there."""

import errno
import itertools
import shutil
from pathlib import Path

import platformdirs
import pytest

from irm_core import Store, explain, train
from irm_core.common import moving, paths
from tests.tabular.patients import config, frame


class Killed(BaseException):
    pass


@pytest.fixture
def installed(cache, tmp_path, monkeypatch):
    """Calling it upgrades: until then, all is in the cache."""

    def upgrade():
        monkeypatch.delenv("IRM_LAB_CACHE")
        monkeypatch.setattr(paths, "_in_checkout", lambda: False)
        monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: cache)
        monkeypatch.setattr(platformdirs, "user_data_path", lambda name: tmp_path / "share")

    return upgrade


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def fill(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)


def test_runs_names_and_uploads_outlive_the_cache(cache, tmp_path, installed):
    (cache / "data").mkdir(parents=True)
    frame().to_csv(cache / "data" / "p.csv", index=False)
    run = train(config(cache / "data" / "p.csv"))
    Store().rename([run.id], "mine")
    installed()
    assert paths.data_folder() == tmp_path / "share" / "data" and paths.cache_folder() == cache
    shutil.rmtree(cache)
    (moved,) = Store().runs()
    assert (moved.id, moved.name, moved.is_whole) == (run.id, "mine", True)
    assert len(explain(moved)) == 2 and train(moved.config).cached


def test_a_data_folder_that_the_user_chose_stays(cache, installed, monkeypatch):
    fill(cache, {"data/p.csv": b"1"})
    monkeypatch.setenv("IRM_LAB_DATA", str(cache / "data"))
    installed()
    assert paths.home_folder() != cache and (cache / "data" / "p.csv").is_file()


def test_a_move_between_disks_can_be_killed_at_any_point(tmp_path, monkeypatch):
    contents = {"runs/a/run.json": b"1", "runs/a/name.txt": b"2", "runs/b/run.json": b"3"}
    contents |= {"data/p.csv": b"4"}
    rename, copy, remove = Path.rename, shutil.copyfile, shutil.rmtree
    for last in itertools.count():
        old, new, calls = tmp_path / f"old{last}", tmp_path / f"new{last}", itertools.count()
        fill(old, contents)

        def mortal(function, calls=calls, last=last):
            def call(*arguments, **options):
                if next(calls) == last:
                    raise Killed
                return function(*arguments, **options)

            return call

        def across_disks(source, target):
            if source.parent != target.parent:
                raise OSError(errno.EXDEV, "Invalid cross-device link")
            return rename(source, target)

        monkeypatch.setattr(Path, "rename", mortal(across_disks))
        monkeypatch.setattr(shutil, "copyfile", mortal(copy))
        monkeypatch.setattr(shutil, "rmtree", mortal(remove))
        try:
            moving.move_over(old, new, ["runs", "data"])
            break
        except Killed:
            assert contents.items() <= (files(old) | files(new)).items()
            moving.move_over(old, new, ["runs", "data"])
            assert (files(old), files(new)) == ({}, contents)
    assert last > 10 and files(new) == contents


def test_nothing_is_replaced_and_a_link_stays_a_link(tmp_path):
    old, new, disk = (tmp_path / name for name in ("old", "new", "disk"))
    fill(tmp_path, {"old/runs/a/x": b"1", "new/runs/a/x": b"2", "disk/p.csv": b"3"})
    (old / "data").symlink_to("../disk")
    moving.move_over(old, new, ["runs", "data"])
    assert files(new / "runs") == {"a/x": b"2", "a-from-cache/x": b"1"}
    assert (new / "data").resolve() == disk and files(disk) == {"p.csv": b"3"}
