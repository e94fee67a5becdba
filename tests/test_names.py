import ast
from collections import defaultdict

from irm_core.common.paths import PACKAGE


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(f"{path.relative_to(PACKAGE)}:{node.lineno}")
    assert "RunConfig" in places
    assert {name: found for name, found in places.items() if len(found) > 1} == {}
