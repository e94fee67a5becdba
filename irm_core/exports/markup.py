"""A summary as a LaTeX or a Markdown table."""

import re
from collections.abc import Sequence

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
        "·": r"$\cdot$",
        "×": r"$\times$",
        "−": "$-$",
        "β": r"$\beta$",
        "λ": r"$\lambda$",
        "η": r"$\eta$",
    }
)


def latex(summary: Summary) -> str:
    def line(cells: Sequence[str]) -> str:
        return "    " + " & ".join(map(latex_text, cells)) + r" \\"

    columns = "".join("r" if right else "l" for right in summary.holds(Number))
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}",
            r"  \centering",
            rf"  \caption{{{latex_text(summary.note or summary.title)}}}",
            rf"  \begin{{tabular}}{{{columns}}}",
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
    return table + (f"\n{markdown_text(summary.note)}\n" if summary.note else "")


def latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX))


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@:]", r"\\\g<0>", _one_line(text))


def _one_line(text: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))
