"""The controls that choose a dataset, its folder, its held-out domain and its network."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from irm_core import datasets, methods
from irm_core.common import IrmLabError
from irm_core.common.paths import data_folder
from irm_core.config import RunConfig, parsing, presets
from irm_core.datasets.domains.dataset import NO_DOMAIN
from irm_core.datasets.images.listing import is_hidden
from irm_core.datasets.images.photographs import Photographs
from irm_core.models.kinds import NETWORKS
from irm_core.results.glossary import FIELD_HELP
from irm_core.ui import controls, display

Values = dict[str, Any]

_OF_ONE_DATASET = ("data", "held_out", "network", "environment_size")


def dataset(control: Callable[..., str] = controls.choice, **options: Any) -> str:
    """Changing it forgets the choices that made sense only for the last one."""
    titles = {name: entry.title for name, entry in datasets.DATASETS.items()}
    return control(
        "Dataset", "dataset", titles, RunConfig.dataset, forgets=_OF_ONE_DATASET, **options
    )


def offered_folders() -> list[str]:
    """A visitor may choose only among these. A link that leads out of the data folder is not."""
    with contextlib.suppress(OSError):
        root = data_folder().resolve()
        return sorted(
            path.name
            for path in root.iterdir()
            if path.is_dir()
            and path.name.isprintable()
            and not is_hidden(path.name)
            and path.resolve().is_relative_to(root)
        )
    return []


def folder(name: str) -> Values:
    entry = datasets.get(name)
    if not isinstance(entry, Photographs):
        return {}
    chosen = controls.optional_choice(
        "Folder",
        "data",
        {found: found for found in offered_folders()},
        placeholder=entry.usual_location().name,
        help=f"One of the folders in {display.plain(data_folder())}.",
    )
    return {"data": str(data_folder() / chosen)} if chosen else {}


def held_out(values: Values) -> Values:
    domains: list[str] = []
    with contextlib.suppress(IrmLabError):  # the view beside the form says why
        domains = datasets.get(values["dataset"]).domains(task(values))
    if not domains:
        return {}
    titles = {NO_DOMAIN: "none: train on all"} | {domain: domain for domain in domains}
    help_text = FIELD_HELP["held_out"]
    return {
        "held_out": controls.choice("Held out", "held_out", titles, domains[-1], help=help_text)
    }


def network(values: Values) -> Values:
    names = datasets.get(values["dataset"]).networks
    summaries = "\n".join(f"- **{NETWORKS[n].title}:** {NETWORKS[n].summary}" for n in names)
    titles = {name: NETWORKS[name].title for name in names}
    return {"network": controls.choice("Network", "network", titles, help=summaries)}


def environment_size(values: Values) -> Values:
    if not datasets.get(values["dataset"]).has_groups(task(values)):
        return {}
    text = controls.text(
        "Images in each environment",
        "environment_size",
        placeholder="automatic",
        help=FIELD_HELP["environment_size"],
    )
    return {"environment_size": parsing.value(text)} if text else {}


def caveats(values: Values, method_names: Sequence[str]) -> None:
    """What the estimate of time leaves out, and which presets are untuned."""
    if NETWORKS[values["network"]].frozen:
        st.caption("The first run on new images also computes their features, which takes minutes.")
    deciding = {name: values[name] for name in ("held_out", "network", "preset") if name in values}
    with contextlib.suppress(IrmLabError):
        tuned = presets.tuned_methods(task(values).with_values(**deciding))
        if untuned := [methods.title_of(name) for name in method_names if name not in tuned]:
            st.caption(f"This preset is untuned for {display.plain(', '.join(untuned))}.")


def task(values: Values) -> RunConfig:
    return RunConfig.of_dataset(values["dataset"], values.get("data"))
