"""The top of a page: its headline, its badge and a few large figures. The rest is folded."""

from collections.abc import Mapping, Sequence

import streamlit as st

from irm_core.results import overviews, verdicts
from irm_core.results.groups import SeedGroup
from irm_core.scores import badges, catalogue
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.catalogue import Detail, Measure
from irm_core.scores.evaluation import Score
from irm_core.scores.judgement import Estimate, Judgement
from irm_core.ui import display

MOST_CARDS = 4
DETAILS = "All figures and notes"


def badge(judgement: Judgement | None, remarks: Sequence[str] = ()) -> str:
    """As Markdown."""
    text = f":{verdicts.meaning(judgement).colour}-badge[{display.plain(badges.badge(judgement))}]"
    return text + _small(remarks)


def headline(sentence: str, mark: str = "", meaning: str = "", scope: str = "") -> None:
    """`mark` is Markdown that goes before it, `meaning` its tooltip, and `scope` what it is of."""
    text = f"{mark} {display.plain(sentence)}{_small([scope and f'({scope})'])}"
    with st.container(key="answer"):
        st.markdown(text.strip(), help=display.plain(meaning) or None)


def of_one(sentence: str, judgement: Judgement | None, grid: Grid = DEFAULT_GRID) -> None:
    scope = verdicts.judged_over(grid, [judgement])
    headline(sentence, badge(judgement), verdicts.explanation(judgement), scope)


def of_group(group: SeedGroup, erm: SeedGroup | None = None, scope: str = "") -> None:
    sentence = group.headline_beside(erm.judgement if erm else None)
    mark = badge(group.judgement, verdicts.remarks(group))
    headline(sentence, mark, verdicts.explanation(group.judgement), scope)


def of_groups(by_label: Mapping[str, SeedGroup], grid: Grid = DEFAULT_GRID) -> None:
    """Their badges are on their cards."""
    if by_label:
        scope = verdicts.judged_over(grid, (group.judgement for group in by_label.values()))
        headline(overviews.of_groups(by_label), scope=scope)


def figures(
    scores: Sequence[Score],
    grid: Grid = DEFAULT_GRID,
    shown: Sequence[Measure] = (),
    erm: SeedGroup | None = None,
) -> None:
    """Of one model, or the means of its seeds. A tooltip has the meaning and the interval."""
    with st.container(horizontal=True, gap="medium"):
        for measure in shown or catalogue.present(scores, Detail.NARROW):
            each = [found for score in scores if (found := measure.estimate(score, grid))]
            if not each:
                continue
            found = Estimate.over_seeds(each) if len(each) > 1 else each[0]
            beside = erm and erm.spread(measure, grid)
            st.metric(
                display.plain(measure.title + measure.over(grid, scores).span),
                measure.short(found.value),
                f"ERM {measure.short(beside.mean)}" if beside else None,
                delta_color="off",
                delta_arrow="off",
                help=display.plain(_explained(measure, found)),
                width="content",
            )


def cards(by_label: Mapping[str, SeedGroup], grid: Grid = DEFAULT_GRID) -> None:
    """A badge and the figures of each. More than a few are left to the table."""
    if not 0 < len(by_label) <= MOST_CARDS:
        return
    with st.container(horizontal=True):
        for label, group in by_label.items():
            with st.container(border=True, gap="xsmall"):
                over = verdicts.judged_over(grid, [group.judgement])
                mark = badge(group.judgement, [over, *verdicts.remarks(group)])
                meaning = display.plain(verdicts.explanation(group.judgement))
                st.markdown(f"{name(label, group)}  \n{mark}", help=meaning)
                figures(group.scores, grid, _on_a_card(group.scores))


def name(label: str, group: SeedGroup) -> str:
    """As Markdown, over a group's figures."""
    count = len(group.scores)
    return f"**{display.plain(label)}**" + _small([f"mean of {count} seeds"] * (count > 1))


def folded(label: str = DETAILS, icon: str = "table") -> display.Place:
    """Its contents are sent with the page, unlike those of `controls.panel`."""
    return st.expander(label, icon=f":material/{icon}:")


def _small(remarks: Sequence[str]) -> str:
    text = display.plain("; ".join(filter(None, remarks)))
    return f" :gray[:small[{text}]]" * bool(text)


def _on_a_card(scores: Sequence[Score]) -> list[Measure]:
    wanted = (catalogue.ranking(scores), catalogue.GAP, catalogue.SECOND_GAP)
    return [measure for measure in catalogue.present(scores) if measure in wanted]


def _explained(measure: Measure, found: Estimate) -> str:
    parts = [measure.meaning]
    parts += [f"This is the mean of {len(found.seeds)} seeds."] * bool(found.seeds)
    if found.interval:
        parts.append(f"The {found.interval_name} is {found.interval.within(0, 1).percent()}.")
    return " ".join(parts)
