"""Programs that were written against a release keep working. The pins are never edited."""

import json
import tomllib
from pathlib import Path

import pytest

from irm_core import InputError, RunConfig, Store, train
from irm_core.runs.run import run_id
from tests.commands import ROOT, irm_lab
from tests.pages import open_page
from tests.released import surface

RELEASES = [json.loads(path.read_bytes()) for path in sorted(Path(__file__).parent.glob("*.json"))]
# CHANGELOG.md gives the upgrade step for each.
CHANGED = {"preset KEYWORD_ONLY 'quick'": "preset KEYWORD_ONLY 'adapted'"}
# These mean what they did, unless a new argument is given.
CHANGED |= {
    "methods POSITIONAL_OR_KEYWORD required": "methods POSITIONAL_OR_KEYWORD None",
    "trials KEYWORD_ONLY 20": "trials KEYWORD_ONLY None",
}


def pinned(kind):
    """Every release's pins of one kind, as pairs."""
    return [pair for release in RELEASES for pair in release[kind].items()]


def positional(arguments):
    return [argument for argument in arguments if "POSITIONAL" in argument]


def test_a_name_keeps_its_members_and_their_arguments():
    for path, members in pinned("names"):
        today = surface.members(surface.named(path))
        for member, released in members.items():
            where = f"{path}: {member}"
            released = [CHANGED.get(argument, argument) for argument in released]
            assert set(released) <= set(today[member]), where
            kept = positional(today[member])[: len(positional(released))]
            assert kept == positional(released), where
            added = set(today[member]) - set(released)
            assert not [n for n in added if n.endswith("required") and "VAR_" not in n], where


def test_commands_keep_their_flags():
    today = surface.flags()
    for command, flags in pinned("flags"):
        assert set(flags) <= set(today[command]), command


def test_json_and_csv_keep_their_keys(tmp_path):
    today = surface.output_keys(tmp_path)
    for command, keys in pinned("json"):
        assert set(keys) <= set(today[command]), command


@pytest.mark.parametrize("page", dict(pinned("pages")))
def test_a_page_keeps_its_address_and_its_parameters(page):
    released = {name for address, names in pinned("pages") if address == page for name in names}
    assert released <= set(surface.url_parameters(page))


def test_configs_keep_their_ids():
    for released, fields in pinned("ids"):
        assert run_id(RunConfig(**fields)) == released, fields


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
    assert surface.named("irm_core.common.devices:DEVICE_VARIABLE") == "IRM_LAB_DEVICE"
