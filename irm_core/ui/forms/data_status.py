"""What the Datasets page says about getting data."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from irm_core import datasets
from irm_core.config.readiness import Readiness, readiness
from irm_core.datasets.downloads import DOWNLOADS, fetch_backbone
from irm_core.datasets.images.photographs import Photographs
from irm_core.models import backbones
from irm_core.models.kinds import DEFAULT_BACKBONE
from irm_core.progress import Observer
from irm_core.ui import access, controls, display
from irm_core.ui.forms import data_table
from irm_core.ui.messages import in_page_words


def ready_here(name: str, **fields: Any) -> Readiness:
    """With the backbone that the pages would choose."""
    found, backbone = readiness(name, **fields), backbones.at_hand()
    if found.ready or not found.found or backbone == DEFAULT_BACKBONE:
        return found
    if not isinstance(datasets.get(name), Photographs):
        return found
    found = readiness(name, **fields, backbone=backbone)
    note = f"ResNet-18's weights are not here, so runs use {backbones.offered()[backbone]}."
    return replace(found, notes=(*found.notes, note))


def status(name: str, found: Readiness) -> None:
    dataset = datasets.get(name)
    if found.found:
        st.caption(display.plain(f"{found.summary} {found.tuning}"))
    for note in found.notes:
        st.caption(f":material/info: {display.message(note)}")
    if found.problem:
        st.warning(f"**Not ready.** {display.message(found.problem)}")
    data_table.treatments(found.columns)
    if not isinstance(dataset, Photographs):
        if any(how.startswith("text") for _, how in found.columns):
            _offer_backbones(backbones.OF_TEXT.values())
        return
    if not found.found:
        st.markdown(f"**Where to get it.** {in_page_words(dataset.source)}")
        st.markdown(f"**Layout,** in {display.plain(dataset.usual_location())}:")
        st.code(dataset.layout, language=None)
    for download in DOWNLOADS.values():
        wanted = download.dataset is None or (download.dataset == name and not found.found)
        if wanted and not download.path.exists():
            offer(download.label, download.fetch)
    if found.found:
        _offer_backbones(hub for hub in backbones.NAMED.values() if not hub.text_features)


def _offer_backbones(hubs: Iterable[backbones.HubBackbone]) -> None:
    if absent := [hub for hub in hubs if not hub.is_present]:
        with controls.panel("Stronger backbones", "download") as is_open:
            for hub in absent if is_open else []:
                offer(hub.label, partial(fetch_backbone, hub))


def offer(what: str, fetch: Callable[[Observer], None]) -> None:
    refusal = access.why_not_manage()
    label = f"Download {what}"
    pressed = st.button(label, icon=":material/download:", disabled=bool(refusal), help=refusal)
    if pressed and not refusal:
        with display.problems():
            with display.progress_bar() as observer:
                fetch(observer)
            st.rerun()


def overview() -> None:
    rows = [
        {
            "Dataset": dataset.title,
            "Invariant feature": dataset.invariant_feature,
            "Spurious feature": dataset.spurious_feature,
            "Here": ":green-badge[ready]" if ready_here(name).ready else ":gray-badge[not ready]",
        }
        for name in access.dataset_names()
        for dataset in [datasets.get(name)]
    ]
    display.table(rows, "All datasets")
