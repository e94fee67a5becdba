"""The gallery: what each dataset teaches, what its images look like, and how to get it."""

import streamlit as st

from irm_core import datasets
from irm_core.datasets.table import TableDataset
from irm_core.ui import controls, display, shell, url
from irm_core.ui.forms import data_choice, data_status
from irm_core.ui.forms.data_table import OF_ONE_FILE
from irm_core.ui.views import gallery

shell.set_up("Datasets")
name = data_choice.dataset(controls.segments, label_visibility="collapsed")
dataset = datasets.get(name)

about, place = st.columns([2, 1] if name in ("table", "folder") else [3, 1], gap="medium")
about.markdown(
    f":green-badge[Invariant] {dataset.invariant_feature} &emsp; "
    f":orange-badge[Spurious] {dataset.spurious_feature}"
)
with place:
    values = {"dataset": name} | data_choice.folder(name)
    values |= data_choice.reading(values)
    if isinstance(dataset, TableDataset):
        values |= data_choice.whole_split(values)

with st.spinner("Looking at the files"):
    found = data_status.ready_here(
        name, **{field: value for field, value in values.items() if field != "dataset"}
    )
with about:
    if isinstance(dataset, TableDataset) and "data" not in values:
        st.info(f"{display.message(found.problem)} For example:")
        st.code(dataset.layout, language=None)
    else:
        data_status.status(name, found)

config = data_choice.task(values)
if found.found and not isinstance(dataset, TableDataset):
    with display.problems():
        gallery.show(config)
if found.found:  # Train has the choices that may make it ready, such as another network
    chosen = {field: text for field in ("data", *OF_ONE_FILE) if (text := url.get(field))}
    shell.link("train", "Train on this dataset", icon="play_circle", **chosen | {"dataset": name})
    if found.ready and not dataset.has_betas(config):
        sites = chosen | {"dataset": name, "source": "sites"}
        shell.link("compare", "Will it hold at a new site?", icon="compare_arrows", **sites)

with controls.panel("All datasets", "table") as is_open:
    if is_open:
        with st.spinner("Looking at the other datasets"):
            data_status.overview()
