"""A summary as plain text, Markdown or HTML."""

import re
import textwrap
from collections.abc import Sequence
from html import escape

from irm_core.common.text import printable
from irm_core.exports.summary import Number, Summary

_SHORT_CELL = 16


def columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Plain columns: rich takes seconds over thousands of rows."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def text(summary: Summary) -> str:
    note = textwrap.fill(printable(summary.note), 100, break_on_hyphens=False)
    table = "\n".join(filter(None, [columns(summary.header, summary.rows), note]))
    return "\n\n".join(filter(None, [printable(summary.headline), table]))


def html(summary: Summary) -> str:
    longest = (max(map(len, cells)) for cells in zip(summary.header, *summary.rows, strict=True))
    looks = [
        ' class="number"' if is_number else ' class="long"' * (letters > _SHORT_CELL)
        for is_number, letters in zip(summary.holds(Number), longest, strict=True)
    ]

    def row(tag: str, cells: Sequence[str]) -> str:
        pairs = zip(looks, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{look}>{escape(c)}</{tag}>' for look, c in pairs)}</tr>\n"

    rows = row("th", summary.header) + "".join(row("td", cells) for cells in summary.rows)
    return (
        f"<p><strong>{escape(summary.headline)}</strong></p>\n" * bool(summary.headline)
        + f'<div class="table"><table>\n{rows}</table></div>\n'
        + f'<p class="note">{escape(summary.note)}</p>'
    )


def markdown(summary: Summary) -> str:
    rule = ["---:" if right else ":---" for right in summary.holds(Number)]
    header, *rows = (list(map(markdown_text, row)) for row in (summary.header, *summary.rows))
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *rows))
    above = f"**{markdown_text(summary.headline)}**\n\n" * bool(summary.headline)
    return above + table + f"\n{markdown_text(summary.note)}\n" * bool(summary.note)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@:]", r"\\\g<0>", printable(" ".join(text.split())))
