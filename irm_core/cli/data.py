"""irm-lab data."""

from typing import Annotated

import typer

from irm_core import datasets
from irm_core.cli import options, output
from irm_core.common import InputError, checks, devices
from irm_core.common.paths import data_folder
from irm_core.config import RunConfig
from irm_core.config.readiness import Readiness, readiness
from irm_core.datasets.downloads import DOWNLOADS
from irm_core.datasets.images.photographs import Photographs


def data(
    name: Annotated[
        str | None, typer.Argument(metavar="[DATASET]", help="Show only this dataset.")
    ] = None,
    path: Annotated[
        str | None,
        typer.Option("--data", metavar="PATH", help="Where it is, if not in the data folder."),
    ] = None,
    download: Annotated[
        list[str] | None,
        typer.Option(metavar="|".join(DOWNLOADS), help="Download a file and verify it."),
    ] = None,
    prepare: Annotated[
        bool, typer.Option("--prepare", help="Check its images and compute its features now.")
    ] = False,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Show which datasets are ready, and how to get the others."""
    if name is None and prepare:
        raise InputError("Name the dataset to prepare, as in `irm-lab data pacs --prepare`.")
    if name is None and path is not None:
        name = "folder"
    names = [datasets.get(name).name] if name else list(datasets.DATASETS)
    for key in [checks.choice("download", key, DOWNLOADS) for key in download or []]:
        output.note(f"Getting {DOWNLOADS[key].label}.")
        with output.stage_bar() as observer:
            DOWNLOADS[key].fetch(observer)
        output.note(f"Verified {DOWNLOADS[key].path}.")
    if prepare:
        config = RunConfig.of_dataset(names[0], path).resolve()
        with output.stage_bar() as observer:
            datasets.get(config.dataset).load(config, devices.choose(device), observer)

    states = {name: readiness(name, path) for name in names}
    if as_json:
        output.print_json([{"name": n, "ready": s.ready, **vars(s)} for n, s in states.items()])
    elif name or not download:
        blocks = [_lines(*entry) for entry in states.items()]
        for block in blocks if name else [*blocks, _downloads()]:
            print("\n".join(map(output.printable, block)), end="\n\n")


def _lines(name: str, state: Readiness) -> list[str]:
    dataset = datasets.get(name)
    details = [state.summary, *state.notes, state.problem, state.tuning if state.found else ""]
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
    return lines
