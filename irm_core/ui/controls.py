"""Widgets whose values live in the URL, under the given name. Defaults are left out of it.

A value in the URL that a widget cannot show gets a warning, and the widget shows its default.
Labels and help are Markdown. Other keyword arguments go to Streamlit.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

import streamlit as st

from irm_core.common import InputError, checks
from irm_core.config import parsing
from irm_core.results.glossary import TERMS
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.ui import display, url

T = TypeVar("T")

BETA_STEP = 0.05
EVERY_BETA = parsing.grid_between(0, 1, BETA_STEP)

_NOTHING = object()
_folded = ContextVar("folded", default=False)


@contextmanager
def panel(label: str, icon: str = "tune", opened_by: Collection[str] = ()) -> Iterator[bool]:
    """A folded part of a page. It gives whether it is open: draw nothing in it if not.

    While it is closed, this module's controls only return their values. It starts open if the
    link has one of the parameters in `opened_by`.
    """
    key = f"panel:{label}"
    st.session_state.setdefault(key, any(map(url.get, opened_by)))
    with (box := st.expander(label, key=key, icon=f":material/{icon}:", on_change="rerun")):
        token = _folded.set(not box.open)
        try:
            yield bool(box.open)
        finally:
            _folded.reset(token)


def cells(count: int) -> list[Any]:
    """Places for this many controls, two to a row."""
    if _folded.get():
        return [nullcontext()] * count
    return [cell for _ in range(0, count, 2) for cell in st.columns(2)][:count]


def bind(
    name: str,
    default: T,
    read: Callable[[str], T],
    write: Callable[[T], str],
    forgets: Collection[str] = (),
) -> dict[str, Any]:
    """The keyword arguments that tie any widget to a URL parameter. `read` may raise InputError.

    A change also removes the parameters in `forgets`.
    """
    key, visit = f"url:{name}", url.current_visit()

    def keep() -> None:
        chosen = st.session_state[key]
        # A timer's request that was already on its way still holds the overwritten value.
        if visit.replaced.pop(name, _NOTHING) == chosen and name in visit.agreed:
            st.session_state[key] = visit.agreed[name]
            return
        visit.undrawn.add(name)
        url.put(name, None if chosen == default or chosen is None else write(chosen))
        for other in forgets:
            url.put(other, None)
        visit.agreed[name] = chosen

    # The next request can cut a callback short, and Streamlit does not call it again.
    agreed = visit.agreed
    if name in agreed and st.session_state.get(key, agreed[name]) != agreed[name]:
        keep()

    text, value = url.get(name), default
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
        if name in agreed and key in st.session_state:
            visit.replaced[name] = st.session_state[key]
        st.session_state[key] = value
    agreed[name] = value
    visit.undrawn.discard(name)

    # An assignment is sent once, and is lost if that drawing is cut short. The browser then starts
    # from the widget's own value, and reports it as the visitor's choice.
    return {"key": key, "on_change": keep, "value": value}


def choice(
    label: str,
    name: str,
    titles: Mapping[str, str],
    default: str | None = None,
    *,
    forgets: Collection[str] = (),
    **options: Any,
) -> str:
    """One of the keys of `titles`, from a menu. The default is the first."""
    bound = _one_of(name, titles, default or next(iter(titles)), forgets)
    if _folded.get():
        return bound["value"]
    index = list(titles).index(bound.pop("value"))
    return st.selectbox(label, list(titles), index, **bound, **options)


def segments(
    label: str,
    name: str,
    titles: Mapping[str, str],
    default: str | None = None,
    *,
    forgets: Collection[str] = (),
    **options: Any,
) -> str:
    """Like `choice`, with the few options side by side. Their titles are Markdown."""
    bound = _one_of(name, titles, default or next(iter(titles)), forgets)
    if _folded.get():
        return bound["value"]
    bound["default"] = bound.pop("value")
    return str(st.segmented_control(label, list(titles), required=True, **bound, **options))


def optional_choice(
    label: str,
    name: str,
    titles: Mapping[str, str],
    *,
    forgets: Collection[str] = (),
    **options: Any,
) -> str | None:
    bound = _one_of(name, titles, None, forgets)
    if _folded.get():
        return bound["value"]
    # A menu with a value of its own cannot be cleared, so this one is sent its value every time.
    st.session_state[bound["key"]] = bound.pop("value")
    return st.selectbox(label, list(titles), index=None, **bound, **options)


def choices(
    label: str, name: str, titles: Mapping[str, str], default: Sequence[str] = (), **options: Any
) -> list[str]:
    """Any number of the keys of `titles`, which must have no commas."""

    def read(text: str) -> list[str]:
        items = dict.fromkeys(parsing.items(text) if text else ())
        return [checks.choice(f"value of {name}", item, titles) for item in items]

    bound = bind(name, list(default), read, ",".join)
    if _folded.get():
        return bound["value"]
    bound["default"] = bound.pop("value")
    return st.multiselect(label, list(titles), format_func=titles.__getitem__, **bound, **options)


def text(label: str, name: str, default: str = "", **options: Any) -> str:
    bound = bind(name, default, str, str)
    typed = bound["value"] if _folded.get() else st.text_input(label, **bound, **options)
    return str(typed).strip()


def toggle(label: str, name: str, default: bool = False, **options: Any) -> bool:
    def read(text: str) -> bool:
        return checks.switch(name, parsing.value(text))

    bound = bind(name, default, read, lambda on: str(on).lower())
    return bound["value"] if _folded.get() else st.toggle(label, **bound, **options)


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


def following(control: Callable[[], T], place: display.Place, view: Callable[[T], None]) -> None:
    """Draw a control in `place` and its view here. Moving the control redraws only the two."""

    @st.fragment
    def both() -> None:
        url.redrawn()
        with place:
            value = control()
        with display.problems():
            view(value)

    both()


def following_grid(
    place: display.Place, view: Callable[[Grid], None], *, has_betas: bool = True
) -> None:
    following(lambda: test_grid(has_betas=has_betas), place, view)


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


def _one_of(
    name: str, titles: Mapping[str, str], default: str | None, forgets: Collection[str] = ()
) -> dict[str, Any]:
    bound = bind(name, default, lambda text: checks.choice(name, text, titles), str, forgets)
    return bound | {"format_func": titles.__getitem__}
