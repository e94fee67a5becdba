"""Results in words and tables: figures, verdicts, and what a reader must know about them."""

from collections.abc import Mapping, Sequence

import streamlit as st

from irm_core import methods
from irm_core.config import presets
from irm_core.results import captions, verdicts
from irm_core.results.comparison import SeedGroup, group_labels
from irm_core.results.glossary import TERMS
from irm_core.results.verdicts import VERDICTS
from irm_core.runs import Run
from irm_core.scores.evaluation import DEFAULT_GRID, DomainScore, Grid
from irm_core.scores.judgement import Judgement
from irm_core.sweep.experiments import EXPERIMENTS
from irm_core.ui import display, live, shell, state
from irm_core.ui.views import sweeps


def badge(verdict: str, detail: str = "") -> str:
    """The verdict, as Markdown."""
    return f":{VERDICTS[verdict].colour}-badge[{VERDICTS[verdict].title}{detail}]"


def badges(judgement: Judgement | None) -> str:
    """The verdict as Markdown, after a mark if it is not certain."""
    words = verdicts.words(judgement)
    doubt = f":gray-badge[{verdicts.NOT_CERTAIN}] " if judgement and judgement.doubts else ""
    return f"{doubt}:{words.colour}-badge[{words.title}]"


def statement(judgement: Judgement, erm: Judgement | None = None) -> str:
    """The badges and their sentences, as Markdown."""
    sentences = f"{verdicts.doubt(judgement)} {verdicts.explanation(judgement, erm)}"
    return f"{badges(judgement)} {display.plain(sentences)}"


def verdict(run: Run) -> None:
    name = run.verdict or "diverged"
    sentences = [badge(name), VERDICTS[name].meaning, display.plain(run.message)]
    # The message of a run that diverged already gives this advice.
    if run.score:
        advice = VERDICTS[name].advice_for(penalised=run.config.penalty_weight is not None)
        sentences.append(f"**Next:** {advice}")
    st.markdown(" ".join(sentences))


def labelled(groups: Sequence[SeedGroup]) -> dict[str, SeedGroup]:
    return dict(zip(group_labels(groups), groups, strict=True))


def finding(sentences: str) -> None:
    """A computed caption, under the chart that it is about."""
    st.markdown(display.plain(sentences))


def table(
    groups: Sequence[SeedGroup], grid: Grid = DEFAULT_GRID, *, with_length: bool = False
) -> None:
    """A row for each group, with the figures over this grid."""
    rows = [
        {"Run": display.plain(label)}
        | (_length(group) if with_length else {})
        | _figures(group, grid)
        | {"Seeds": _seeds(group), "Verdict": _verdicts(group)}
        for label, group in labelled(groups).items()
    ]
    display.table(rows, "Results")


def terms(groups: Sequence[SeedGroup], grid: Grid = DEFAULT_GRID) -> None:
    """What the table's columns and the chart's lines mean."""
    if any(isinstance(score, DomainScore) for group in groups for score in group.scores):
        sentences = [TERMS["domains"], TERMS["domain figures"]]
    else:
        sentences = [TERMS[term] for term in ("average", "gap", "worst", "ceiling", "chance")]
    if any(len(group.scores) > 1 for group in groups):
        sentences.append(TERMS["spread"])
    if tuple(grid) != DEFAULT_GRID:
        sentences.append(TERMS["verdict grid"])
    st.caption(" ".join([*sentences, captions.sampling_error(groups, grid)]))


def caveats(groups: Sequence[SeedGroup]) -> None:
    """Where these results come from, and what flatters them."""
    configs, known = [group.config for group in groups], methods.available()
    sentences = []
    if any(run.shipped for group in groups for run in group.runs):
        sentences.append(TERMS["shipped"])
    if any(presets.tuning_of(config) for config in configs):
        sentences.append(TERMS["tuned"])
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
        found = state.library().groups_of(sweep)
        if sum(len(group.scores) for group in found) < len(sweep.configs):
            st.info("The runs for this view are not here yet.")
            sweeps.offer(sweep, name, "Train them")
            live.panel(sweep.configs)
            return []
        groups += found
    return groups


def _figures(group: SeedGroup, grid: Grid) -> dict[str, str]:
    measures = {"Average %": group.average, "Gap": group.gap, "Worst %": group.worst}
    return {
        name: measure(grid).percent().replace(" ", "\u00a0") if group.scores else "no model"
        for name, measure in measures.items()
    }


def _length(group: SeedGroup) -> dict[str, str]:
    run = group.runs[0]
    return {"Steps": f"{run.steps:,}", "Epochs": f"{run.epochs:,.1f}".removesuffix(".0")}


def _seeds(group: SeedGroup) -> str:
    shipped = sum(run.shipped for run in group.runs)
    if group.shipped:
        return f"{shipped}\u00a0shipped"
    return f"{len(group.runs)}" + (f" ({shipped}\u00a0shipped)" if shipped else "")


def _verdicts(group: SeedGroup) -> str:
    counts = group.verdicts()
    return " ".join(badge(name, f" ×{n}" * (len(counts) > 1)) for name, n in counts.items())
