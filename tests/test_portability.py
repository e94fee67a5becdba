"""What can be checked about Windows and macOS without them."""

import ast
import re
import subprocess
import sys

import pytest
from packaging.requirements import Requirement

from tests.commands import ROOT

SOURCE = ["irm_core", "app.py", "pages", "benchmarks", "scripts"]
TEXT_MODE = re.compile(r"[rwax]\+?t?")


@pytest.fixture(scope="module")
def source():
    files = [ROOT / "app.py", *(file for name in SOURCE for file in (ROOT / name).rglob("*.py"))]
    return {file: ast.parse(file.read_bytes()) for file in files}


def taken_from_the_standard_library(tree):
    """Pairs of a module and a name in it."""
    modules, taken = {}, set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules |= {each.asname or each.name: each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            taken |= {(node.module, each.name) for each in node.names}
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name | ast.Attribute):
            taken.add((modules.get(ast.unparse(node.value), ""), node.attr))
    return {pair for pair in taken if pair[0].partition(".")[0] in sys.stdlib_module_names}


def missing_on(platform, *files):
    """Each file, module and name. Without the libraries' types only this kind of error is sound."""
    flags = ["--no-site-packages", "--follow-imports=skip", "--config-file=", "--strict"]
    cache = ["--cache-dir", ROOT / ".mypy_cache" / platform]
    command = [sys.executable, "-m", "mypy", "--platform", platform, *flags, *cache, *files]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return re.findall(r'(\w+\.py):.*Module (?:"(\S+)" )?has no attribute "(\w+)"', done.stdout)


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_the_source_calls_nothing_that_the_platform_lacks(platform, source, tmp_path):
    """mypy finds the names that it lacks, and then reads only the few files that use one."""
    planted, names = tmp_path / "planted.py", tmp_path / "names.py"
    planted.write_text("import os\n\nos.sched_getaffinity(0)\n", encoding="utf-8")
    trees = source | {planted: ast.parse(planted.read_bytes())}
    taken = {file: taken_from_the_standard_library(tree) for file, tree in trees.items()}
    lines = [f"from {module} import {name}" for module, name in set().union(*taken.values())]
    names.write_text("\n".join(lines), encoding="utf-8")
    lacking = {(module, name) for _, module, name in missing_on(platform, names)}

    found = missing_on(platform, *(file for file in taken if taken[file] & lacking))
    assert [(file, name) for file, _, name in found] == [("planted.py", "sched_getaffinity")]


def test_a_mac_gets_a_torch_that_can_resize_with_antialiasing_on_its_gpu():
    lines = (ROOT / "requirements.txt").read_text("utf-8").splitlines()
    (own,) = (Requirement(line) for line in lines if line.startswith("torch") and "darwin" in line)
    assert "2.6.0" not in own.specifier


def leaves_the_encoding_to_the_system(call):
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    named = {keyword.arg for keyword in call.keywords}
    if "encoding" in named:
        return False
    if name in ("read_text", "write_text", "TextIOWrapper"):
        return len(call.args) < (1 if name == "read_text" else 2)
    if name in ("open", "fdopen"):
        texts = [each.value for each in ast.walk(call) if isinstance(each, ast.Constant)]
        no_mode = len(call.args) == isinstance(call.func, ast.Name) and "mode" not in named
        return no_mode or any(TEXT_MODE.fullmatch(str(text)) for text in texts)
    return "text" in named and name in ("run", "Popen", "check_output")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        *((code, True) for code in ("p.read_text()", "p.open('w')", "open(p)", "run(c, text=1)")),
        *((code, False) for code in ("p.read_text('utf-8')", "p.open('rb')", "Image.open(p)")),
    ],
)
def test_the_check_of_encodings(code, expected):
    assert leaves_the_encoding_to_the_system(ast.parse(code, mode="eval").body) == expected


def test_all_text_is_read_and_written_in_a_named_encoding(source):
    assert not [
        f"{file.relative_to(ROOT)}:{node.lineno}"
        for file, tree in source.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and leaves_the_encoding_to_the_system(node)
    ]
