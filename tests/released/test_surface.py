"""Programs that were written against a release keep working. The pins are never edited."""

import json
import pkgutil
import tomllib
from pathlib import Path

import pytest

from irm_core import InputError, RunConfig, Store, train
from irm_core.moved import MOVED
from irm_core.runs.run import run_id
from tests.commands import ROOT, irm_lab
from tests.pages import open_page
from tests.released import surface

RELEASED = json.loads((Path(__file__).parent / "85d7d2a.json").read_bytes())


def positional(arguments):
    return [argument for argument in arguments if "POSITIONAL" in argument]


@pytest.mark.parametrize("path", RELEASED["names"])
def test_a_name_keeps_its_members_and_their_arguments(path):
    today = surface.members(surface.named(path))
    for member, released in RELEASED["names"][path].items():
        assert set(released) <= set(today[member]), member
        assert positional(today[member])[: len(positional(released))] == positional(released)
        added = set(today[member]) - set(released)
        assert not [new for new in added if new.endswith("required") and "VAR_" not in new]


def test_every_path_to_a_name_gives_the_same_object():
    found = {}
    for path in RELEASED["names"]:
        if not path.endswith(":get") and not path.endswith(":register"):
            value = surface.named(path)
            assert found.setdefault(path.partition(":")[2], value) is value, path


def test_commands_keep_their_flags():
    today = surface.flags()
    for command, flags in RELEASED["flags"].items():
        assert set(flags) <= set(today[command])


def test_json_keeps_its_keys(tmp_path):
    today = surface.json_keys(tmp_path)
    for command, keys in RELEASED["json"].items():
        assert set(keys) <= set(today[command])


@pytest.mark.parametrize("page", RELEASED["pages"])
def test_a_page_keeps_its_address_and_its_parameters(page):
    assert set(RELEASED["pages"][page]) <= set(surface.url_parameters(page))


def test_configs_keep_their_ids():
    assert [run_id(RunConfig(**fields)) for fields in RELEASED["ids"].values()] == [
        *RELEASED["ids"]
    ]


def test_the_entry_points_stay():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert project["scripts"]["irm-lab"] == "irm_core.cli:main"
    assert surface.named("irm_core.methods:ENTRY_POINT_GROUP") == "irm_lab.methods"


def test_the_variables_for_folders_and_memory_are_read(tmp_path, monkeypatch):
    monkeypatch.setenv("IRM_LAB_CACHE", str(tmp_path / "kept"))
    monkeypatch.setenv("IRM_LAB_DATA", str(tmp_path / "photos"))
    monkeypatch.setenv("IRM_LAB_STEP_GB", "0.001")
    assert Store().folder == tmp_path / "kept" / "runs"
    assert str(tmp_path / "photos") in irm_lab("data").out
    with pytest.raises(InputError, match=r"the limit is 0\.001 GB"):
        train(RunConfig())


def test_the_variables_for_the_dashboard_are_read(monkeypatch):
    monkeypatch.setenv("IRM_LAB_READ_ONLY", "1")
    monkeypatch.setenv("IRM_LAB_DEVICE", "cpu")
    assert next(button for button in open_page("train").button if button.label == "Train").disabled
    assert surface.named("irm_core.devices:DEVICE_VARIABLE") == "IRM_LAB_DEVICE"


@pytest.mark.parametrize("old", MOVED)
def test_an_old_path_leads_to_the_thing_itself(old):
    package, _, name = old.rpartition(".")
    imported = {}
    exec(f"from {package} import {name}", imported)
    assert imported[name] is pkgutil.resolve_name(MOVED[old])
