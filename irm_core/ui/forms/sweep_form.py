"""The form for a sweep over one or two settings."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from irm_core import datasets, methods
from irm_core.common import InputError, checks
from irm_core.common.settings import declared_by
from irm_core.config import BETA_FIELDS, FIELDS, parsing
from irm_core.experiments import shipped
from irm_core.experiments.grid import Sweep
from irm_core.methods import recipes
from irm_core.results import slices
from irm_core.results.glossary import FIELD_HELP
from irm_core.results.naming import number_text
from irm_core.ui import controls, display, url
from irm_core.ui.forms import form
from irm_core.ui.forms.data_choice import Values
from irm_core.ui.views import batch_size

MAX_VALUES = 12

_SUGGESTED = {
    "penalty_weight": "100, 1000, 10000, 100000",
    "batch_size": "256, 1024, 4096",
    "hidden": "16, 64, 256",
    "recipe": ", ".join(recipes.RECIPES),
    "lr": "0.0003, 0.001, 0.003",
    "warmup": "0.1, 0.3, 0.5",
    "l2": "0, 0.0001, 0.001",
    "steps": "200, 500, 1000",
    "label_noise": "0, 0.1, 0.25",
    "estimator": ", ".join(FIELDS["estimator"].type.choices),
}


@dataclass(frozen=True)
class SweepChoice:
    names: list[str]
    """The swept settings."""
    has_betas: bool
    plan: Callable[[], Sweep]
    """Raises InputError, so call it in `display.problems`."""


def draw() -> SweepChoice:
    values = form.dataset()
    method_names = form.several_methods(["erm", "irmv1", "bloc-irm"])
    suggested = _SUGGESTED | _beta_sets(values)
    suggested |= {
        name: str(setting.default).lower()
        for name, setting in declared_by(*map(methods.get, method_names)).items()
    }
    titles = {name: slices.title_of(name) for name in suggested}

    first = controls.choice("Vary", "vary", titles)
    texts = {first: _values(first, titles[first], suggested[first])}
    if url.get("against") == first:
        url.put("against", None)
    others = {name: title for name, title in titles.items() if name != first}
    second = controls.optional_choice(
        "Against", "against", others, placeholder="nothing", help="A second gives a heat map."
    )
    if second:
        texts[second] = _values(second, titles[second], suggested[second])
    names = list(texts)

    seeds = form.seeds("0-2")
    hold = batch_size.hold() if "batch_size" in names and "steps" not in names else None
    values |= form.train_betas(values, leave_out=names)
    if "batch_size" not in names:
        values |= form.batch_size(values, method_names)
    values |= form.more_settings(
        values, method_names, leave_out=[*names, *["epochs"] * ("steps" in names)]
    )

    @cache
    def plan() -> Sweep:
        axes = {name: _read(name, titles[name], text) for name, text in texts.items()}
        return form.plan(values, method_names, seeds, axes, hold)

    return SweepChoice(names, form.has_betas(values), plan)


def _beta_sets(values: Values) -> dict[str, str]:
    second = "second_betas" in datasets.get(values["dataset"]).options
    names = BETA_FIELDS[: 1 + second] if form.has_betas(values) else ()
    return dict.fromkeys(names, "; ".join(map(number_text, shipped.BETA_SETS)))


def _values(name: str, title: str, suggested: str) -> str:
    between = "semicolons between the sets" if name in BETA_FIELDS else "commas between the values"
    explanation = f"{FIELD_HELP.get(name, '')} Put {between}."
    label = f"Values of {display.plain(title.lower())}"
    return controls.text(label, f"values.{name}", suggested, help=explanation)


def _read(name: str, title: str, text: str) -> Sequence[Any]:
    found = parsing.beta_sets(text) if name in BETA_FIELDS else _numbers(text)
    if len(found) > MAX_VALUES:
        raise InputError(f"Give at most {MAX_VALUES} values of {title.lower()}; got {len(found)}.")
    return found


def _numbers(text: str) -> Sequence[Any]:
    """Read "0.1, 0.2", "0,1; 0,2", or "100, 10,000" as the page itself writes such numbers."""
    text = parsing.ungrouped(text)
    mixed = re.search(r",\s", text) and re.search(r"\d,\d", text)
    if mixed or (";" in text and re.search(r"(?<![\d.])[1-9]\d{0,2},\d{3}\b", text)):
        raise InputError(
            f"The commas in {checks.shown(text)} could be decimal, group thousands or part the "
            "values. Write decimals with a point, and numbers without commas inside them."
        )
    return list(dict.fromkeys(parsing.betas(text.lower())))
