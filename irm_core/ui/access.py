"""Who is looking at the page, and what they may do."""

import os
import re
import uuid
from collections.abc import Mapping
from urllib.parse import urlsplit

import streamlit as st

from irm_core.execution.jobs import HOST
from irm_core.ui import display
from irm_core.ui.launch import READ_ONLY_VARIABLE

READ_ONLY = "This server is read-only."
HOST_ONLY = "Only the host can do this, from the server's own machine."

_COOKIE = "irm_lab_visitor"
_COOKIE_SECONDS = 7 * 24 * 3600
_OWN_NAMES = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_read_only() -> bool:
    return os.environ.get(READ_ONLY_VARIABLE, "").lower() not in ("", "0", "false")


def is_local(address: str | None, headers: Mapping[str, str]) -> bool:
    """Whether the browser is on the server's machine. Through a proxy every browser seems to be."""
    lower = {name.lower(): value for name, value in headers.items()}
    try:
        asked_for = urlsplit(f"//{lower.get('host', 'localhost')}").hostname
    except ValueError:
        return False
    is_direct = asked_for in _OWN_NAMES and lower.keys().isdisjoint(_PROXY_HEADERS)
    return is_direct and address in (None, *_OWN_NAMES, "::ffff:127.0.0.1")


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
