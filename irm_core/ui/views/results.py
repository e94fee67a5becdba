"""Results in words and tables: figures, verdicts, and what a reader must know about them."""

from collections.abc import Mapping, Sequence

import streamlit as st

from irm_core import datasets, methods
from irm_core.config import presets
from irm_core.experiments.shipped import EXPERIMENTS
from irm_core.exports import run_tables
from irm_core.results import captions, verdicts
from irm_core.results.glossary import TERMS
from irm_core.results.groups import SeedGroup, erm_beside, labelled
from irm_core.runs import Run
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.judgement import Judgement
from irm_core.training.recounting import with_cells
from irm_core.ui import display, live, result_table, shell, state
from irm_core.ui.result_table import badges
from irm_core.ui.views import sweeps

GAP_INTERVAL = (
    "Under a verdict is the gap's 95% interval. It is not certain if that reaches across 5 points, "
    "or if accuracy may be at chance."
)


def statement(judgement: Judgement, erm: Judgement | None = None) -> str:
    """The badges and their sentences, as Markdown."""
    sentences = f"{verdicts.doubt(judgement)} {verdicts.explanation(judgement, erm)}"
    return f"{badges(judgement)} {display.plain(sentences)}"


def verdict(run: Run) -> None:
    group_verdict(SeedGroup(run.group_key, (run,)))


def group_verdict(group: SeedGroup) -> None:
    """One verdict for all the seeds, and what to try next."""
    judgement, first = group.judgement, group.runs[0]
    words = verdicts.words(judgement)
    if judgement is None:
        # The message of a run that diverged already gives advice.
        st.markdown(f"{badges(None)} {words.meaning} {display.plain(first.message)}")
        return
    erm = state.library().baseline(group.config) if judgement.strength == "slight" else None
    notes = [first.message] if len(group.runs) == 1 else [f"{f}." for f in verdicts.failures(group)]
    advice = words.advice_for(penalised=group.config.penalty_weight is not None)
    said = statement(judgement, erm.judgement if erm else None)
    st.markdown(f"{said} {display.plain(' '.join(notes))} **Next:** {advice}")


def verdict_line(by_label: Mapping[str, SeedGroup]) -> None:
    """The badges of a few groups, for a page that has no table."""
    with st.container(horizontal=True, gap="small"):
        for label, group in by_label.items():
            erm = erm_beside(group, by_label.values())
            remarks = display.plain("; ".join(verdicts.remarks(group, erm)))
            text = (
                f"**{display.plain(label)}** {badges(group.judgement)}  \n:gray[:small[{remarks}]]"
            )
            st.markdown(text, width="content")


def opened(groups: Sequence[SeedGroup]) -> list[SeedGroup]:
    """With cells for the older runs that have weights."""
    return [SeedGroup(group.key, tuple(map(opened_run, group.runs))) for group in groups]


def opened_run(run: Run) -> Run:
    if not run.score or run.score.counts or not run.has_weights:
        return run
    with st.spinner("Counting this older run's groups"):
        return with_cells(run)


def finding(sentences: str) -> None:
    """A computed caption, under the chart that it is about."""
    st.markdown(display.plain(sentences))


def table(
    groups: Sequence[SeedGroup],
    grid: Grid = DEFAULT_GRID,
    *,
    with_length: bool = False,
    under_curves: bool = True,
) -> None:
    """A row for each group, with the figures over this grid."""
    if under_curves and (explanation := captions.flat_lines(labelled(groups), grid)):
        st.caption(display.plain(explanation))
    result_table.draw(run_tables.results(groups, grid, with_length=with_length))


def terms(groups: Sequence[SeedGroup], grid: Grid = DEFAULT_GRID) -> None:
    """What the chart's lines mean."""
    on_domains = [group for group in groups if group.scores and not group.scores[0].has_betas]
    sentences = [GAP_INTERVAL] if on_domains else [TERMS["ceiling"], TERMS["chance"], GAP_INTERVAL]
    if any(len(group.scores) > 1 for group in groups):
        sentences.append(TERMS["spread"])
    if any(len(group.scores) == 1 for group in on_domains):
        sentences.append("The whiskers of a single seed are 95% intervals.")
    st.caption(" ".join([*sentences, captions.sampling_error(groups, grid)]))


def caveats(groups: Sequence[SeedGroup]) -> None:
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
            sentences.append(f"{display.plain(methods.title_of(name))} is not from the paper.")
    if sentences:
        st.caption(" ".join(sentences))


def replay_links(by_label: Mapping[str, SeedGroup]) -> None:
    with st.container(horizontal=True):
        for label, group in by_label.items():
            shell.link("run", f"Replay {display.plain(label)}", icon="replay", id=group.runs[0].id)


def prepared(*names: str) -> list[SeedGroup]:
    """The groups of these experiments. If runs are missing, none, and an offer to train them."""
    groups = []
    for name in names:
        sweep = EXPERIMENTS[name].sweep()
        found = state.library().groups_of(sweep.configs)
        if sum(len(group.scores) for group in found) < len(sweep.configs):
            st.info("The runs for this view are not here yet.")
            sweeps.offer(sweep, name, "Train them")
            live.panel(sweep.configs)
            return []
        groups += found
    return groups
