"""What a page keeps one click away: the table of results, and what a reader should know."""

from collections.abc import Iterable, Mapping, Sequence

import streamlit as st

from irm_core import datasets, methods
from irm_core.config import presets
from irm_core.experiments.shipped import EXPERIMENTS
from irm_core.exports import run_tables
from irm_core.results import advice, captions, verdicts
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup, labelled
from irm_core.runs import Run
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.training.recounting import with_cells
from irm_core.ui import answer, controls, display, live, result_table, shell, state
from irm_core.ui.views import sweeps


def next_step(group: SeedGroup) -> None:
    """What a run has to say of itself, and what to try next."""
    said = [group.runs[0].message] if len(group.runs) == 1 or not group.judgement else []
    if not (judgement := group.judgement):
        st.markdown(display.message(said[0]))  # it already gives advice
        return
    notes = display.message(" ".join([*said, verdicts.above_ceiling(judgement)]))
    lacks_erm = group.config.method != "erm" and not state.library().baseline(group.config)
    tip = advice.next_step(group, (run.config for run in state.library().listing().own), lacks_erm)
    st.markdown(f"{notes} **Next:** {display.plain(tip)}".strip() if tip else notes)


def replay_link(label: str, group: SeedGroup, run: Run | None = None) -> None:
    """A run's page shows one seed, so of several the link says which. The label is Markdown."""
    run = run or group.typical
    which = f" (seed {run.config.seed})" * (len(group.runs) > 1)
    shell.link("run", label + which, icon="replay", id=run.id)


def opened(groups: Sequence[SeedGroup]) -> list[SeedGroup]:
    """With cells for the older runs that have weights."""
    return [SeedGroup(group.key, tuple(map(opened_run, group.runs))) for group in groups]


def opened_run(run: Run) -> Run:
    if not run.score or run.score.counts or not run.has_weights:
        return run
    with st.spinner("Counting this older run's groups"):
        return with_cells(run)


def details(
    groups: Sequence[SeedGroup],
    grid: Grid = DEFAULT_GRID,
    *,
    with_length: bool = False,
    terms: Iterable[str] = (),
) -> None:
    """A folded table with a row for each group, and the notes. `terms` are more of those."""
    if not groups:
        return
    # Only on request: a table slows every move of a slider, and the first page by importing pandas.
    with controls.panel(answer.DETAILS, "table") as is_open:
        if is_open:
            result_table.draw(run_tables.results(groups, grid, with_length=with_length))
            notes(groups, grid, terms)


def notes(
    groups: Sequence[SeedGroup], grid: Grid = DEFAULT_GRID, terms: Iterable[str] = ()
) -> None:
    by_label = labelled(groups)
    measured = [captions.flips(by_label), captions.flat_lines(by_label, grid)]
    measured.append(captions.sampling_error(groups, grid))
    for sentences in (measured, [*_chart_terms(groups), *terms], caveats(groups)):
        if text := " ".join(filter(None, sentences)):
            st.caption(display.plain(text))


def _chart_terms(groups: Sequence[SeedGroup]) -> list[str]:
    on_domains = [group for group in groups if not group.config.train_betas]
    names = ["beta", "chance", "flat"] * (len(on_domains) < len(groups))
    names += ["ceiling"] * any(group.config.label_noise for group in groups)
    names += ["spread"] * any(len(group.scores) > 1 for group in groups)
    names += ["whiskers"] * any(len(group.scores) == 1 for group in on_domains)
    return [TERMS[name] for name in names]


def caveats(groups: Sequence[SeedGroup]) -> list[str]:
    """Where these results come from, and what flatters them."""
    configs, known = [group.config for group in groups], methods.available()
    sentences = []
    if any(run.shipped for group in groups for run in group.runs):
        sentences.append(TERMS["shipped"])
    if any(presets.used_shifted_data(config) for config in configs):
        sentences.append(TERMS["tuned"])
    for entry in dict.fromkeys(datasets.DATASETS.get(config.dataset) for config in configs):
        if entry and entry.borrows_presets_of:
            lender = datasets.get(entry.borrows_presets_of).title
            sentences.append(f"The presets are {lender}'s, and are untuned for {entry.title}.")
    if any(config.selection == "oracle" for config in configs):
        sentences.append(TERMS["oracle"])
    for name in dict.fromkeys(config.method for config in configs):
        if name not in known or not known[name].in_paper:
            sentences.append(f"{methods.title_of(name)} is not from the paper.")
    return sentences


def replay_links(by_label: Mapping[str, SeedGroup]) -> None:
    with st.popover("Replay a run", icon=":material/replay:", disabled=not by_label):
        for label, group in by_label.items():
            replay_link(display.plain(label), group)


def prepared(*names: str) -> list[SeedGroup]:
    """The groups of these experiments. If runs are missing, none, and an offer to train them."""
    groups = []
    for name in names:
        sweep = EXPERIMENTS[name].sweep()
        found = state.library().groups_of(sweep.configs, fixed=True)
        if sum(len(group.scores) for group in found) < len(sweep.configs):
            st.info("The runs for this view are not here yet.")
            sweeps.offer(sweep, name, "Train them")
            live.panel(sweep.configs)
            return []
        groups += found
    return groups
