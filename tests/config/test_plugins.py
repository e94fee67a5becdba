import pytest

from irm_core import InputError, Method, RunConfig, load_plugin, methods, register, train
from irm_core.models.convnet import ConvNet
from irm_core.models.kinds import NETWORKS, Kind
from irm_core.runs.run import run_id
from tests.commands import ROOT, TINY, irm_lab, irm_lab_process

EXAMPLE = ROOT / "docs" / "examples" / "ib_irm.py"


def test_the_documented_example_is_the_file_and_runs_from_python():
    assert EXAMPLE.read_text() in (ROOT / "docs" / "own-method.md").read_text()
    load_plugin(EXAMPLE)
    shared = {"hidden": 8, "steps": 10, "lr": 0.01, "l2": 0, "penalty_weight": 10, "warmup": 0.5}

    def last_penalty(**fields):
        return train(RunConfig(**shared, **fields)).history()[-1].penalty

    irmv1 = last_penalty(method="irmv1")
    assert last_penalty(method="ib-irm", settings={"bottleneck": 0}) == pytest.approx(
        irmv1, rel=1e-3
    )
    assert last_penalty(method="ib-irm", settings={"bottleneck": 1}) > 2 * irmv1


def test_editing_a_method_gives_a_new_run_and_the_old_one_stays_readable(tmp_path):
    file = tmp_path / "my method.py"
    file.write_text(EXAMPLE.read_text())
    command = ["train", "--plugin", file, "--method", "ib-irm", *TINY, "--json"]
    first = irm_lab(*command).json
    assert irm_lab_process(*command).json["cached"]
    file.write_text(file.read_text().replace("** 2", "** 4"))
    load_plugin(file)
    second = irm_lab(*command).json
    assert not second["cached"]
    assert {run["id"] for run in irm_lab("runs", "--json").json} == {first["id"], second["id"]}


def test_editing_a_method_in_a_notebook_gives_a_new_id():
    def id_with(helper_factor):
        cell = f"""
def helper(step):
    return step.risks().var() * {helper_factor}

@register
class Mine(Method):
    name = "mine"
    def penalty(self, step):
        return helper(step)
"""
        exec(cell, {"__name__": "notebook", "Method": Method, "register": register})
        return run_id(RunConfig(method="mine"))

    assert id_with(1) == id_with(1) != id_with(2)


def test_a_method_is_found_through_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "their_package.py").write_text(EXAMPLE.read_text())
    metadata = tmp_path / "their_package-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: their-package\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[irm_lab.methods]\nib-irm = their_package:IbIrm\nbroken = their_package:Absent\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = irm_lab_process("methods", "ib-irm")
    assert "bottleneck" in result.out
    assert "Skipped the method their_package:Absent" in result.err


def test_a_subclass_of_a_built_in_method_does_not_pass_for_it():
    @register
    class Variant(methods.get("rex")):
        name = "variant"

    assert (Variant.title, Variant.in_paper) == ("variant", False)
    assert methods.get("rex").revision != Variant.revision


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\n1 / 0", "line 2. ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("x = 1", "defines no subclass"),
        ("from irm_core import Method\nclass A(Method): name = 'erm'", "name of the built-in"),
        ("from irm_core import Method\nclass A(Method): name = 'A b'", "got 'A b'"),
    ],
)
def test_a_bad_plugin_names_its_fault(source, message, tmp_path):
    (tmp_path / "plugin.py").write_text(source)
    with pytest.raises(InputError, match=message):
        load_plugin(tmp_path / "plugin.py")


OWN_DATASET = """
from irm_core.datasets.colored_mnist import ColoredMnist

class OddOrEven(ColoredMnist):
    name, title = "odd-or-even", "Odd or even"
    label_of_class = (0, 1) * 5
"""


def test_a_dataset_is_added_like_a_method_and_an_edit_gives_a_new_id(tmp_path):
    (file := tmp_path / "mine.py").write_text(OWN_DATASET)
    run = irm_lab("train", "--plugin", file, "--dataset", "odd-or-even", *TINY, "--json").json
    assert (run["status"], run["config"]["dataset"]) == ("finished", "odd-or-even")
    file.write_text(OWN_DATASET.replace("(0, 1) * 5", "(1, 0) * 5"))
    load_plugin(file)
    assert run_id(RunConfig(**run["config"])) != run["id"]


def test_a_network_is_added_to_the_same_kind_of_registry():
    NETWORKS.add(Kind("mine", "Mine", "", body="convnet"), "Mine")
    model = train(RunConfig(network="mine", hidden=4, steps=1, batch_size=8)).load_model()
    assert isinstance(model.body, ConvNet)
    with pytest.raises(InputError, match="name of the built-in mlp"):
        NETWORKS.add(Kind("mlp", "", ""), "Mine")
