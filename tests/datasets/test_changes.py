"""A user's dataset that has changed is never served an old result."""

import hashlib

import pytest

from irm_core import RunConfig, datasets, load_plugin, train
from irm_core.runs.run import run_id

TEXT = """
from irm_core.datasets.two_cues import TwoCues

NOISE = 0.1
LOADS = []

class Mine(TwoCues):
    name = "mine"
    colour = 1

    def load(self, config, device, observer):
        LOADS.append(config.seed)
        return super().load(config.with_values(label_noise=NOISE * self.colour), device, observer)
"""


@pytest.fixture
def notebook():
    namespace = {"__name__": "notebook"}
    exec(TEXT, namespace)
    datasets.register(namespace["Mine"])
    return namespace


def config():
    return RunConfig(dataset="mine", method="erm", steps=2)


@pytest.mark.parametrize(
    "change", ["NOISE = 0.2", "Mine.colour = 2", "Mine.load = lambda *given: TwoCues.load(*given)"]
)
def test_it_is_trained_again_after_a_change(change, notebook):
    first = train(config())
    exec(change, notebook)
    second = train(config())
    assert (second.id != first.id, second.cached) == (True, False)
    assert second.history() != first.history()


def test_its_title_and_what_it_notes_while_loading_are_no_change(notebook):
    first = train(config())
    notebook["Mine"].title = "Another title"
    again = train(config())
    assert (again.id, again.cached, notebook["LOADS"]) == (first.id, True, [0])
    assert first.revisions["dataset"] == datasets.get("mine").revision


def test_a_plugins_dataset_goes_by_its_file(tmp_path):
    file = tmp_path / "plugin.py"
    file.write_text(TEXT, encoding="utf-8")
    load_plugin(file)
    first = run_id(config())
    # Then come the revisions of TwoCues, which sets none, and of Dataset.
    released = hashlib.sha256(file.read_bytes() + b"None1").hexdigest()[:16]
    assert datasets.get("mine").revision == released

    file.write_text(TEXT.replace("0.1", "0.2"), encoding="utf-8")
    assert run_id(config()) == first
    load_plugin(file)
    assert run_id(config()) != first
