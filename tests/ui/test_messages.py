"""A message on a page names a control, never a flag."""

import ast
import re

import pytest

from irm_core.ui.messages import BRACKETS, in_page_words
from tests.commands import ROOT
from tests.pages import open_page, words

ONLY_FOR_A_TERMINAL = ("cli/", "execution/slurm.py", "ui/messages.py")


def sentences(path):
    """Each text in the file that is more than a word, and is no docstring."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    skipped = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    skipped |= {id(part) for n in nodes if isinstance(n, ast.JoinedStr) for part in n.values}
    for node in nodes:
        if isinstance(node, ast.JoinedStr | ast.Constant) and id(node) not in skipped:
            parts = [getattr(part, "value", "") for part in getattr(node, "values", [node])]
            text = "".join(part if isinstance(part, str) else "X" for part in parts)
            yield from [text] * (" " in text)


def test_every_flag_in_a_message_stands_where_a_page_can_replace_it():
    found = [
        (path.name, text)
        for path in (ROOT / "irm_core").rglob("*.py")
        if not any(part in path.as_posix() for part in ONLY_FOR_A_TERMINAL)
        for text in sentences(path)
        if re.search(r"(?<![\w-])--[a-z]", BRACKETS.sub("", f" {text}"))
    ]
    assert found == []


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Leave it out (--drop 'weight (kg)').", "Leave it out (see “Leave out”)."),
        ("Name one (--attribute A or --environment B).", "Name one (see “Attribute” or “Env"),
        ("Get them (irm-lab data --download weights --backbone x).", "Get them."),
        ("Load its file (--plugin FILE).", "Load its file."),
        ("If it must not see it, give --drop 'x'.", "If it must not see it, give “Leave out” 'x'."),
        ("Column '--drop' (in north) is odd.", "Column '--drop' (in north) is odd."),
    ],
)
def test_a_flag_becomes_its_control(message, shown):
    assert in_page_words(message).startswith(shown)


@pytest.mark.parametrize("name", ["train", "datasets"])
def test_a_refusal_of_a_table_names_the_control(name, cache):
    (cache / "data").mkdir(parents=True)
    rows = "".join(f"{n},{'ab'[n % 2]},{n % 3 % 2 if n else ''}\n" for n in range(60))
    (cache / "data" / "t.csv").write_text(f"x,site,label\n{rows}")
    page = open_page(name, dataset="table", data="t.csv", environment="site")
    assert "(see “Skip incomplete rows”)" in words(page) and "--" not in words(page)
