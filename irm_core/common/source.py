"""A hash of a user's class, so that editing it gives new run ids."""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType

from irm_core.common.settings import Setting


def source_hash(method: type) -> str:
    digest = hashlib.sha256()
    for base in method.__mro__:
        if base.__module__.startswith("irm_core."):
            digest.update(str(vars(base).get("revision")).encode())
        elif base.__module__ not in ("builtins", "abc"):
            digest.update(_source_of(base))
    return digest.hexdigest()[:16]


def _source_of(owner: type) -> bytes:
    """The whole file, for its helpers and constants; in a notebook, the compiled class."""
    file = getattr(sys.modules.get(owner.__module__), "__file__", None)
    if file and Path(file).is_file():
        return Path(file).read_bytes()
    seen: set[int] = set()
    members = {name: value for name, value in vars(owner).items() if name != "revision"}
    return "\n".join(
        f"{name} {part}"
        for name, value in sorted(members.items())
        if not name.startswith("__") or callable(value)
        for part in _parts(value, owner.__module__, seen)
    ).encode()


def _parts(value: object, module: str, seen: set[int]) -> Iterator[str]:
    value = getattr(value, "__func__", None) or getattr(value, "fget", None) or value
    if isinstance(value, FunctionType) and value.__module__ == module and id(value) not in seen:
        seen.add(id(value))
        yield repr(value.__defaults__)
        for code in _nested(value.__code__):
            constants = [item for item in code.co_consts if not isinstance(item, CodeType)]
            yield f"{code.co_code.hex()} {code.co_names} {constants}"
            for name in code.co_names:
                yield from _parts(value.__globals__.get(name), module, seen)
    elif isinstance(value, Setting):
        yield repr(value.default)
    elif isinstance(value, int | float | str | tuple | list | dict):
        yield repr(value)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
