"""The controls that describe runs. Each returns what the visitor set, as RunConfig's fields.

Nothing is checked here, so that every control is drawn even while one holds a mistake. `plan`
checks them all. A control left empty shows, in grey, the value that the preset gives it.
"""

import contextlib
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import pvariance
from typing import Any

import streamlit as st

from irm_core import datasets, methods
from irm_core.common import InputError, IrmLabError
from irm_core.common.settings import declared_by
from irm_core.config import BETA_FIELDS, DATA_FIELDS, FIELDS, RunConfig, parsing, presets
from irm_core.config.fields import SWITCH, Scope, declared
from irm_core.config.run_config import DATASET_OPTIONS, PENALTY_FIELDS
from irm_core.experiments.grid import Sweep, plan_sweep
from irm_core.methods import recipes
from irm_core.methods.needs import in_words
from irm_core.models.kinds import NETWORKS
from irm_core.results.glossary import FIELD_HELP, FIELD_TITLES, TERMS
from irm_core.results.naming import flat_values, number_text
from irm_core.ui import controls, display, url
from irm_core.ui.forms import data_choice
from irm_core.ui.forms.data_choice import Values

MAX_RUNS = 500
BATCH_SIZES = ("16", "32", "64", "128", "256", "512", "1024", "2048", "4096", "8192", "full")

_LENGTH = {"epochs", "steps"}
_MOST_USED = ("penalty_weight", "warmup", "epochs", "steps", "lr", "l2", "hidden", "label_noise")
_MORE = dict.fromkeys([*_MOST_USED, *declared(RunConfig, Scope.TRAINING, Scope.PENALTY)])
_OPTION_TITLES = {"true": "on", "false": "off", "oracle": "oracle (looks at test data)"}
_DECIDE_THE_PRESET = (
    *DATA_FIELDS,
    *DATASET_OPTIONS,
    "backbone",
    "batch_size",
    "dataset",
    "held_out",
    "network",
    "preset",
    "recipe",
    "train_betas",
)


def dataset() -> Values:
    name = data_choice.dataset(help=FIELD_HELP["dataset"])
    values = {"dataset": name} | data_choice.folder(name)
    values |= data_choice.reading(values)
    values |= data_choice.held_out(values)
    data_choice.what_was_read(values)
    return values


def method() -> str:
    """Changing it forgets the penalty's settings, whose scale is each method's own."""
    titles = method_titles()
    name = controls.choice("Method", "method", titles, RunConfig.method, forgets=PENALTY_FIELDS)
    chosen = methods.get(name)
    st.caption(display.plain(f"{chosen.summary} Needs: {in_words(chosen.needs)}."))
    return name


def several_methods(default: Sequence[str]) -> list[str]:
    return controls.choices("Methods", "methods", method_titles(), default)


def method_titles() -> dict[str, str]:
    return {
        name: entry.title + ("" if entry.in_paper else " (not from the paper)")
        for name, entry in methods.available().items()
    }


def batch_size(values: Values, method_names: Sequence[str]) -> Values:
    chosen = controls.optional_choice(
        FIELD_TITLES["batch_size"],
        "batch_size",
        batch_size_titles([url.get("batch_size") or "full"]),
        placeholder=_placeholder("batch_size", _usual(values, method_names)),
        help=FIELD_HELP["batch_size"],
    )
    return {"batch_size": parsing.value(chosen)} if chosen else {}


def batch_size_titles(linked: Iterable[str]) -> dict[str, str]:
    """The usual sizes, and whichever others a link names."""
    named = {*BATCH_SIZES, *(text for text in linked if text and len(text) < 20)}
    ordered = sorted(named, key=lambda text: (not text.isdecimal(), len(text), text))
    return {text: number_text(parsing.value(text)) for text in ordered}


def train_betas(values: Values, leave_out: Collection[str] = ()) -> Values:
    """A box for the training β values, and one for a second shortcut's if the dataset has one."""
    applies, chosen = has_betas(values), Values()
    second = ["second_betas"] * ("second_betas" in datasets.get(values["dataset"]).options)
    for name in (name for name in ("train_betas", *second) if name not in leave_out):
        usual = _usual(values | chosen, ["erm"])
        text = controls.text(
            FIELD_TITLES[name],
            name,
            placeholder=_placeholder(name, usual) if applies else "not used",
            help=FIELD_HELP[name] if applies else TERMS["domains"],
            disabled=not applies,
        )
        if text and applies:
            chosen[name] = text
            with contextlib.suppress(InputError):
                chosen[name] = parsing.betas(text)
    return chosen


def seeds(default: str = "0") -> str:
    help_text = f"{FIELD_HELP['seed']} Give one, a list such as 0, 1, 2, or a range such as 0-4."
    return controls.text("Seeds", "seeds", default, help=help_text, placeholder=default) or default


def more_settings(
    values: Values, method_names: Sequence[str], *, leave_out: Collection[str] = ()
) -> Values:
    """Everything else, folded away. `values` are the choices made so far."""
    with controls.panel("More settings"):
        chosen = _preset_and_recipe(leave_out)
        chosen |= data_choice.network(values) | data_choice.environment_size(values)
        usual = _usual(values | chosen, method_names)
        names = [name for name in _MORE if name not in leave_out]
        for name, cell in zip(names, controls.cells(len(names)), strict=True):
            with cell:
                reason = _why_unused(name, values | chosen, method_names)
                field, placeholder = FIELDS[name], _placeholder(name, usual)
                options = field.type.choices
                value = _setting(field.title, name, options, field.help, placeholder, reason)
            chosen |= {} if value is None else {name: value}
        chosen["settings"] = _own_settings(method_names, chosen.get("recipe", "plain"), usual)
    _list_folded(chosen)
    _explain_defaults(values | chosen, usual)
    data_choice.caveats(values | chosen, method_names)
    return chosen


def plan(
    values: Values,
    method_names: Sequence[str],
    seeds_text: str,
    axes: Mapping[str, Sequence[Any]] | None = None,
    hold: str | None = None,
) -> Sweep:
    """The runs that the form describes. Raises InputError, so call it in `display.problems`."""
    every_axis = {"method": method_names, **(axes or {}), "seed": parsing.seeds(seeds_text)}
    for name, entries in every_axis.items():
        if not entries:
            raise InputError(f"Choose at least one {name.replace('_', ' ')}.")
    if (count := math.prod(map(len, every_axis.values()))) > MAX_RUNS:
        raise InputError(
            f"A page shows at most {MAX_RUNS} runs; these choices make {count:,}. "
            "Use irm-lab sweep for larger grids."
        )
    return plan_sweep(values, every_axis, hold, defaults_follow=BETA_FIELDS)


def has_betas(values: Values) -> bool:
    """True also while the dataset cannot say, for instance because it is not on this machine."""
    with contextlib.suppress(IrmLabError):
        return datasets.get(values["dataset"]).has_betas(data_choice.task(values))
    return True


def _preset_and_recipe(leave_out: Collection[str]) -> Values:
    menus = {
        "preset": {name: name for name in presets.NAMES},
        "recipe": {name: recipe.title for name, recipe in recipes.RECIPES.items()},
    }
    names = [name for name in menus if name not in leave_out]
    chosen = {}
    for name, cell in zip(names, controls.cells(len(names)), strict=True):
        with cell:
            title, help_text = FIELD_TITLES[name], FIELD_HELP[name]
            chosen[name] = controls.choice(title, name, menus[name], help=help_text)
    return chosen


def _own_settings(method_names: Sequence[str], recipe: str, usual: Sequence[Values]) -> Values:
    own = declared_by(*map(methods.get, method_names), recipes.get(recipe))
    chosen = {}
    for (name, setting), cell in zip(own.items(), controls.cells(len(own)), strict=True):
        options = SWITCH.choices if isinstance(setting.default, bool) else setting.choices
        title = display.plain(name.replace("_", " ").capitalize())
        with cell:
            help_text, placeholder = display.plain(setting.help), _placeholder(name, usual)
            value = _setting(title, f"set.{name}", options, help_text, placeholder)
        if value is not None:
            chosen[name] = url.get(f"set.{name}") if setting.choices else value
    return chosen


def _setting(
    title: str, name: str, options: Collection[str], help_text: str, usual: str, reason: str = ""
) -> Any:
    """A menu or a box. With a reason it is disabled, and whatever it holds is ignored."""
    look: Values = {
        "help": f"{reason} {help_text}".strip(),
        "placeholder": "not used" if reason else usual,
        "disabled": bool(reason),
    }
    if options:
        titles = {option: _OPTION_TITLES.get(option, option) for option in options}
        text = controls.optional_choice(title, name, titles, **look)
    else:
        text = controls.text(title, name, **look)
    return parsing.value(_without_grouping(text)) if text and not reason else None


def _without_grouping(text: str) -> str:
    """Pages show 10,000, so they accept it."""
    return text.replace(",", "") if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text) else text


def _why_unused(name: str, values: Values, method_names: Sequence[str]) -> str:
    chosen = [methods.get(method_name) for method_name in method_names]
    subject = display.plain(chosen[0].title) if len(chosen) == 1 else "This choice of methods"
    if name in PENALTY_FIELDS and not any(entry.penalised for entry in chosen):
        return f"{subject} has no penalty."
    if name == "estimator" and not any(entry.squares_batch_mean for entry in chosen):
        return f"{subject} squares no batch mean."
    if name == "hidden" and not NETWORKS[values["network"]].has_hidden:
        return "This network has its own widths."
    if name == "label_noise" and not has_betas(values):
        return "Natural domains keep their own labels."
    return ""


def _usual(values: Values, method_names: Sequence[str]) -> list[Values]:
    """What the preset gives each method, as far as the choices so far are valid."""
    deciding = {name: values[name] for name in _DECIDE_THE_PRESET if name in values}
    found = []
    for name in method_names:
        with contextlib.suppress(IrmLabError):
            found.append(flat_values(RunConfig(**deciding, method=name).resolve()))
    return found


def _placeholder(name: str, usual: Sequence[Values]) -> str:
    texts = {number_text(values[name]) for values in usual if name in values}
    return "per method" if len(texts) > 1 else next(iter(texts), "not set")


def _list_folded(chosen: Values) -> None:
    """What is folded away must not act unseen, least of all when a link has set it."""
    names = [*chosen, *(f"set.{name}" for name in chosen["settings"])]
    linked = {name: text for name in names if name != "settings" and (text := url.get(name))}

    def clear() -> None:
        for name in linked:
            url.put(name, None)

    if linked:
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            listed = ", ".join(f"{name} = {text}" for name, text in linked.items())
            st.caption(f"Changed: {display.plain(listed)}")
            st.button("Reset", type="tertiary", icon=":material/undo:", on_click=clear)


def _explain_defaults(values: Values, usual: Sequence[Values]) -> None:
    """Say which defaults the chosen training β values have moved."""
    if "train_betas" not in values or len(usual) != 1:
        return
    tuned = _usual(values | {"train_betas": None}, [usual[0]["method"]])
    own = {*values, *(_LENGTH if _LENGTH & values.keys() else ())}
    moved = [
        f"{FIELD_TITLES[name]} {now} (from {before})"
        for name in _MORE
        if name not in own
        and (now := _placeholder(name, usual)) != (before := _placeholder(name, tuned))
    ]
    if moved:
        are_closer = pvariance(usual[0]["train_betas"]) < pvariance(tuned[0]["train_betas"])
        cause = (
            "Training β values that are closer together give a weaker penalty"
            if are_closer
            else "Training β values that are further apart give a stronger penalty"
        )
        st.caption(f"{cause}, so the defaults follow. Now: {'; '.join(moved)}.")
