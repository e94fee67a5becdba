"""The controls that choose a dataset, its folder, its held-out domain and its network."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from irm_core import datasets, methods
from irm_core.common import IrmLabError
from irm_core.common.paths import data_folder
from irm_core.common.text import kept_apart, shortened
from irm_core.config import RunConfig, parsing, presets
from irm_core.datasets.domains.holding_out import NO_DOMAIN
from irm_core.datasets.folder import Folder
from irm_core.datasets.images.listing import FileList
from irm_core.datasets.images.photographs import Photographs
from irm_core.datasets.shifts.layouts import lists_in
from irm_core.datasets.table import IMAGE_NETWORKS, TableDataset
from irm_core.models import backbones
from irm_core.models.kinds import DEFAULT_BACKBONE, NETWORKS
from irm_core.results.glossary import FIELD_HELP, FIELD_TITLES
from irm_core.ui import access, controls, display, url
from irm_core.ui.forms import data_table

Values = dict[str, Any]

_OF_ONE_DATASET = (
    "data",
    "second_betas",
    "network",
    "backbone",
    "augment",
    "environment_size",
    *data_table.OF_ONE_FILE,
)


def dataset(
    control: Callable[..., str] = controls.choice, among: Sequence[str] = (), **options: Any
) -> str:
    """Changing it forgets the choices that made sense only for the last one."""
    allowed = access.dataset_names()
    titles = {name: datasets.get(name).title for name in among or allowed if name in allowed}
    usual = among[0] if among else RunConfig.dataset
    return control("Dataset", "dataset", titles, usual, forgets=_OF_ONE_DATASET, **options)


def folder(name: str) -> Values:
    entry = datasets.get(name)
    if isinstance(entry, TableDataset):
        return data_table.file()
    if not isinstance(entry, Photographs):
        return {}
    chosen = controls.optional_choice(
        "Folder",
        "data",
        {found: found for found in data_table.in_data_folder(Path.is_dir)},
        forgets=data_table.OF_ONE_FILE,
        placeholder=entry.usual_location().name,
        help=f"One of the folders in {display.plain(data_folder())}.",
    )
    return {"data": str(data_folder() / chosen)} if chosen else {}


def reading(values: Values, *, by_site: bool = False) -> Values:
    """How to read the user's own data: a table's columns, or the levels of a tree."""
    entry, config = datasets.get(values["dataset"]), task(values)
    if isinstance(entry, TableDataset):
        return data_table.columns(Path(config.data), by_site=by_site) if config.data else {}
    if not isinstance(entry, Folder):
        return {}
    try:
        listing = entry.listing(config)
    except IrmLabError:  # the view beside the form says why
        return {}
    if len(listing.tables) > 1:
        return _one_of_several(listing)
    if listing.tables:
        return data_table.columns(listing.root / listing.tables[0], of_images=True)
    levels = controls.text(
        "Levels", "levels", placeholder="domain/class", help=FIELD_HELP["levels"]
    )
    if levels:
        return {"levels": levels}
    return data_table.encoding() if lists_in(listing) else {}


def _one_of_several(listing: FileList) -> Values:
    titles = {name: name for name in listing.tables}
    others = [name for name in data_table.OF_ONE_FILE if name != "metadata"]
    chosen = controls.optional_choice(
        "Metadata table", "metadata", titles, forgets=others, placeholder="choose"
    )
    if not chosen:
        return {}
    path = listing.root / chosen
    return {"data": str(path)} | data_table.columns(path, of_images=True)


def what_was_read(values: Values) -> None:
    """Of a table, before it is trained on."""
    if not isinstance(entry := datasets.get(values["dataset"]), TableDataset):
        return
    with contextlib.suppress(IrmLabError):
        contents = entry.contents(task(values).with_values(held_out=values.get("held_out")))
        st.caption(display.plain(contents.summary))
        for note in contents.notes:
            st.caption(f":material/info: {display.message(note)}")
        with controls.panel("How each column is read", "table") as is_open:
            if is_open:
                data_table.treatments(contents.columns)


def held_out(values: Values) -> Values:
    entry = datasets.get(values["dataset"])
    domains: list[str] = []
    usual = None
    with contextlib.suppress(IrmLabError):  # the view beside the form says why
        if domains := entry.domains(task(values)):
            usual = entry.defaults(task(values))["held_out"]
    if not domains:
        return {}
    titles = {NO_DOMAIN: "none: train on all"} | kept_apart(domains, partial(shortened, words=8))
    default, explanation = usual or domains[-1], FIELD_HELP["held_out"]
    return {"held_out": controls.choice("Held out", "held_out", titles, default, help=explanation)}


def network(values: Values) -> Values:
    entry = datasets.get(values["dataset"])
    names = entry.all_networks()
    if isinstance(entry, TableDataset) and not entry.has_images(task(values)):
        names = [name for name in names if name not in IMAGE_NETWORKS]
    summaries = "\n".join(
        f"- **{display.plain(NETWORKS[n].title)}:** {display.plain(NETWORKS[n].summary)}"
        for n in names
    )
    titles = {name: NETWORKS[name].title for name in names}
    chosen: Values = {"network": controls.choice("Network", "network", titles, help=summaries)}
    if NETWORKS[chosen["network"]].frozen:
        explanation = "Whose features the network gets. DINOv2 is usually the most accurate."
        offered, usual = backbones.offered(), backbones.at_hand()
        backbone = controls.choice("Backbone", "backbone", offered, usual, help=explanation)
        chosen |= {} if backbone == DEFAULT_BACKBONE else {"backbone": backbone}
    elif isinstance(entry, TableDataset):
        chosen |= _text_backbone(entry, values)
    elif "augment" in entry.options and controls.toggle(
        "Augment", "augment", help=FIELD_HELP["augment"]
    ):
        chosen["augment"] = True
    return chosen


def _text_backbone(entry: TableDataset, values: Values) -> Values:
    if not entry.has_text(task(values).with_values(held_out=values.get("held_out"))):
        return {}
    titles = {name: hub.title for name, hub in backbones.OF_TEXT.items()}
    explanation = "A language model knows what words mean. Get its weights on the Datasets page."
    chosen = controls.optional_choice(
        "Read free text with", "backbone", titles, placeholder="word counts", help=explanation
    )
    return {"backbone": chosen} if chosen else {}


def whole_split(values: Values) -> Values:
    """It is usual only for a table."""
    entry = datasets.get(values["dataset"])
    if "whole_split" not in entry.options or not entry.has_groups(task(values)):
        return {}
    is_table = isinstance(entry, TableDataset)
    usual = is_table and not url.get("train_betas")
    whole = controls.toggle(
        FIELD_TITLES["whole_split"], "whole_split", usual, help=FIELD_HELP["whole_split"]
    )
    return {"whole_split": whole} if whole or is_table else {}


def environment_size(values: Values) -> Values:
    entry, chosen = datasets.get(values["dataset"]), whole_split(values)
    if chosen.get("whole_split") or not entry.has_groups(task(values)):
        return chosen
    text = controls.text(
        f"{'Rows' if isinstance(entry, TableDataset) else 'Images'} in each environment",
        "environment_size",
        placeholder="automatic",
        help=FIELD_HELP["environment_size"],
    )
    return chosen | ({"environment_size": parsing.value(text)} if text else {})


def caveats(values: Values, method_names: Sequence[str]) -> None:
    """What the estimate of time leaves out, and which presets are untuned."""
    if NETWORKS[values["network"]].frozen:
        st.caption("The first run on new images also computes their features, which takes minutes.")
    names = ("held_out", "network", "backbone", "preset")
    deciding = {name: values[name] for name in names if name in values}
    with contextlib.suppress(IrmLabError):
        tuned = presets.tuned_methods(task(values).with_values(**deciding))
        if untuned := [methods.title_of(name) for name in method_names if name not in tuned]:
            st.caption(f"This preset is untuned for {display.plain(', '.join(untuned))}.")


def task(values: Values) -> RunConfig:
    return RunConfig.of_task(values)
