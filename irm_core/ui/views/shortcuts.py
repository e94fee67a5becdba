"""Runs on two shortcuts: accuracy over both β values, with the two gaps beside it."""

from collections.abc import Mapping

import streamlit as st

from irm_core.figures.shortcuts import both_betas_figure
from irm_core.results import captions, verdicts
from irm_core.results.groups import SeedGroup
from irm_core.scores.shortcuts import TwoShortcutScore
from irm_core.ui import answer, display

MOST_MAPS = 4
HEADING = "Accuracy over both shortcuts"
NOTE = (
    "The map is exact: every test image is scored in both colours with the mark in both corners, "
    "and a test environment only mixes those four. For each gap, the other shortcut stays at its "
    "mean training β."
)


def side_by_side(by_label: Mapping[str, SeedGroup]) -> None:
    """It draws nothing for runs on other data."""
    found = [(label, group) for label, group in by_label.items() if _scores(group)]
    if not found:
        return
    st.subheader(HEADING, anchor=False, help=NOTE)
    for label, group in found[:MOST_MAPS]:
        of_group(group, label, f"both-{group.key}")
    if len(found) > MOST_MAPS:
        st.caption(f"These are the first {MOST_MAPS} runs.")


def of_group(group: SeedGroup, label: str, key: str, *, with_figures: bool = False) -> None:
    if not (group.judgement and (scores := _scores(group))):
        return
    chart, beside = st.columns([3, 2], vertical_alignment="center")
    trained_at = list(zip(group.train_betas, group.config.second_betas or (), strict=False))
    with chart:
        display.chart(both_betas_figure(scores, trained_at, label), key=key)
    with beside:
        ceiling = display.plain(verdicts.above_ceiling(group.judgement))
        st.markdown(answer.name(label, group), help=ceiling or None)
        if with_figures:
            answer.figures(scores)
        st.markdown(captions.both_wrong(scores))


def _scores(group: SeedGroup) -> list[TwoShortcutScore]:
    return [score for score in group.scores if isinstance(score, TwoShortcutScore)]
