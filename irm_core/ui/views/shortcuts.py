"""Runs on two shortcuts: accuracy over both β values, with the two gaps beside it."""

from collections.abc import Mapping

import streamlit as st

from irm_core.figures.shortcuts import both_betas_figure
from irm_core.results import captions, verdicts
from irm_core.results.groups import SeedGroup
from irm_core.scores.shortcuts import TwoShortcutScore
from irm_core.ui import display, result_table
from irm_core.ui.views import results

MOST_MAPS = 4
HEADING = "Accuracy over both shortcuts"
NOTE = (
    "The map is exact: every test image is scored in both colours with the mark in both corners, "
    "and a test environment only mixes those four. Each gap is over β from 0.05 to 0.95, with the "
    "other shortcut at its mean training β."
)


def side_by_side(by_label: Mapping[str, SeedGroup]) -> None:
    """It draws nothing for runs on other data."""
    found = [(label, group) for label, group in by_label.items() if _scores(group)]
    if not found:
        return
    st.subheader(HEADING, anchor=False)
    for label, group in found[:MOST_MAPS]:
        of_group(group, label, key=f"both-{group.key}")
    st.caption(NOTE + f" These are the first {MOST_MAPS} runs." * (len(found) > MOST_MAPS))


def of_group(group: SeedGroup, label: str, key: str) -> None:
    if not (group.judgement and (scores := _scores(group))):
        return
    chart, beside = st.columns([3, 2], vertical_alignment="center")
    trained_at = list(zip(group.train_betas, group.config.second_betas or (), strict=False))
    with chart:
        display.chart(both_betas_figure(scores, trained_at, label), key=key)
    with beside:
        st.markdown(f"**{display.plain(label)}**")
        for one in group.judgement.by_shortcut:
            span = f"95% interval {span.percent()}" if (span := one.gap_interval) else ""
            st.markdown(
                f"{display.plain(one.shortcut.capitalize())} gap **{100 * one.gap.value:.1f}** "
                f":gray[:small[{span}]]  \n{result_table.badges(one)}"
            )
        results.finding(f"{captions.both_wrong(scores)} {verdicts.above_ceiling(group.judgement)}")


def _scores(group: SeedGroup) -> list[TwoShortcutScore]:
    return [score for score in group.scores if isinstance(score, TwoShortcutScore)]
