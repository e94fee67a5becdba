"""Dialogs that stay open, with what was typed in them, whatever happens behind."""

from collections.abc import Callable
from typing import NoReturn

import streamlit as st

from irm_core.ui import url


def show(title: str, body: Callable[[], None]) -> None:
    """Open a dialog. It lasts until `close`, or until the visitor dismisses it or leaves."""
    url.notes()["dialog"] = (title, body)


def is_open() -> bool:
    """The page behind must then wait: redrawing it takes the focus from whoever is typing."""
    return "dialog" in url.notes()


def close() -> NoReturn:
    _forget()
    st.rerun()


def draw() -> None:
    """The frame calls this after every page."""
    if opened := url.notes().get("dialog"):
        title, body = opened
        st.dialog(title, on_dismiss=_forget)(_call)(body)


def _call(body: Callable[[], None]) -> None:
    body()


def _forget() -> None:
    url.notes().pop("dialog", None)
