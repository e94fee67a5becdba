"""What a file's text alone defines, without whatever else happened while or after it ran."""

import ast
import contextlib
from collections import Counter
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from irm_core.code_hash.reach import is_library

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
# Values from these packages, and these calls, are the same each time and have no side effects.
_STEADY_PACKAGES = {"irm_core", "math", "torch", "numpy", "typing", "collections", "dataclasses"}
_STEADY_CALLS = {
    *("Setting", "Range", "TypeVar", "dataclass", "field", "no_grad", "cache", "lru_cache"),
    *("staticmethod", "classmethod", "property", "cached_property", "abstractmethod"),
    *("dict", "list", "tuple", "set", "frozenset", "range", "int", "float", "len", "max", "min"),
    *("log", "exp", "sqrt", "tensor", "array", "getLogger"),
}


def replica(text: bytes, module: ModuleType) -> dict[str, Any]:
    """The file's globals, from those of its statements that can only ever mean one thing."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return {}
    namespace: dict[str, Any] = {"__name__": module.__name__}
    changed = {name for name, count in Counter(_bound(tree)).items() if count > 1}
    unsteady = set()
    for package, name in _imports(tree):
        value = vars(module).get(name)
        if is_library(package) and name not in changed:
            is_steady = package.partition(".")[0] in _STEADY_PACKAGES
            if is_steady or callable(value) or isinstance(value, ModuleType):
                namespace[name] = value
            if isinstance(value, ModuleType) and package in ("os", "sys"):
                unsteady.add(name)
    for statement in tree.body:
        if isinstance(statement, _DEFINITIONS):
            statement.decorator_list = [d for d in statement.decorator_list if not _registers(d)]
        if _is_steady(statement, unsteady) and changed.isdisjoint(_bound(statement)):
            # Compiled beside the imports, which can change the bytecode of calls on modules.
            with contextlib.suppress(Exception):
                exec(_compiled(statement, tree, module.__file__ or ""), namespace)
    return namespace


def _compiled(statement: ast.stmt, tree: ast.Module, file: str) -> Any:
    imports: list[ast.stmt] = [s for s in tree.body if isinstance(s, ast.Import | ast.ImportFrom)]
    future = [s for s in imports if getattr(s, "module", "") == "__future__"]
    others = [s for s in imports if s not in future]
    never = ast.If(ast.Constant(False), others or [ast.Pass()], [])
    whole = ast.fix_missing_locations(ast.Module([*future, never, statement], []))
    return compile(whole, file, "exec", dont_inherit=True)


def _imports(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """The module that each imported name comes from."""
    for statement in tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                package = getattr(statement, "module", None) or alias.name
                yield package, alias.asname or alias.name.partition(".")[0]


def _bound(node: ast.AST, in_scope: bool = True) -> Iterator[str]:
    """Each global name that is assigned, or whose attribute or item is."""
    if isinstance(node, ast.Global):
        yield from node.names
    elif isinstance(node, _DEFINITIONS):
        yield from [node.name] * in_scope
        in_scope = False
    elif isinstance(getattr(node, "ctx", None), ast.Store):
        root = node
        while isinstance(root, ast.Attribute | ast.Subscript):
            root = root.value
        if isinstance(root, ast.Name) and (in_scope or root is not node):
            yield root.id
    for child in ast.iter_child_nodes(node):
        yield from _bound(child, in_scope)


def _is_steady(statement: ast.stmt, unsteady: set[str]) -> bool:
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        if any(isinstance(target, ast.Attribute | ast.Subscript) for target in targets):
            return False
    elif not isinstance(statement, _DEFINITIONS):
        return False
    for node in _evaluated(statement):
        called = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
        if getattr(node, "id", "") in unsteady or {*map(_last_name, called)} - _STEADY_CALLS:
            return False
    return True


def _evaluated(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run when a statement does, which those in a function's body do not."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.FunctionDef) and child in node.body):
            yield from _evaluated(child)


def _registers(decorator: ast.expr) -> bool:
    return _last_name(decorator) == "register"


def _last_name(node: ast.expr) -> str:
    node = node.func if isinstance(node, ast.Call) else node
    return getattr(node, "attr", None) or getattr(node, "id", "")
