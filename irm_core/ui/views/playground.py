"""The Playground's two runs: training them unasked, and showing them while they train."""

from collections.abc import Sequence

import streamlit as st

from irm_core import methods
from irm_core.common import InputError, checks
from irm_core.config import RunConfig, parsing, presets
from irm_core.config.command import train_command
from irm_core.config.readiness import plan_of
from irm_core.execution.jobs import JobRequest
from irm_core.figures.planes import Model, scene
from irm_core.results import overviews, verdicts
from irm_core.results.groups import SeedGroup, group_by_seed, labelled
from irm_core.results.library import baseline_config
from irm_core.runs import run_id
from irm_core.scores.checkpoint import MAX_STEPS
from irm_core.ui import access, answer, display, live, shell, state, url
from irm_core.ui.views import planes, results, sweeps

_ASKED = "playground:asked"
_TRAINING = "Watch where each model draws its line. An upright line ignores the shortcut."

_WITH_A_PENALTY = """
- **Replay it.** In the warm-up, both models lean on the shortcut. Watch the line turn upright when
  the penalty starts.
- **Make the two β values equal.** The environments then agree about the shortcut, so the penalty
  has no reason to give it up.
- **Lower the penalty weight to 10.** The shortcut is then worth more than the penalty costs."""
_WITH_ANY_METHOD = """
- **Take the label noise away.** The invariant cue becomes the better guide, and ERM prefers it too.
- **Change the seed.** It draws other points, and shows how much of the result is luck.
"""


def show(config: RunConfig, top: display.Place) -> None:
    erm = baseline_config(config).with_values(seed=config.seed)
    # The chosen method is first in the queue, and last on the page.
    wanted = {run_id(each): each for each in (config, erm)}
    with display.problems():
        _ask_for(wanted)
    groups = group_by_seed(state.library().found(reversed(wanted)))
    with top:
        if len(groups) == len(wanted):
            answer.headline(overviews.of_groups(labelled(groups)), scope="once trained")
        else:
            answer.headline(_TRAINING)
    live.panel(wanted, above=lambda: _stage(config, wanted))
    _offer_again(wanted)
    outcome, ideas = st.columns(2, gap="large")
    with outcome:
        _outcome(config, groups)
    with ideas:
        st.subheader("Things to try", anchor=False)
        st.markdown(_WITH_A_PENALTY * (config.penalty_weight is not None) + _WITH_ANY_METHOD)
    results.details(groups)
    with answer.folded("The same run as a command", "terminal"):
        st.code(train_command(config), language=None, wrap_lines=True)


def _missing(wanted: dict[str, RunConfig]) -> dict[str, RunConfig]:
    return {key: config for key, config in wanted.items() if not state.library().get(key)}


def _ask_for(wanted: dict[str, RunConfig]) -> None:
    """Once for each position of the controls, so that a cancelled or failed run stays so."""
    earlier: dict[str, bool] = st.session_state.get(_ASKED, {})
    if earlier.keys() == wanted.keys() or access.is_read_only():
        return
    queue, who = state.queue(), access.who()
    # What this page asked for has been overtaken, unless someone else is waiting for it too.
    for job in queue.active():
        if earlier.get(job.id) and job.id not in wanted and job.wanted_by == {JobRequest(who)}:
            queue.cancel(job.id, who)
    asked_elsewhere = sweeps.own_queued() - {key for key, asked in earlier.items() if asked}
    sweeps.submit(missing := _missing(wanted))
    st.session_state[_ASKED] = {key: key in missing.keys() - asked_elsewhere for key in wanted}


def _offer_again(wanted: dict[str, RunConfig]) -> None:
    queued = {job.id for job in state.queue().active()}
    if not (missing := _missing(wanted)).keys() - queued:
        return
    if access.is_read_only():
        st.info(f"These settings have not been trained here. {access.READ_ONLY}")
    elif st.button("Train again", type="primary", icon=":material/play_arrow:"):
        with display.problems():
            sweeps.submit(missing)
            st.rerun()


def _stage(config: RunConfig, wanted: dict[str, RunConfig]) -> None:
    url.redrawn()
    with display.problems():
        models = [_model(key, each) for key, each in reversed(wanted.items())]
        plan, steps = plan_of(config), [each.step for each in models[-1].history]

        def nearest(step: object) -> int | None:
            """None stands for the end, and for wherever training has got to."""
            asked = checks.whole("step", step, 0, MAX_STEPS)
            found = min(steps, key=lambda known: abs(known - asked), default=None)
            return None if found is None or found == steps[-1] else found

        def keep(step: object) -> None:
            found = nearest(step)
            url.put("step", None if found is None else str(found))

        shown, text = None, url.get("step")
        try:
            asked = parsing.value(text) if text else models[-1].kept_step
            shown = None if asked is None else nearest(asked)
        except InputError as error:
            st.warning(f"Ignored a part of the link. {display.plain(error)}")
        player = {
            "runs": " ".join(wanted),
            "steps": plan.steps,
            "penaltyStarts": plan.penalty_starts,
            "step": shown,
        }
        planes.draw(scene(config, models) | {"player": player}, keep)


def _model(key: str, config: RunConfig) -> Model:
    # The queue is asked first: a run that leaves it is in the store by then.
    job = state.queue().get(key)
    progress, is_queued = job and job.progress, job is not None and job.ending is None
    if run := state.library().get(key):
        remark = "" if run.score else "diverged"
        return Model(config.method, run.history(), remark, kept_step=run.selected_step)
    if not is_queued:
        return Model(config.method, remark="not trained")
    if progress and progress.history:
        return Model(config.method, progress.history, is_training=True)
    return Model(config.method, remark="starting" if progress else "in the queue", is_training=True)


def _outcome(config: RunConfig, groups: Sequence[SeedGroup]) -> None:
    st.subheader("What you see", anchor=False)
    st.markdown(
        "Two models learn to tell circles from triangles. Left or right always helps; high or low "
        "is a shortcut. Move a slider to train again.",
        help=planes.REGIONS,
    )
    for group in groups:
        run = group.runs[0]
        with st.container(horizontal=True, vertical_alignment="center"):
            title = display.plain(methods.title_of(run.config.method))
            shell.link("run", f"The {title} run", icon="replay", id=run.id)
            meaning = display.plain(verdicts.explanation(run.judgement))
            st.markdown(
                f"{answer.badge(run.judgement)} {display.message(run.message)}", help=meaning
            )
    if not presets.tuning_of(config):
        title = display.plain(methods.title_of(config.method))
        st.caption(f"{title} is untuned on this dataset, so it may be able to do better.")
