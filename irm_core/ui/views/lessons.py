"""Short lessons. tests/ui/test_lessons.py checks their fixed text against their runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import streamlit as st
from plotly.graph_objects import Figure

from irm_core import methods
from irm_core.common import checks
from irm_core.config import RunConfig, parsing
from irm_core.experiments import shipped
from irm_core.experiments.grid import HOLDS
from irm_core.figures import style
from irm_core.figures.curves import beta_curves, series_of
from irm_core.figures.schematics import schematic
from irm_core.figures.setting import setting_figure
from irm_core.results import overviews, slices, verdicts
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup
from irm_core.results.naming import number_text
from irm_core.scores.betas import USUAL_TEST_BETA
from irm_core.ui import answer, controls, display, shell
from irm_core.ui.views import batch_size, examples, picker, results, shortcuts

CHART_HEIGHT = 340


@dataclass(frozen=True)
class Lesson:
    tab: str
    title: str
    draw: Callable[[], None]


def shortcut() -> None:
    top, text, view = _places()
    with text:
        st.markdown(
            "ERM lowers the average training loss with whatever helps most. With a quarter of the "
            "labels flipped, shape is right 75% of the time and colour 85%, so ERM learns colour. "
            "Grayscale is the same training with the colour taken away."
        )
        examples.shift()
        with (exercise := _try_it()):
            flipped = controls.toggle("Flip a quarter of the labels", "flipped", True)
    with view:
        groups = results.prepared("grayscale" if flipped else "clean-labels")
        _curves(groups, top)
        if groups and not flipped:
            st.markdown(
                "With true labels, shape is always right and beats colour. The ceiling moves to "
                "100%, and ERM leans on colour only slightly."
            )
    results.details(groups)
    if groups:
        with exercise:
            results.replay_link("See what ERM answers", groups[0])


def one_test() -> None:
    top, text, view = _places()
    with text:
        st.markdown(
            "Many papers test only at β = 0.9, where colour is mostly wrong. But a model that "
            "*opposes* colour wins there, and it depends on colour all the same.\n\n"
            "One number cannot tell a flat line from a tilted one. So look at the whole range: "
            "the average, the gap and the worst case."
        )
        exercise = _try_it()
        beta = exercise.slider(
            "Move the one test β, and crown each model in turn",
            0.05,
            0.95,
            step=controls.BETA_STEP,
            **controls.bind("beta", USUAL_TEST_BETA, _read_beta, lambda value: f"{value:g}"),
        )
    with view:
        groups = _only(results.prepared("headline", "small-batch"), "erm", "irmv1")
        if not groups:
            return
        figure = _figure(groups)
        figure.add_vrect(
            beta - 0.012, beta + 0.012, fillcolor=style.GUIDE, opacity=0.3, line_width=0
        )
        display.chart(figure, key="lesson")
        answer.cards(_titled(groups))
    with top:
        answer.headline(overviews.at_one_beta(_titled(groups), beta))
    results.details(groups)
    with exercise:
        opposing = min(groups[-1].runs, key=lambda run: run.signed_gap)
        results.replay_link("Replay the run that opposes colour most", groups[-1], opposing)
        keys = picker.keys_of(run for group in groups for run in group.runs)
        shell.link("invariance", "Judge all three over a range", icon="show_chart", runs=keys)


def batches() -> None:
    top, text, view = _places(text_share=4)
    with text:
        st.markdown(
            "Batch size changes two things at once: how noisy each step is, and **how many steps "
            "an epoch has**.\n\n"
            "Hold the epochs fixed, and the full batch gets so few steps that IRMv1 never leaves "
            "the shortcut. Give every size the same steps, and the full batch drops most of it, "
            "at a far higher cost.\n\n"
            "Tiny batches do worse either way, because the settings were tuned at batch 1,024. "
            "Adapt the settings to each size, and batch size hardly matters."
        )
        with _try_it():
            hold = batch_size.hold(HOLDS)
            shell.link("batch_size", "Sweep other methods", icon="stacks", hold=hold)
    with view:
        if groups := _only(results.prepared(f"batch-size-{hold}"), "irmv1"):
            batch_size.charts(groups, shipped.BATCH_SIZES)
    if groups:
        with top:
            answer.headline(overviews.of_batch_sizes(groups, hold))
    results.details(groups, with_length=True)


# For each method: its idea, and its formulas.
_DESIGNS = {
    "irmv1": (
        "One head. No environment should gain from scaling its output.",
        [r"\min_\theta\ \operatorname*{mean}_e \big[R_e + \lambda\,(\nabla_{w}R_e|_{w=1})^2\big]"],
    ),
    "irm-game": (
        "No penalty. The environments take turns, each lowering its own risk.",
        [r"\min_{w_e}\ R_e\big(\operatorname*{mean}_k w_k\big)\quad\text{in turn}"],
    ),
    "bloc-irm": (
        "Each environment fits a head (lower level). Their mean must suit all (upper level).",
        [
            r"w_e = \arg\min_w R_e(w,\theta),\quad w^* = \operatorname*{mean}_e w_e",
            r"\min_\theta\ \operatorname*{mean}_e "
            r"\big[R_e(w^*) + \lambda\|\nabla_w R_e(w^*)\|^2\big]",
        ],
    ),
}


def bloc_irm() -> None:
    top, text, view = _places()
    with text:
        st.markdown(
            "All three want features φ, with weights θ, on which one head $w$ (the last layer) is "
            "best everywhere. $R_e$ is the risk (mean loss) in environment $e$; λ is the penalty "
            "weight."
        )
        with answer.folded("What the lower level does", "function"):
            _lower_level()
        with _try_it():
            _lower_steps()
    with view:
        groups = results.prepared("three-designs")
        _curves(groups, top)
    columns = st.columns(len(_DESIGNS), border=True)
    for column, (name, (idea, formulas)) in zip(columns, _DESIGNS.items(), strict=True):
        with column, st.container(gap="xsmall"):
            st.markdown(f"**{methods.title_of(name)}.** {idea}")
            st.markdown(schematic(name), unsafe_allow_html=True)
            with st.popover("Its formula", type="tertiary", icon=":material/function:"):
                for formula in formulas:
                    st.latex(formula)
    results.details(groups)


def _lower_steps() -> None:
    st.markdown(
        "The defaults were tuned for one lower step. Five of that size move the head five times "
        "as far, and some colour comes back. Five that are a fifth as long keep most of it out."
    )
    five = {"method": "bloc-irm", "set.lower_steps": "5"}
    rate = float(RunConfig(method="bloc-irm").resolve().settings["lower_rate"])
    short = five | {"set.lower_rate": f"{rate / 5:.2g}"}
    shell.link("train", "Train with five short steps", icon="play_circle", **short)
    shell.link("train", "Train with five long steps", icon="play_circle", **five)


def _lower_level() -> None:
    st.markdown(
        "In practice the lower level is a few gradient steps of size $\\alpha$ from the last "
        "consensus $w$. **With one step, the default, the consensus is just one gradient step "
        "on the mean risk:**"
    )
    st.latex(r"w^* = w - \alpha\,\nabla_w \operatorname*{mean}_e R_e(w,\theta)")
    st.markdown(
        "The separate heads matter only from the second step on. Even so it differs from "
        "IRMv1: the head follows the risk alone, and the features are trained through its step."
    )


@dataclass(frozen=True)
class _Fault:
    title: str
    why: str
    repair: str
    parameters: dict[str, str]


_FAULTS = {
    "equal-betas": _Fault(
        "Equal training β",
        "IRM spots a shortcut only by its changing between environments. With the same β in both, "
        "colour looks as stable as shape, and the model keeps it.",
        "Repair it: how far apart must they be?",
        {"train_betas": "0.13, 0.17"},
    ),
    "strong-penalty": _Fault(
        "Too strong a penalty",
        "A model that knows nothing is equally bad everywhere, and pays no penalty. With a large "
        "weight from the first step, that is what it becomes: flat, and at chance.",
        "Repair it: does a warm-up help?",
        {"penalty_weight": "100000", "warmup": "0.5"},
    ),
    "weak-penalty": _Fault(
        "Too weak",
        "Colour lowers the risk by more than a small penalty costs, so the model still follows it, "
        "although less than ERM does.",
        "Repair it: is ten times the weight enough?",
        {"penalty_weight": "1000"},
    ),
}


def break_it() -> None:
    top, text, view = _places()
    with text:
        st.markdown("IRM needs environments that differ, and a penalty of the right strength.")
        titles = {name: fault.title for name, fault in _FAULTS.items()}
        name = controls.segments("Break it with", "fault", titles)
        fault = _FAULTS[name]
        st.markdown(fault.why)
        with (exercise := _try_it()):
            shell.link(
                "train", fault.repair, icon="play_circle", method="irmv1", **fault.parameters
            )
    with view:
        groups = _only(results.prepared("headline", name), "irmv1")
        _curves(groups, top)
    results.details(groups, terms=[TERMS["penalty"], TERMS["warmup"]])
    if groups:
        with exercise:
            results.replay_link("Replay a broken run", groups[-1])


_ON_MARKS = {"bloc-irm": "BLOC-IRM", "irmv1": "IRMv1", "erm": "ERM", "reweight": "Reweight"}
_MARK_STABLE = (
    "which is right 85% of the time **in both training environments**.",
    "Colour differs between the environments, so IRM drops it. The mark does not, so IRM takes it "
    "for the real cause. A curve over colour alone looks nearly flat.",
)
_MARK_VARIED = (
    "which is now right 90% of the time **in one training environment and 80% in the other**.",
    "Both shortcuts now differ between the environments. That is no cure here: with only two "
    "environments, IRM keeps part of each.",
)
_REMARKS_ON_MARKS = {
    "erm": "ERM uses both shortcuts, about equally.",
    "reweight": "Reweight is told each training image's colour and mark, and so removes most of "
    "both. That needs someone to have noticed the mark.",
}


def second_shortcut() -> None:
    top, text, view = _places(text_share=4)
    with text:
        story = st.container()
        with (exercise := _try_it()):
            method = controls.segments("Compare the methods", "method", _ON_MARKS)
            varied = shipped.EXPERIMENTS["mark-varied"]
            betas = number_text(varied.base["second_betas"])
            is_varied = method in varied.methods and controls.toggle(
                f"Let the mark's β differ too ({betas})", "varied"
            )
    with story:
        opening, lesson = _MARK_VARIED if is_varied else _MARK_STABLE
        st.markdown(f"These digits have a second shortcut: a mark in one top corner, {opening}")
        examples.marks()
        st.markdown(lesson)
    with view:
        names = ["mark-varied"] if is_varied else ["marked", "marked-others"]
        if not (groups := _only(results.prepared(*names), method)):
            return
        shortcuts.of_group(groups[0], _ON_MARKS[method], key="lesson", with_figures=True)
        if groups[0].judgement and (ceiling := verdicts.above_ceiling(groups[0].judgement)):
            st.markdown(ceiling)
        if method in _REMARKS_ON_MARKS:
            st.markdown(_REMARKS_ON_MARKS[method])
    with top:
        answer.of_group(groups[0])
    results.details(groups, terms=[shortcuts.NOTE])
    with exercise:
        results.replay_link("Replay one run", groups[0])
        task = {"dataset": "marked-mnist", "method": method}
        task |= {"second_betas": betas} if is_varied else {}
        shell.link("train", "Set both sets of β yourself", icon="play_circle", **task)


def environments() -> None:
    experiment = shipped.EXPERIMENTS["beta-distance"]
    top, text, view = _places(text_share=4)
    with text:
        st.markdown(
            "IRM finds a shortcut only by its changing between the training environments. So how "
            "different must they be?\n\n"
            "Here the two training β values move apart while their mean stays at 0.15. With equal "
            "values, every method keeps the colour. Close values give a weak signal, which the "
            "luck of the sample can drown."
        )
        with (exercise := _try_it()):
            sets = {f"{slices.distance(betas):g}": betas for betas in shipped.BETA_SETS}
            titles = {name: name for name in sets}
            betas = sets[controls.segments("Pick a distance", "distance", titles)]
    with view:
        if not (groups := results.prepared("beta-distance")):
            return
        axis = slices.Axis.of("train_betas", (group.config for group in groups))
        display.chart(setting_figure(groups, axis, "gap"), key="lesson")
        st.markdown(f"At training β = {number_text(betas)}:")
        chosen = [group for group in groups if group.config.train_betas == betas]
        answer.cards({group.runs[0].method_title: group for group in chosen})
    with top:
        answer.headline(overviews.least_distance(groups))
    defaults = "At each distance, a method has the defaults that Train gives it there."
    results.details(groups, terms=[defaults])
    with exercise:
        shell.link(
            "train", "Train at this distance", icon="play_circle", train_betas=number_text(betas)
        )
        sweep = {"source": "sweep", "vary": "train_betas", "methods": ",".join(experiment.methods)}
        shell.link("compare", "Sweep your own distances", icon="stacks", **sweep)


LESSONS = {
    "shortcut": Lesson("The shortcut", "How ERM takes the shortcut", shortcut),
    "one-test": Lesson("One test", "Why testing only at β = 0.9 misleads", one_test),
    "batch-size": Lesson("Batch size", "What batch size really changes", batches),
    "bloc-irm": Lesson("BLOC-IRM", "How BLOC-IRM differs from IRM and IRM-Game", bloc_irm),
    "break-it": Lesson("Break it", "How to break IRM", break_it),
    "environments": Lesson("Environments", "Environments must differ", environments),
    "second-shortcut": Lesson(
        "Two shortcuts", "The shortcut that you did not vary", second_shortcut
    ),
}


def _places(text_share: int = 5) -> Sequence[display.Place]:
    """For the headline, the lesson's text and its chart."""
    return [st.container(), *st.columns([text_share, 12 - text_share], gap="large")]


def _try_it() -> display.Place:
    box = st.container(border=True, gap="xsmall")
    box.markdown(":material/touch_app: **Try it**")
    return box


def _titled(groups: Sequence[SeedGroup]) -> dict[str, SeedGroup]:
    """A lesson's runs are the defaults and departures from them, so only departures are named."""
    return {group.title: group for group in groups}


def _figure(groups: Sequence[SeedGroup]) -> Figure:
    series = [replace(series_of([group])[0], label=group.title) for group in groups]
    return beta_curves(series, height=CHART_HEIGHT)


def _only(groups: Sequence[SeedGroup], *method_names: str) -> list[SeedGroup]:
    return [group for group in groups if group.config.method in method_names]


def _curves(groups: Sequence[SeedGroup], top: display.Place) -> None:
    if groups:
        display.chart(_figure(groups), key="lesson")
        answer.cards(_titled(groups))
    with top:
        answer.of_groups(_titled(groups))


def _read_beta(text: str) -> float:
    return controls.snapped(checks.number("β", parsing.value(text), 0.05, 0.95))
