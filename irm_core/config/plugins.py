"""Loading a user's methods and datasets from a file, which the browser never names."""

import hashlib
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from irm_core import code_hash, datasets, methods
from irm_core.common import InputError, describe
from irm_core.models.kinds import NETWORKS

_loaded: list[Path] = []


def load_plugin(file: Path | str) -> list[type[methods.Method]]:
    """Run the file, and register each named Method and Dataset in it. Return the methods."""
    path = Path(file).expanduser().resolve()
    module = ModuleType(_module_name(path))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    networks = dict(NETWORKS)
    try:
        # Not imported: cached bytecode can outlive an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        where = f", line {lines[-1]}" if lines else ""
        raise InputError(f"Cannot load the plugin {path}{where}. {describe(error)}") from error

    found = [
        member
        for member in vars(module).values()
        if isinstance(member, type)
        and issubclass(member, methods.Method | datasets.Dataset)
        and member.__module__ == module.__name__
        and "name" in vars(member)
    ]
    if not found and all(kind is networks.get(name) for name, kind in NETWORKS.items()):
        raise InputError(
            f"{path} defines no subclass of irm_core.Method that has a name, and registers no "
            "network."
        )
    if path not in _loaded:
        _loaded.append(path)
    for dataset in (member for member in found if issubclass(member, datasets.Dataset)):
        datasets.register(dataset)
    return [methods.register(member) for member in found if issubclass(member, methods.Method)]


def load_once(files: Iterable[Path | str]) -> None:
    """For a command, whose runs must keep their ids from its plan to its end."""
    for file in files:
        if (path := Path(file).expanduser().resolve()) not in _loaded:
            load_plugin(path)
            code_hash.settle(_module_name(path))


def _module_name(path: Path) -> str:
    return f"irm_lab_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"


def loaded_files() -> list[Path]:
    """For handing on to other processes."""
    return list(_loaded)
