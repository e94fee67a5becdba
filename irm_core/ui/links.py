"""From configs back to the Train page's choices."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from irm_core.common import IrmLabError
from irm_core.common.paths import data_folder, home_folder
from irm_core.config import RunConfig
from irm_core.datasets.folder import Folder
from irm_core.datasets.table import EXAMPLE
from irm_core.ui.url import Parameters


def to_train(configs: Sequence[RunConfig]) -> Parameters:
    """For resolved configs that differ only in their seed. What the preset gives is left out."""
    config = configs[0]
    values = config.to_dict()
    values |= {f"set.{name}": value for name, value in values.pop("settings").items()}
    # The last fields follow from the first, so they are tried first.
    for name in reversed(list(values)):
        fewer = {other: value for other, value in values.items() if other != name}
        if _resolved(fewer) == config:
            values = fewer
    values.pop("seed", None)
    if "data" in values:
        path = Path(values["data"])
        values["data"] = data_key(path)
        if config.dataset == Folder.name and path.is_file() and path.is_relative_to(data_folder()):
            inside = path.relative_to(data_folder()).as_posix()
            values["data"], _, values["metadata"] = inside.partition("/")
    values["seeds"] = [config.seed for config in configs]
    return {name: _text(value) for name, value in values.items()}


def data_key(path: Path) -> str:
    """What the forms call a table or a folder."""
    groups = {EXAMPLE.parent: "example/", home_folder() / "arrays": "arrays/"}
    return groups.get(path.parent, "") + path.name


def _resolved(values: dict[str, Any]) -> RunConfig | None:
    own = {name.removeprefix("set."): v for name, v in values.items() if name.startswith("set.")}
    fields = {name: value for name, value in values.items() if not name.startswith("set.")}
    try:
        return RunConfig(**fields, settings=own).resolve()
    except IrmLabError:
        return None


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
