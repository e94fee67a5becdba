"""Pictures or sentences from each group of a finding, as HTML for the page and the report."""

import base64
from collections.abc import Sequence
from html import escape

from irm_core.auditing.result import Example, Strip
from irm_core.common import plurals

_STYLE = """<style>
.strips { width: 100%; table-layout: fixed; border-collapse: collapse; font-size: 0.85rem; }
.strips th, .strips td {
  padding: 0.4rem 0.5rem; border-bottom: 1px solid #8884; text-align: left; vertical-align: top;
  overflow-wrap: anywhere;
}
.strips th:first-child { width: 20%; }
.strips small { display: block; font-weight: normal; opacity: 0.8; }
.strips img { width: min(4rem, 47%); aspect-ratio: 1; margin: 0 2px 2px 0; object-fit: contain; }
.strips p { margin: 0 0 0.3rem; font-size: inherit; }
.strips caption { caption-side: bottom; padding: 0.4rem 0.5rem; text-align: left; color: inherit; }
</style>"""


def html(strips: Sequence[Strip], model_labelled: bool) -> str:
    rows = "".join(
        f'<tr><th scope="row">{escape(strip.group)}'
        f"<small>{strip.acc:.0%} right of {plurals.count(strip.rows, 'row')}</small></th>"
        + "".join(f"<td>{''.join(map(_example, own))}</td>" for own in (strip.right, strip.wrong))
        + "</tr>"
        for strip in strips
    )
    caption = "The examples are drawn at random."
    caption += " The groups are model-labelled, so check that they fit." * model_labelled
    header = "".join(f'<th scope="col">{name}</th>' for name in ("Group", "Right", "Wrong"))
    return (
        f'{_STYLE}<table class="strips"><caption>{caption}</caption>'
        f"<thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>"
    )


def _example(example: Example) -> str:
    said = escape(f"Label {example.label}, answer {example.answer}")
    if isinstance(example.shown, str):
        return f'<p title="{said}">{escape(example.shown)}</p>'
    source = f"data:image/jpeg;base64,{base64.b64encode(example.shown).decode()}"
    return f'<img src="{source}" alt="{said}" title="{said}">'
