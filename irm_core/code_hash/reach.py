"""A digest of everything that a user's class or function can reach, as it is at this moment."""

import dis
import hashlib
import importlib.util
import io
import logging
import os
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from inspect import get_annotations
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from irm_core.common.files import file_hash

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("purelib", "platlib"))
# Where our base class has them, these only speak to people and to presets. What presets make of
# them is in the config.
_LABELS = {"revision", "title", "summary", "source", "colour", "in_paper", "defaults", "search"}
_LABELS |= {"needs", "scales_with_betas"}
_HOLD_NO_VALUE = (logging.Logger, type(threading.Lock()), type(threading.RLock()))
_LOOK_UP_ANYTHING = {"globals", "eval", "exec", "__import__"}


def is_library(module: str, own_package: str = "") -> bool:
    """Libraries are known by their names. Everything else is the user's, and is looked into."""
    package = module.partition(".")[0]
    if package in ("irm_core", *sys.stdlib_module_names):
        return True
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return package != own_package and _is_installed(file)


def _is_installed(file: str) -> bool:
    return file.startswith(_INSTALLED) or "site-packages" in file or "dist-packages" in file


class Reach:
    def __init__(self, thing: Any) -> None:
        self.opaque: list[str] = []
        """What it reaches that cannot be compared."""
        self.reads_outside = False
        """Whether it reads a file, the environment or the command line."""
        self._package = (getattr(thing, "__module__", None) or "").partition(".")[0]
        self._seen: dict[int, tuple[int, object]] = {}
        self._words: set[str] = set()
        self._folders = {""}
        self._modules: list[ModuleType] = []
        self.digest = self._joined([self._of(thing), *self._attributes(), *self._outside()])

    def _of(self, value: Any) -> str:
        if type(value) is str or isinstance(value, PurePath):
            self._words.add(str(value))
            return repr(value)
        if value is None or value is ... or type(value) in (bool, int, float, complex):
            return repr(value)
        if type(value) in (bytes, bytearray):
            return hashlib.sha256(value).hexdigest()
        if type(value) is tuple:
            return self._joined(map(self._of, value))
        if type(value) in (set, frozenset):
            return self._joined(["set", *sorted(map(self._of, value))])
        if id(value) in self._seen:
            return f"#{self._seen[id(value)][0]}"
        self._seen[id(value)] = len(self._seen), value  # kept, so that its id is not used again
        try:
            return self._joined([type(value).__name__, *map(self._of, self._parts(value))])
        except Exception:  # a user's object may raise anything
            self.opaque.append(f"a {type(value).__name__}")
            return "?"

    def _parts(self, value: Any) -> Iterable[object]:
        torch = sys.modules.get("torch")
        if isinstance(value, ModuleType):
            self._modules += [] if self._is_library(value.__name__) else [value]
            return [value.__name__]
        if isinstance(value, type):
            return self._class_parts(value)
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, staticmethod | classmethod) or hasattr(type(value), "cache_info"):
            return [value.__wrapped__]
        if hasattr(value, "__func__") and hasattr(value, "__self__"):
            return [value.__func__, value.__self__]
        if type(value) in (dict, MappingProxyType):
            return value.items()
        if type(value) is list:
            return value
        if torch and isinstance(value, torch.Tensor):
            raw = value.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().tobytes()
            return [str(value.dtype), tuple(value.shape), value.requires_grad, raw]
        if isinstance(value, _HOLD_NO_VALUE) or (isinstance(value, io.IOBase) and _writes(value)):
            return []
        # Whatever can be pickled says itself what it is made of.
        reduced = value.__reduce_ex__(4)
        if isinstance(reduced, str):
            return [reduced]
        return [tuple(part) if isinstance(part, Iterator) else part for part in reduced]

    def _class_parts(self, owner: type) -> Iterator[object]:
        if self._is_library(owner.__module__):
            yield owner.__module__.partition(".")[0], owner.__qualname__
            return
        yield owner.__bases__
        ours = [base for base in owner.__mro__ if base.__module__.startswith("irm_core.")]
        labels = _LABELS & {name for base in ours for name in (*vars(base), *get_annotations(base))}
        for name, member in sorted(vars(owner).items()):
            is_bookkeeping = name.startswith(("__", "_abc_")) and not callable(member)
            if not (is_bookkeeping or "annotate" in name or name in labels):
                yield name, member

    def _function_parts(self, function: FunctionType) -> Iterator[object]:
        namespace, code = function.__globals__, function.__code__
        if self._is_library(namespace.get("__name__") or ""):
            inside = vars(function).get("__wrapped__") or _cells(function)
            yield namespace["__name__"].partition(".")[0], code.co_qualname, inside
            return
        self._folders.add(str(Path(code.co_filename).parent))
        yield code, function.__defaults__, function.__kwdefaults__, _cells(function), vars(function)
        names, imports = _names(code)
        self.opaque += [f"{name}()" for name in _LOOK_UP_ANYTHING.intersection(names)]
        yield from ((name, namespace[name]) for name in names if name in namespace)
        for name, level in imports:
            yield from self._imported("." * level + name, namespace.get("__package__"))

    def _imported(self, name: str, package: str | None) -> Iterator[ModuleType]:
        """A user's module that a function imports when it runs."""
        name = importlib.util.resolve_name(name, package)
        top = name.partition(".")[0]
        if not self._is_library(top) and (top in sys.modules or _is_users(top)):
            yield from (importlib.import_module(name), sys.modules[top])

    def _attributes(self) -> Iterator[str]:
        """Of a user's modules, whatever any of the code names. That may lead to more of both."""
        done: set[tuple[str, str]] = set()
        while waiting := [
            (module, name)
            for module in self._modules
            for name in sorted(self._words.intersection(vars(module)))
            if (module.__name__, name) not in done and not name.startswith("__")
        ]:
            for module, name in waiting:
                done.add((module.__name__, name))
                yield f"{name}={self._of(vars(module)[name])}"

    def _outside(self) -> list[str]:
        """The variables and files that any of its text names."""
        words, found = sorted(self._words), []
        if {"environ", "getenv"} & self._words:
            self.reads_outside = True
            found += [f"{word}={os.environ[word]}" for word in words if word in os.environ]
        if {"argv", "parse_args"} & self._words:
            found += ["argv", *sys.argv[1:]]
        for word in (word for word in words if ("." in word or os.sep in word) and len(word) < 999):
            paths = (os.path.join(folder, word) for folder in sorted(self._folders))  # noqa: PTH118
            found += map(_contents, filter(os.path.isfile, paths))
        self.reads_outside |= bool(found)
        return list(dict.fromkeys(found))

    def _is_library(self, module: str) -> bool:
        return is_library(module, self._package)

    @staticmethod
    def _joined(parts: Iterable[str]) -> str:
        return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def _is_users(package: str) -> bool:
    spec = importlib.util.find_spec(package)
    return spec is not None and not _is_installed(spec.origin or "")


def _writes(stream: io.IOBase) -> bool:
    return stream.closed or stream in (sys.stdout, sys.stderr) or not stream.readable()


def _cells(function: FunctionType) -> tuple[object, ...]:
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # not assigned yet
            values.append(None)
    return tuple(values)


@lru_cache(maxsize=1024)
def _names(code: CodeType) -> tuple[list[str], list[tuple[str, int]]]:
    """The globals that it reads, and the modules that it imports with their leading dots."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    imports = [
        (step.argval, steps[place - 2].argval)
        for place, step in enumerate(steps)
        if step.opname == "IMPORT_NAME"
    ]
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        names.update(_names(inner)[0])
        imports += _names(inner)[1]
    return sorted(names), imports


def _contents(path: str) -> str:
    return file_hash(Path(path)) if os.access(path, os.R_OK) else "unreadable"
