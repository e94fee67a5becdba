"""The Train page's button, and its view of a run that may still be training."""

import itertools
from collections.abc import Sequence
from functools import partial

import streamlit as st
from plotly.graph_objects import Figure

from irm_core import methods
from irm_core.config import RunConfig
from irm_core.experiments.grid import Sweep
from irm_core.figures import style
from irm_core.figures.curves import Series, accuracy_figure, beta_traces, domain_bars, series_of
from irm_core.results import naming, verdicts
from irm_core.results.groups import SeedGroup, group_by_seed
from irm_core.runs import Run, run_id
from irm_core.scores.betas import Grid
from irm_core.ui import access, answer, controls, display, live, shell, state, url
from irm_core.ui.views import picker, results, shortcuts, sweeps

CHART_HEIGHT = 350


def button(sweep: Sweep) -> None:
    """Shipped runs do not count as trained here: a demo must train live."""
    queue = state.queue()
    missing = sweep.missing(queue.store)
    queued = sweeps.own_queued()
    unasked = {key: config for key, config in missing.items() if key not in queued}
    primary = partial(st.button, type="primary", icon=":material/play_arrow:")
    with display.problems(), st.container(horizontal=True, vertical_alignment="center"):
        if access.is_read_only():
            primary("Train", disabled=True)
            st.caption(access.READ_ONLY)
        elif not missing:
            fresh = _with_new_seed(_first(sweep))
            if primary("Train a new seed"):
                _submit({run_id(fresh): fresh})
                seeds = [config.seed for config in (*sweep.configs.values(), fresh)]
                url.put("seeds", ",".join(map(str, seeds)))
                st.rerun()
            st.caption(f"Already trained with these settings. Seed {fresh.seed} is still free.")
        elif not unasked:
            primary("Train", disabled=True)
            st.caption("Under way. It goes on if you reload or leave this page.")
        else:
            if primary("Train"):
                _submit(unasked)
                st.rerun()
            cancelled = any((job := queue.get(key)) and job.state == "cancelled" for key in unasked)
            st.caption("Cancelled. " * cancelled + sweeps.cost(unasked, len(missing)))


def adaptation(sweep: Sweep) -> None:
    if adapted := naming.adaptation(_first(sweep)):
        st.caption(display.plain(adapted))


def outcome(sweep: Sweep, grid: Grid, top: display.Place) -> None:
    """The finished seeds and those in training, beside ERM. Without any, ERM has the headline."""
    library = state.library()
    own = results.opened(group_by_seed(r for key in sweep.configs if (r := library.store.get(key))))
    erm = library.baseline(_first(sweep))
    beside = [erm] if erm and erm.key not in [group.key for group in own] else []
    if leading := next(iter(own + beside), None):
        with top:
            scope = verdicts.judged_over(grid, [leading.judgement])
            answer.of_group(leading, erm if own and beside else None, scope)
    finished, newest = series_of(beside + own), _newest(own[0]) if own else None
    if newest and newest.score:
        label = f"{newest.method_title}, seed {newest.config.seed}"
        finished.append(Series(label, newest.config.method, [newest.score], own[0].train_betas))

    def chart() -> None:
        moving = _in_training(sweep)
        if series := [*finished, *moving.values()]:
            figure = accuracy_figure(series, grid, height=CHART_HEIGHT)
            for trace, key in zip(reversed(figure.data), reversed(moving), strict=False):
                trace.meta = {"line": key}
        else:
            figure = _empty(_first(sweep), grid)
        display.chart(figure, key="live", whole=beta_traces(series, controls.EVERY_BETA))

    live.panel(sweep.configs, above=chart)
    if own:
        _summary(own[0], beside, grid)
    results.details(beside + own, grid)
    shortcuts.side_by_side({group.title: group for group in own})
    sweeps.offer_missing_baseline([list(sweep.configs.values())])


def _summary(group: SeedGroup, beside: Sequence[SeedGroup], grid: Grid) -> None:
    answer.figures(group.scores, grid, erm=next(iter(beside), None))
    if newest := _newest(group):
        st.markdown(
            f"These are means over the seeds. The newest, seed {newest.config.seed}, has the badge "
            f"{answer.badge(newest.judgement)}."
        )
    results.next_step(group)
    with st.container(horizontal=True):
        results.replay_link("Replay it", group, newest)
        view = {name: text for name, text in url.parameters().items() if name == "test_betas"}
        view["runs"] = picker.keys_of(group.runs)
        shell.link("invariance", "Set it beside other runs", icon="show_chart", **view)


def _newest(group: SeedGroup) -> Run | None:
    """Of several seeds, the one just watched, which must not vanish into their mean."""
    runs = group.runs if len(group.runs) > 1 else ()
    return max(runs, key=lambda run: (run.created, run.config.seed), default=None)


def _in_training(sweep: Sweep) -> dict[str, Series]:
    found = {}
    for job in state.queue().active():
        progress, config = job.progress, job.task.config
        if job.id in sweep.configs and progress and progress.history:
            latest, starts = progress.history[-1], progress.penalty_starts
            parts = [methods.title_of(config.method), f"step {latest.step:,}"]
            if len(sweep.configs) > 1:
                parts.insert(1, f"seed {config.seed}")
            if starts is not None:
                parts.append("penalty on" if latest.step > starts else "warm-up")
            betas = config.train_betas or ()
            found[job.id] = Series(", ".join(parts), config.method, [latest.score], betas)
    return found


def _empty(config: RunConfig, grid: Grid) -> Figure:
    lines = [
        "No run on this task has finished yet, not even ERM's.",
        "A run is drawn here as it trains.",
    ]
    place = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.62, "text": "<br>".join(lines)}
    layout = {"height": CHART_HEIGHT, "meta": " ".join(lines)}
    figure = (
        accuracy_figure([], grid, **layout) if config.train_betas else domain_bars([], **layout)
    )
    return figure.add_annotation(place | style.annotation_look())


def _submit(configs: dict[str, RunConfig]) -> None:
    title = methods.title_of(next(iter(configs.values())).method)
    sweeps.submit(configs, f"{title}, {len(configs)} seeds" if len(configs) > 1 else "")


def _with_new_seed(config: RunConfig) -> RunConfig:
    candidates = (config.with_values(seed=seed) for seed in itertools.count())
    return next(fresh for fresh in candidates if not state.queue().store.get(run_id(fresh)))


def _first(sweep: Sweep) -> RunConfig:
    return next(iter(sweep.configs.values()))
