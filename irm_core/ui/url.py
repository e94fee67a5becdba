"""A page's choices, kept in its URL and remembered while the visitor is on other pages.

Streamlit's own binding writes displayed labels into the URL. These are the command line's names.
"""

from dataclasses import dataclass, field

import streamlit as st

Parameters = dict[str, str]


@dataclass
class _Visit:
    page: str | None = None
    views: dict[str | None, Parameters] = field(default_factory=dict)
    outdated: list[Parameters] = field(default_factory=list)
    """URLs that were replaced, but that the browser may still send until it catches up."""
    pinned: Parameters = field(default_factory=dict)


def enter(page: str) -> None:
    """Take the choices from the URL. Arriving with none brings back the last ones on this page."""
    visit, sent = _visit(), st.query_params.to_dict()
    arriving = visit.page != page
    if arriving:
        visit.page, visit.outdated, visit.pinned = page, [], {}
    if sent not in (parameters(), *visit.outdated) and (sent or not arriving):
        visit.views[page], visit.outdated = sent, []
    _publish(sent)


def catch_up() -> None:
    """For a timer to call. Once the browser has the current URL, an older one means Back."""
    if st.query_params.to_dict() == parameters():
        _visit().outdated.clear()


def parameters() -> Parameters:
    visit = _visit()
    return visit.views.setdefault(visit.page, {})


def get(name: str) -> str | None:
    return parameters().get(name)


def put(name: str, text: str | None) -> None:
    """Set a parameter, or remove it with None. Its control follows when it is next drawn."""
    before = dict(parameters())
    if text is None:
        parameters().pop(name, None)
    else:
        parameters()[name] = text
    if parameters():
        parameters().update(_visit().pinned | parameters())
    _publish(before)


def pin(name: str, default: str) -> None:
    """For a default that follows the store: a link that says anything must say this too.

    It joins the next change, so that one Back undoes both.
    """
    _visit().pinned[name] = default
    put(name, get(name))


def _publish(before: Parameters) -> None:
    visit = _visit()
    if before != parameters():
        visit.outdated = [old for old in (*visit.outdated, before) if old != parameters()]
        st.query_params.from_dict(parameters())


def _visit() -> _Visit:
    return st.session_state.setdefault("visit", _Visit())
