"""Widgets whose values live in the URL, under the given name. Defaults are left out of it.

A value in the URL that a widget cannot show gets a warning, and the widget shows its default.
Labels and help are Markdown. Other keyword arguments go to Streamlit.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from irm_core import checks, parsing
from irm_core.errors import InputError
from irm_core.evaluation import DEFAULT_GRID, Grid
from irm_core.glossary import TERMS
from irm_core.ui import display, state, url

T = TypeVar("T")

BETA_STEP = 0.05


def bind(name: str, default: T, read: Callable[[str], T], write: Callable[[T], str]) -> Any:
    """The keyword arguments that tie any widget to a URL parameter. `read` may raise InputError."""
    key, text, value = f"url:{name}", url.get(name), default
    if text is not None:
        try:
            value = read(text)
        except InputError as error:
            if st.session_state.get(key) == text:  # chosen here, before the options changed
                url.put(name, None)
            else:
                st.warning(f"Ignored a part of the link. {display.plain(error)}")
    # Assigning an unchanged value would undo whatever the visitor is typing or dragging.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value

    def keep() -> None:
        state.make_way_for_redraw()
        chosen = st.session_state[key]
        url.put(name, None if chosen == default or chosen is None else write(chosen))

    return {"key": key, "on_change": keep}


def choice(
    label: str, name: str, titles: Mapping[str, str], default: str | None = None, **options: Any
) -> str:
    """One of the keys of `titles`, from a menu. The default is the first."""
    return st.selectbox(label, list(titles), **_one_of(name, titles, default), **options)


def segments(
    label: str, name: str, titles: Mapping[str, str], default: str | None = None, **options: Any
) -> str:
    """Like `choice`, with the few options side by side. Their titles are Markdown."""
    bound = _one_of(name, titles, default)
    return str(st.segmented_control(label, list(titles), required=True, **bound, **options))


def optional_choice(label: str, name: str, titles: Mapping[str, str], **options: Any) -> str | None:
    bound = bind(name, None, lambda text: checks.choice(name, text, titles), str)
    return st.selectbox(
        label, list(titles), index=None, format_func=titles.__getitem__, **bound, **options
    )


def choices(
    label: str, name: str, titles: Mapping[str, str], default: Sequence[str] = (), **options: Any
) -> list[str]:
    """Any number of the keys of `titles`, which must have no commas."""

    def read(text: str) -> list[str]:
        items = dict.fromkeys(parsing.items(text) if text else ())
        return [checks.choice(f"value of {name}", item, titles) for item in items]

    bound = bind(name, list(default), read, ",".join)
    return st.multiselect(label, list(titles), format_func=titles.__getitem__, **bound, **options)


def text(label: str, name: str, default: str = "", **options: Any) -> str:
    return str(st.text_input(label, **bind(name, default, str, str), **options)).strip()


def toggle(label: str, name: str, default: bool = False, **options: Any) -> bool:
    def read(text: str) -> bool:
        return checks.switch(name, parsing.value(text))

    return st.toggle(label, **bind(name, default, read, lambda on: str(on).lower()), **options)


def test_grid(*, has_betas: bool = True) -> Grid:
    """The test β range. It is a view of the runs, so moving it never trains."""
    whole = (DEFAULT_GRID[0], DEFAULT_GRID[-1])
    low, high = st.slider(
        "Test β range",
        0.0,
        1.0,
        step=BETA_STEP,
        help=f"{TERMS['beta']} {TERMS['straight']}" if has_betas else TERMS["domains"],
        disabled=not has_betas,
        **bind("test_betas", whole, _read_range, lambda ends: f"{ends[0]:g}:{ends[1]:g}"),
    )
    return parsing.grid_between(low, high, BETA_STEP)


def snapped(beta: float) -> float:
    """The nearest β that a slider can show."""
    return round(round(beta / BETA_STEP) * BETA_STEP, 2)


def _read_range(text: str) -> tuple[float, float]:
    parts = text.split(":")
    if len(parts) != 2:
        raise InputError(f"Write the test β range as LOW:HIGH; got {checks.shown(text)}.")
    ends = (checks.number("Each test β", parsing.value(part), 0, 1) for part in parts)
    low, high = sorted(map(snapped, ends))
    return low, high


def _one_of(name: str, titles: Mapping[str, str], default: str | None) -> Any:
    first = default or next(iter(titles))
    bound = bind(name, first, lambda text: checks.choice(name, text, titles), str)
    return bound | {"format_func": titles.__getitem__}
