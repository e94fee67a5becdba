import pytest

from irm_core import InputError, Method, RunConfig, load_plugin, methods, register, train
from irm_core.run import run_id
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
    first = irm_lab_process(*command).json
    assert irm_lab_process(*command).json["cached"]
    file.write_text(file.read_text().replace("** 2", "** 4"))
    second = irm_lab_process(*command).json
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
