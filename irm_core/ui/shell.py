"""The frame around every page: navigation, the heading, and links between pages."""

from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from irm_core.common.paths import ASSETS, dashboard_folder
from irm_core.ui import access, dialogs, display, live, preloading, url


@dataclass(frozen=True)
class Page:
    name: str
    """Its file in pages/ and its URL. A fresh server finds a deep link only if they are equal."""
    title: str
    icon: str
    menu: str = ""
    listed: bool = True


PAGES = [
    Page("home", "Start", "home"),
    Page("playground", "Playground", "scatter_plot"),
    Page("lessons", "Lessons", "school"),
    Page("train", "Train", "play_circle"),
    Page("run", "Run", "replay", listed=False),
    Page("invariance", "Invariance", "show_chart", "Explore"),
    Page("batch_size", "Batch size", "stacks", "Explore"),
    Page("compare", "Compare", "compare_arrows", "Explore"),
    Page("runs", "Runs", "list", "Explore"),
    Page("paper", "The paper", "article", "Explore"),
    Page("datasets", "Datasets", "photo_library", "Your data"),
    Page("audit", "Audit", "fact_check", "Your data"),
]

_WIDEST_PAGE = 1350
_in_frame = ContextVar("in_frame", default=False)


def run() -> None:
    """Draw the navigation and the page that the URL names."""
    menus: dict[str, list[st.Page]] = {}
    for page in PAGES:
        menus.setdefault(page.menu, []).append(
            st.Page(
                file_of(page.name),
                title=page.title,
                icon=f":material/{page.icon}:",
                url_path=page.name,
                default=page is PAGES[0],
                visibility="visible" if page.listed else "hidden",
            )
        )
    # First, or the browser fetches the page's own icon from an outside host.
    st.set_page_config(page_icon=ASSETS / "icon.svg", layout="wide")
    current = st.navigation(menus, position="top")
    st.set_page_config(f"{current.title} · IRM Lab")
    st.logo(ASSETS / "logo.svg", size="large")
    st.html(ASSETS / "dashboard.css")
    url.enter(current.url_path)
    # The watcher and the cookie draw nothing, so they get no gap.
    frame = st.container(gap=None, horizontal_alignment="center")
    with frame.container(gap=None):
        live.watch()
        access.remember_visitor()
    is_start = current.title == PAGES[0].title
    token = _in_frame.set(True)
    try:
        with (
            frame.container(width=_WIDEST_PAGE),
            preloading.pandas_whole_or_absent(is_needed=not is_start),
            display.problems(),
        ):
            current.run()
        dialogs.draw()
    finally:
        _in_frame.reset(token)


def set_up(title: str = "", introduction: str = "") -> None:
    """The first call of every page."""
    if not _in_frame.get():
        # When a server's first request is a deep link, Streamlit runs the page without app.py.
        run()
        st.stop()
    if title:
        st.title(title, anchor=False)
    if introduction:
        st.markdown(introduction)


def link(page: str, label: str, /, *, icon: str = "arrow_forward", **parameters: str) -> None:
    """A link to a view of a page. The label is Markdown."""
    st.page_link(file_of(page), label=label, icon=f":material/{icon}:", query_params=parameters)


def file_of(page: str) -> Path:
    return dashboard_folder() / "pages" / f"{page}.py"
