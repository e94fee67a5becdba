"""Who is looking at the page, and what they may do."""

import os
import re
import uuid
from collections.abc import Mapping
from urllib.parse import urlsplit

import streamlit as st

from irm_core import datasets
from irm_core.datasets import caching
from irm_core.datasets.folder import Folder
from irm_core.datasets.table import EXAMPLE
from irm_core.execution.jobs import HOST
from irm_core.ui import display
from irm_core.ui.launch import READ_ONLY_VARIABLE, SHARE_VARIABLE

READ_ONLY = "This server is read-only."
HOST_ONLY = "Only the host can do this, from the server's own machine."

_COOKIE = "irm_lab_visitor"
_COOKIE_SECONDS = 7 * 24 * 3600
_OWN_NAMES = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_OWN_ADDRESSES = (*_OWN_NAMES, "::ffff:127.0.0.1")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false")


def is_read_only() -> bool:
    return _is_set(READ_ONLY_VARIABLE)


caching.is_read_only = is_read_only


def sees_own_data() -> bool:
    """The host's tables and pictures may be patients', and so may what a run says of them."""
    return who() == HOST or _is_set(SHARE_VARIABLE)


def is_public(dataset: str, data: str | None = None) -> bool:
    is_built_in = datasets.DATASETS.is_ours(dataset) and dataset != Folder.name
    return is_built_in and data in (None, str(EXAMPLE))


def dataset_names() -> list[str]:
    """Those that this browser may use."""
    return [name for name in datasets.DATASETS if is_public(name) or sees_own_data()]


def is_local(address: str | None, headers: Mapping[str, str]) -> bool:
    """Whether the browser is on the server's machine. A proxy may hide all but its Origin."""
    lower = {name.lower(): value for name, value in headers.items()}
    try:
        urls = f"//{lower.get('host', 'localhost')}", lower.get("origin", "//localhost")
        asked_for = {urlsplit(url).hostname for url in urls}
    except ValueError:
        return False
    is_direct = asked_for <= {*_OWN_NAMES} and lower.keys().isdisjoint(_PROXY_HEADERS)
    # Streamlit gives no address for this machine.
    return is_direct and (not isinstance(address, str) or address in _OWN_ADDRESSES)


def who() -> str:
    """The name under which the queue files this browser's requests."""
    if "who" not in st.session_state:
        known = st.context.cookies.get(_COOKIE)
        if is_local(st.context.ip_address, st.context.headers):
            st.session_state["who"] = HOST
        elif isinstance(known, str) and re.fullmatch("[0-9a-f]{32}", known):
            st.session_state["who"] = known
        else:
            st.session_state["who"] = uuid.uuid4().hex
    return str(st.session_state["who"])


def remember_visitor() -> None:
    """With a cookie, a visitor's requests are still theirs after a reload."""
    if who() != HOST:
        cookie = f"{_COOKIE}={who()}; path=/; max-age={_COOKIE_SECONDS}; SameSite=Strict"
        display.script(f"document.cookie = '{cookie}'")


def why_not_manage() -> str | None:
    """Why this browser may not rename, delete or download; None if it may."""
    if is_read_only():
        return READ_ONLY
    return None if who() == HOST else HOST_ONLY
