"""A method or a network that has changed, by whatever route, is never served an old result."""

import hashlib
import sys

import pytest

from irm_core import InputError, Method, RunConfig, load_plugin, methods, register, train
from irm_core.code_hash import source_hash
from irm_core.results.groups import group_by_seed, group_labels
from irm_core.runs import needs
from irm_core.runs.run import run_id
from tests.commands import ROOT, irm_lab, irm_lab_process
from tests.records import record

CLASS = """
@register
class Mine(Method):
    name = "mine"
    def penalty(self, step):
        return step.risks().var() * {}
"""
IMPORTS = "from irm_core import Method, register\nimport dataclasses, functools, os, numpy, torch\n"
# What comes before the method, how it reads the value, and a later statement that changes it.
ROUTES = {
    "global": ("W = 1", "W", "W = 2"),
    "another class": ("class C: w = 1", "C.w", "C.w = 2"),
    "inherited attribute": ("class B: w = 1\nclass C(B): pass", "C().w", "B.w = 2"),
    "own attribute": ("", "getattr(self, 'w', 1)", "Mine.w = 2"),
    "closure": ("def make(w): return lambda: w\nf = make(1)", "f()", "f = make(2)"),
    "default": ("def f(*, w=1): return w", "f()", "f.__kwdefaults__['w'] = 2"),
    "function's attribute": ("def f(): pass\nf.w = 1", "f.w", "f.w = 2"),
    "partial": ("f = functools.partial(max, 1)", "f(0)", "f = functools.partial(max, 2)"),
    "cached function": ("W = 1\n@functools.cache\ndef f(): return W", "f()", "W = 2"),
    "decorated function": ("W = 1\n@torch.no_grad()\ndef f(): return W", "f()", "W = 2"),
    "instance": ("@dataclasses.dataclass\nclass C: w: int\nc = C(1)", "c.w", "c.w = 2"),
    "bound method": ("d = {'w': 1}\nget = d.get", "get('w')", "d['w'] = 2"),
    "nested item": ("d = {'a': [{'w': 1}]}", "d['a'][0]['w']", "d['a'][0].update(w=2)"),
    "set": ("s = {'a', 'b'}", "len(s)", "s.add('c')"),
    "long array": ("a = numpy.ones(5000)", "a.mean()", "a[2500] = 2"),
    "long tensor": ("t = torch.ones(5000)", "t.mean()", "t[2500] = 2"),
    "module's weights": ("m = torch.nn.PReLU()", "m.weight.sum()", "m.weight.data += 1"),
    "variable": ("", "float(os.environ.get('MY_WEIGHT', 1))", "os.environ['MY_WEIGHT'] = '2'"),
    "file": ("", "float(open('w.txt').read())", "open('w.txt', 'w').write('22')"),
    "user's module": ("import my_values", "my_values.W", "my_values.W = 2"),
    "late import": (
        "def f():\n from my_values import W\n return W",
        "f()",
        "import my_values; my_values.W = 2",
    ),
}


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MY_WEIGHT", "1")
    (tmp_path / "w.txt").write_text("1")
    (tmp_path / "my_values.py").write_text("W = 1")
    yield
    sys.modules.pop("my_values", None)


def defined(text, where, folder):
    """The namespace of the text, run as a notebook's cell or as a file."""
    if where == "file":
        (folder / "plugin.py").write_text(IMPORTS + text)
        return vars(sys.modules[load_plugin(folder / "plugin.py")[0].__module__])
    namespace = {"__name__": "notebook"}
    exec(IMPORTS + text, namespace)
    return namespace


def identifier():
    return run_id(RunConfig(method="mine"))


def released_hash(file):
    return hashlib.sha256(file.read_bytes() + b"1").hexdigest()[:16]


@pytest.mark.parametrize("where", ["notebook", "file"])
@pytest.mark.parametrize("route", ROUTES)
def test_a_value_that_a_method_reaches_is_in_its_id(route, where, tmp_path, caplog):
    before, read, change = ROUTES[route]
    defined(before + CLASS.format(read), where, tmp_path)
    first = identifier()
    namespace = defined(before + CLASS.format(read), where, tmp_path)
    assert identifier() == first
    exec(change, namespace)
    assert identifier() != first
    assert not caplog.text


@pytest.mark.parametrize("route", [route for route in ROUTES if route != "own attribute"])
def test_a_value_that_a_function_reaches_is_in_its_hash(route):
    before, read, change = ROUTES[route]
    namespace = defined(f"{before}\ndef network(shape): return {read}", "notebook", None)
    first = source_hash(namespace["network"])
    exec("unrelated = 5", namespace)
    assert source_hash(namespace["network"]) == first
    exec(change, namespace)
    assert source_hash(namespace["network"]) != first


def test_methods_from_one_factory_differ():
    def made_with(weight):
        @register
        class Mine(Method):
            name = "mine"

            def penalty(self, step):
                return weight * step.risks().var()

        return identifier()

    assert made_with(1) == made_with(1) != made_with(2)


@pytest.mark.parametrize(
    ("before", "read"),
    [
        ("", "1"),
        ("import math\nW = 2 * math.log(3)\nV: float = W + 1", "V * math.pi"),
        ("from torch.nn import functional as F\nclass C: w = (1, 2)", "F.relu(torch.ones(C.w))"),
        ("W = 1\n@torch.no_grad()\ndef f(w=W): return [w for _ in 'a']\nprint('loaded')", "f()[0]"),
        ("@dataclasses.dataclass\nclass C: w: int = 1", "C().w"),
    ],
)
def test_a_method_that_its_file_determines_keeps_its_released_id(before, read, tmp_path):
    defined(before + CLASS.format(read), "file", tmp_path)
    assert methods.get("mine").revision == released_hash(tmp_path / "plugin.py")


def test_the_documented_plugin_keeps_its_released_id():
    file = ROOT / "docs" / "examples" / "ib_irm.py"
    assert load_plugin(file)[0].revision == released_hash(file)


@pytest.mark.parametrize(
    "before",
    [
        "W = float(os.environ['MY_WEIGHT'])",
        "W = os.environ['MY_WEIGHT']",
        "from my_values import W",
        "W = 1\nif os.environ['MY_WEIGHT'] == '2': W = 2",
    ],
)
def test_a_file_whose_stored_runs_may_have_had_other_values_gets_a_new_id(before, tmp_path):
    defined(before + CLASS.format("W"), "file", tmp_path)
    assert methods.get("mine").revision != released_hash(tmp_path / "plugin.py")


def test_an_edit_on_disk_counts_only_once_it_is_loaded(tmp_path):
    defined(CLASS.format(1), "file", tmp_path)
    first = identifier()
    (tmp_path / "plugin.py").write_text(IMPORTS + CLASS.format(2))
    assert identifier() == first


TINY = RunConfig(method="erm", hidden=4, steps=2, batch_size=8).to_dict() | {"method": "mine"}


def test_a_log_that_a_method_keeps_is_no_edit():
    namespace = defined("log = []" + CLASS.format("(log.append(step.index) or 1)"), "", None)
    first = train(RunConfig(**TINY))
    assert namespace["log"] == [0, 1]
    assert train(RunConfig(**TINY)).cached
    assert first.revisions["method"] == methods.get("mine").revision


def test_what_cannot_be_compared_is_trained_again(caplog):
    defined("weights = (w for w in range(99))" + CLASS.format("next(weights)"), "", None)
    assert "Mine uses a generator" in caplog.text
    runs = [train(RunConfig(**TINY)) for _ in range(2)]
    assert [(run.status, run.cached) for run in runs] == [("finished", False)] * 2


def test_another_process_gives_the_same_id(tmp_path):
    before = "names = {'a', 'b', 'c'} | set(os.sep)\nm = torch.nn.PReLU()"
    defined(before + CLASS.format("len(names) * m.weight.sum()"), "file", tmp_path)
    command = ["sweep", "--plugin", tmp_path / "plugin.py", "--method", "mine", "--dry-run"]
    assert irm_lab_process(*command, "--json").json[0]["id"] == identifier()


def test_within_one_command_what_cannot_be_compared_keeps_its_id(tmp_path):
    text = "weights = (w for w in range(99))" + CLASS.format("next(weights)")
    (tmp_path / "plugin.py").write_text(IMPORTS + text)
    words = ["--method", "mine", "--hidden", 4, "--steps", 1, "--seeds", "0,1", "--json"]
    runs = irm_lab("sweep", "--plugin", tmp_path / "plugin.py", *words).json
    assert [run["status"] for run in runs] == ["finished"] * 2


def test_a_plugin_may_take_a_newer_name_and_its_runs_never_pass_for_ours(caplog):
    ours = record(method="xrm")
    defined(CLASS.format(1).replace('"mine"', '"xrm"'), "", None)
    assert "takes the place of the built-in method xrm" in caplog.text
    theirs = record(method="xrm")
    assert (needs.of_run(ours), needs.of_run(theirs)) == ((), None)
    for loaded in (methods.METHODS["xrm"], methods.BUILT_IN["xrm"]):
        methods.METHODS["xrm"] = loaded
        assert [run.method_title for run in (ours, theirs)] == ["XRM", "xrm (plug-in)"]
        assert group_labels(group_by_seed([theirs]))[0] == "xrm (plug-in)"
    with pytest.raises(InputError, match="built-in rex"):
        defined(CLASS.format(1).replace('"mine"', '"rex"'), "", None)
