"""What the Datasets page says about getting data, and its leave-one-domain-out action."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from irm_core import datasets
from irm_core.common import InputError
from irm_core.config import parsing
from irm_core.config.readiness import Readiness, readiness
from irm_core.datasets.downloads import DOWNLOADS, fetch_backbone
from irm_core.datasets.images.photographs import Photographs
from irm_core.experiments.grid import every_domain, plan_held_out
from irm_core.exports import run_tables
from irm_core.models import backbones
from irm_core.models.kinds import DEFAULT_BACKBONE
from irm_core.progress import Observer, Progress
from irm_core.ui import access, controls, display, live, result_table, state
from irm_core.ui.forms import data_choice, data_table, form
from irm_core.ui.messages import in_page_words
from irm_core.ui.views import results, sweeps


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
            _offer(download.label, download.fetch)
    if found.found:
        _offer_backbones(hub for hub in backbones.NAMED.values() if not hub.text_features)


def _offer_backbones(hubs: Iterable[backbones.HubBackbone]) -> None:
    if absent := [hub for hub in hubs if not hub.is_present]:
        with controls.panel("Stronger backbones", "download") as is_open:
            for hub in absent if is_open else []:
                _offer(hub.label, partial(fetch_backbone, hub))


def _offer(what: str, fetch: Callable[[Observer], None]) -> None:
    refusal = access.why_not_manage()
    label = f"Download {what}"
    pressed = st.button(label, icon=":material/download:", disabled=bool(refusal), help=refusal)
    if pressed and not refusal:
        bar = st.empty()

        def show(progress: Progress) -> None:
            bar.progress(progress.share, progress.stage)

        with display.problems():
            try:
                fetch(show)
            finally:
                bar.empty()
            st.rerun()


def overview() -> None:
    rows = [
        {
            "Dataset": dataset.title,
            "Invariant feature": dataset.invariant_feature,
            "Spurious feature": dataset.spurious_feature,
            "Here": ":green-badge[ready]" if ready_here(name).ready else ":gray-badge[not ready]",
        }
        for name, dataset in datasets.DATASETS.items()
    ]
    display.table(rows, "All datasets")


def leave_one_out(values: dict[str, Any]) -> None:
    st.subheader("Leave one domain out", anchor=False)
    st.markdown("Train once without each domain, and test on all of its examples.")
    left, middle, right = st.columns([2, 2, 1])
    with left:
        methods = form.several_methods(["erm"])
    with middle:
        values = values | data_choice.network(values)
    with right:
        seeds = parsing.seeds(form.seeds())
    domains = every_domain(values)
    if not 1 <= len(methods) * len(seeds) * len(domains) <= form.MAX_RUNS:
        raise InputError(f"Choose at least one method, and at most {form.MAX_RUNS} runs in all.")
    sweep = plan_held_out(values, domains, {"method": methods, "seed": seeds})
    name = f"{datasets.get(values['dataset']).title}, leaving one domain out"
    sweeps.offer(sweep, name, "Hold out each domain")
    live.panel(sweep.configs)
    table = run_tables.held_out(state.library().found(sweep.configs), domains)
    if table.rows:
        result_table.draw(table)
        st.caption(
            display.plain(" ".join(results.caveats(state.library().groups_of(sweep.configs))))
        )
    data_choice.caveats(values, methods)
