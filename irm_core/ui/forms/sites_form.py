"""Will it hold at a new site? The table, its sites, and the one button."""

from pathlib import Path
from typing import Any

import streamlit as st

from irm_core import datasets, methods
from irm_core.common import InputError, plurals
from irm_core.config import parsing
from irm_core.datasets.domains.dataset import DomainDataset
from irm_core.datasets.domains.holding_out import NO_DOMAIN
from irm_core.datasets.folder import Folder
from irm_core.datasets.table import TableDataset
from irm_core.experiments.sites import possible_methods, possible_yardsticks, usual_methods
from irm_core.experiments.sites_task import SitesTask
from irm_core.results.standings import YARDSTICKS
from irm_core.runs import estimate
from irm_core.tables import read_table
from irm_core.ui import access, controls, display, live, shell, state
from irm_core.ui.forms import data_choice, data_table, form
from irm_core.ui.views import sites, sweeps


def draw(settings: display.Place, view: display.Place, top: display.Place) -> None:
    with settings:
        name = data_choice.dataset(among=_with_sites())
        values = {"dataset": name} | data_choice.folder(name)
        values |= data_choice.reading(values, by_site=True)
    with view, display.problems():
        if name == TableDataset.name and "data" not in values:
            _invite()
            return
        is_file = name == TableDataset.name and Path(values["data"]).is_file()
        if is_file and not values.keys() >= {"label", "environment"}:
            read_table(values["data"], sheet=values.get("sheet"), encoding=values.get("encoding"))
            st.info("Choose the column with the label, and the one with each row's site.")
            return
        usual = usual_methods(values)
        with settings:
            task = _task(values, usual)
            findings = task.findings()
            _offer(task, is_done=bool(findings and not findings.failures))
        live.panel([task.id])
        if findings:
            sites.view(task, findings, top)
        else:
            data_choice.what_was_read(values | {"held_out": NO_DOMAIN})


def _with_sites() -> list[str]:
    of_images = (DomainDataset, Folder)
    others = (name for name, own in datasets.DATASETS.items() if isinstance(own, of_images))
    return [TableDataset.name, *others]


def _invite() -> None:
    st.markdown(
        "Choose a table with rows from several sites, such as hospitals. Each site is held out in "
        "turn, to find which model holds at a new one, and which column is to blame."
    )
    example = data_table.EXAMPLE_CHOICES
    shell.link("compare", "Try four made-up hospitals", icon="science", source="sites", **example)


def _task(values: dict[str, Any], usual: list[str]) -> SitesTask:
    with controls.panel("More settings"):
        values = values | data_choice.network(values)
        titles = {name: methods.title_of(name) for name in possible_methods(values)}
        explanation = (
            "The first is kept, unless another is clearly better. Those that cannot train here are "
            "not offered: with two sites, only one is left to train on."
        )
        usual = [name for name in usual if name in titles]
        names = controls.choices("Methods", "methods", titles, usual, help=explanation)
        sticks = {name: YARDSTICKS[name].title for name in possible_yardsticks(values)}
        by = controls.choice("Recommend by", "yardstick", sticks)
        seeds = parsing.seeds(form.seeds("0-4"))
    if not names:
        raise InputError("Choose at least one method.")
    return SitesTask(names, values, by, seeds)


def _offer(task: SitesTask, is_done: bool) -> None:
    is_open = task.id not in sweeps.own_queued() and not is_done
    disabled = not is_open or access.is_read_only()
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(
            "Hold out each site", type="primary", icon=":material/play_arrow:", disabled=disabled
        )
        if is_open:
            missing = task.missing()
            time = state.time_for([sum(map(estimate.modelled_seconds, missing))])
            cost = f"{plurals.count(len(missing), 'run')} to train, about {time}."
            cost = cost if missing else "Its runs are stored."
            st.caption(access.READ_ONLY if disabled else cost)
    if pressed:
        sweeps.submit_tasks([task])
        st.rerun()
