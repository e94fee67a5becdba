"""What can be checked about Windows and macOS without them."""

import ast
import re
import subprocess
import sys

import pytest

from tests.commands import ROOT

SOURCE = ["irm_core", "app.py", "pages", "benchmarks", "scripts"]
TEXT_MODE = re.compile(r"[rwax]\+?t?")


def missing_from_the_standard_library(platform, *paths):
    """Without the libraries' types mypy takes seconds, and only this kind of error is sound."""
    flags = ["--no-site-packages", "--ignore-missing-imports", "--config-file=", "--strict"]
    cache = ["--cache-dir", ROOT / ".mypy_cache" / platform]
    command = [sys.executable, "-m", "mypy", "--platform", platform, *flags, *cache, *paths]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return re.findall(r'.*Module (?:"\w+" )?has no attribute.*', done.stdout)


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_the_source_calls_nothing_that_the_platform_lacks(platform, tmp_path):
    planted = tmp_path / "planted.py"
    planted.write_text("import os\n\nos.sched_getaffinity(0)\n", encoding="utf-8")
    found = missing_from_the_standard_library(platform, *SOURCE, planted)
    assert ["planted.py" in line for line in found] == [True], found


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


def test_all_text_is_read_and_written_in_a_named_encoding():
    files = [ROOT / "app.py", *(file for name in SOURCE for file in (ROOT / name).rglob("*.py"))]
    assert not [
        f"{file.relative_to(ROOT)}:{node.lineno}"
        for file in files
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Call) and leaves_the_encoding_to_the_system(node)
    ]
