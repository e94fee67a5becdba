"""A page's choices, kept in its URL and remembered while the visitor is on other pages.

Streamlit's own binding writes displayed labels into the URL. These are the command line's names.
"""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

Parameters = dict[str, str]


@dataclass
class Visit:
    page: str | None = None
    views: dict[str | None, Parameters] = field(default_factory=dict)
    outdated: list[Parameters] = field(default_factory=list)
    """URLs that were replaced, but that the browser may still send until it catches up."""
    just_changed: bool = False
    """Whether `st.query_params` may hold our own change, and not what the browser sent."""
    pinned: Parameters = field(default_factory=dict)
    agreed: dict[str, object] = field(default_factory=dict)
    """The value of each control when it last agreed with the URL."""
    replaced: dict[str, object] = field(default_factory=dict)
    """The controls' values that the page has just overwritten."""
    undrawn: set[str] = field(default_factory=set)
    """The controls that changed in a request which did not draw them."""
    notes: dict[str, Any] = field(default_factory=dict)


def enter(page: str) -> None:
    """Take the choices from the URL. Arriving with none brings back the last ones on this page."""
    visit, sent = current_visit(), st.query_params.to_dict()
    arriving = visit.page != page
    if arriving:
        visit.page, visit.outdated, visit.pinned, visit.agreed = page, [], {}, {}
        visit.notes, visit.replaced = {}, {}
    visit.undrawn.clear()
    if sent not in (parameters(), *visit.outdated) and (sent or not arriving):
        visit.views[page], visit.outdated, visit.agreed = sent, [], {}
    _publish(sent)
    redrawn()


def redrawn() -> None:
    """The last change has been drawn, so the next request holds what the browser sent."""
    current_visit().just_changed = False


def catch_up() -> None:
    """For a timer to call. Once the browser has the current URL, an older one means Back."""
    visit = current_visit()
    # A timer's request can be the first to carry a control's new value, and so change the URL.
    if not visit.just_changed and st.query_params.to_dict() == parameters():
        visit.outdated.clear()
        visit.replaced.clear()
    visit.just_changed = False


def parameters() -> Parameters:
    visit = current_visit()
    return visit.views.setdefault(visit.page, {})


def notes() -> dict[str, Any]:
    """For a page to remember what is not for the URL. They go when the visitor leaves it."""
    return current_visit().notes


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
        parameters().update(current_visit().pinned | parameters())
    _publish(before)


def replace(others: Parameters) -> None:
    """Like following a link to this page."""
    before = dict(parameters())
    current_visit().views[current_visit().page] = dict(others)
    _publish(before)


def forget(page: str) -> None:
    """That page opens with its defaults next time."""
    current_visit().views.pop(page, None)


def pin(name: str, default: str) -> None:
    """For a default that follows the store: a link that says anything must say this too.

    It joins the next change, so that one Back undoes both.
    """
    current_visit().pinned[name] = default
    put(name, get(name))


def _publish(before: Parameters) -> None:
    visit = current_visit()
    if before != parameters():
        visit.outdated = [old for old in (*visit.outdated, before) if old != parameters()]
        visit.just_changed = True
        st.query_params.from_dict(parameters())


def current_visit() -> Visit:
    return st.session_state.setdefault("visit", Visit())
