"""A summary as plain text, LaTeX, Markdown or HTML."""

import re
import textwrap
from collections.abc import Sequence
from html import escape

from irm_core.common.text import printable
from irm_core.exports.summary import Number, Summary

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After a row's end, LaTeX would take [ or * as an option of that command.
    | {character: "{" + character + "}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
        "±": r"$\pm$",
        "…": r"\ldots{}",
        "·": r"$\cdot$",
        "×": r"$\times$",
        "−": "$-$",
        "β": r"$\beta$",
        "λ": r"$\lambda$",
        "η": r"$\eta$",
    }
)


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
    looks = [' class="number"' * right for right in summary.holds(Number)]

    def row(tag: str, cells: Sequence[str]) -> str:
        pairs = zip(looks, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{look}>{escape(c)}</{tag}>' for look, c in pairs)}</tr>\n"

    rows = row("th", summary.header) + "".join(row("td", cells) for cells in summary.rows)
    return (
        f"<p><strong>{escape(summary.headline)}</strong></p>\n" * bool(summary.headline)
        + f'<div class="table"><table>\n{rows}</table></div>\n'
        + f'<p class="note">{escape(summary.note)}</p>'
    )


def latex(summary: Summary) -> str:
    def line(cells: Sequence[str]) -> str:
        return "    " + " & ".join(map(latex_text, cells)) + r" \\"

    sides = "".join("r" if right else "l" for right in summary.holds(Number))
    caption = f"{summary.headline} {summary.note or summary.title}"
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}",
            r"  \centering",
            rf"  \caption{{{latex_text(caption)}}}",
            rf"  \begin{{tabular}}{{{sides}}}",
            r"    \toprule",
            line(summary.header),
            r"    \midrule",
            *map(line, summary.rows),
            r"    \bottomrule",
            r"  \end{tabular}",
            r"\end{table}",
            "",
        ]
    )


def markdown(summary: Summary) -> str:
    rule = ["---:" if right else ":---" for right in summary.holds(Number)]
    header, *rows = (list(map(markdown_text, row)) for row in (summary.header, *summary.rows))
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *rows))
    above = f"**{markdown_text(summary.headline)}**\n\n" * bool(summary.headline)
    return above + table + f"\n{markdown_text(summary.note)}\n" * bool(summary.note)


def latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX))


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@:]", r"\\\g<0>", _one_line(text))


def _one_line(text: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))
