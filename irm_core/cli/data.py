"""irm-lab data."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from irm_core import datasets
from irm_core.cli import flags, options, output
from irm_core.common import InputError, checks, devices
from irm_core.common.paths import data_folder
from irm_core.common.text import printable
from irm_core.config import RunConfig
from irm_core.config.readiness import Readiness, readiness
from irm_core.datasets.downloads import DOWNLOADS, fetch_backbone
from irm_core.datasets.images.photographs import Photographs
from irm_core.models import backbones
from irm_core.models.kinds import NETWORKS


@options.with_data_options
def data(
    fields: dict[str, Any],
    name: Annotated[
        str | None, typer.Argument(metavar="[DATASET]", help="Show only this dataset.")
    ] = None,
    download: Annotated[
        list[str] | None, flags.value("|".join(DOWNLOADS), "Download a file and verify it.")
    ] = None,
    prepare: Annotated[
        bool, flags.switch("--prepare", "Check its images and compute its features now.")
    ] = False,
    device: flags.Device = "auto",
    as_json: flags.Json = False,
) -> None:
    """Show which datasets are ready, and how to get the others."""
    path = fields.pop("data", None)
    hub = backbones.on_hub(fields.get("backbone"))
    if name is None and prepare:
        raise InputError("Name the dataset to prepare, as in `irm-lab data pacs --prepare`.")
    if name is None and path is not None:
        name = _dataset_at(Path(path).expanduser(), fields)
    if name is None and fields.keys() - {"backbone"}:
        raise InputError("Say which data to read, as in `irm-lab data --data heart.csv`.")
    names = [datasets.get(name).name] if name else list(datasets.DATASETS)
    for key in [checks.choice("download", key, DOWNLOADS) for key in download or []]:
        if key == "weights" and hub:
            output.note(f"Getting {hub.label}.")
            fetch_backbone(hub)
            output.note(f"They are in {hub.folder}.")
            continue
        output.note(f"Getting {DOWNLOADS[key].label}.")
        with output.stage_bar() as observer:
            DOWNLOADS[key].fetch(observer)
        output.note(f"Verified {DOWNLOADS[key].path}.")
    if prepare:
        config = RunConfig.of_dataset(names[0], path, **fields).resolve()
        with output.stage_bar() as observer:
            datasets.get(config.dataset).load(config, devices.choose(device), observer)

    states = {
        own: readiness(own, path, **(fields if name else _backbone(own, fields))) for own in names
    }
    if as_json:
        output.print_json([{"name": n, "ready": s.ready, **vars(s)} for n, s in states.items()])
    elif name or not download:
        blocks = [_lines(*entry) for entry in states.items()]
        for block in blocks if name else [*blocks, _downloads()]:
            print("\n".join(map(printable, block)), end="\n\n")


def _dataset_at(path: Path, fields: dict[str, Any]) -> str:
    """A table that lists image files describes a folder. Any other table is the data itself."""
    from irm_core.datasets.tabular.arrays import INDEX_FILE
    from irm_core.tables import read_table, roles

    with suppress(OSError):
        if (path / INDEX_FILE).is_file():
            return "table"
        if path.stem.lower() != "metadata" and path.is_file():
            with suppress(InputError):
                how: dict[str, Any] = {name: fields.get(name) for name in ("sheet", "encoding")}
                if read_table(path, roles.FILE, unnamed=("file", "label"), **how).find(*roles.FILE):
                    return "folder"
            return "table"
    return "folder"


def _backbone(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    is_frozen = NETWORKS[datasets.get(name).networks[0]].frozen
    return fields if is_frozen and fields.get("backbone") not in backbones.OF_TEXT else {}


def _lines(name: str, state: Readiness) -> list[str]:
    dataset = datasets.get(name)
    details = [state.summary, *state.notes, state.problem, state.tuning if state.found else ""]
    width = max((len(column) for column, _ in state.columns), default=0)
    details += [f"  {column:{min(width, 30)}}  {treatment}" for column, treatment in state.columns]
    if not state.found and isinstance(dataset, Photographs):
        details += [f"Get it: {dataset.source}"]
        details += [
            f"Download it ({entry.size / 1e6:,.0f} MB): irm-lab data --download {key}"
            for key, entry in DOWNLOADS.items()
            if entry.dataset == name
        ]
        details += [f"Layout, in {dataset.usual_location()} or at --data PATH:"]
        details += [f"  {line}" for line in dataset.layout.splitlines()]
    return [f"{name}: {state.state}", *(f"  {line}" for line in details if line)]


def _downloads() -> list[str]:
    lines = [f"The data folder is {data_folder()}; IRM_LAB_DATA moves it. Downloads:"]
    for key, entry in DOWNLOADS.items():
        state = "present" if entry.path.exists() else f"irm-lab data --download {key}"
        lines.append(f"  {entry.label}: {state}")
    for hub in backbones.NAMED.values():
        command = f"irm-lab data --download weights --backbone {hub.name}"
        lines.append(f"  {hub.label}: {'present' if hub.is_present else command}")
    return lines
