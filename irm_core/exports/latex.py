"""A summary as LaTeX that fits the page: long cells wrap, and a wide table goes on in another."""

import re
import textwrap
from collections.abc import Sequence

from irm_core.exports.summary import Number, Summary

_ESCAPES = str.maketrans(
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

# In points, for the article class at \footnotesize.
_PAGE_WIDTH, _BETWEEN_COLUMNS = 345, 6
_WIDTHS = {" .,()-fijlrt": 3.2, "0123456789abcdeghknopqsuvxyz": 4.5, "±+−%mwABCDEFGHIKLNOPRST": 6.7}
_LETTER_WIDTHS = {letter: width for letters, width in _WIDTHS.items() for letter in letters}
_WIDEST_LETTER = 8.8
_LETTERS_A_LINE, _LETTERS_OF_A_HEADING = 26, 14

Column = tuple[bool, list[list[str]]]
"""Whether it is set flush right, and the lines of each cell, from the heading down."""


def tables(summary: Summary) -> str:
    """Each repeats the first column."""
    first, *others = map(_column, zip(summary.header, *summary.rows, strict=True))
    parts = [[first]]
    for column in others:
        if len(parts[-1]) > 1 and sum(map(_width, [*parts[-1], column])) > _PAGE_WIDTH:
            parts.append([first])
        parts[-1].append(column)
    caption = f"{summary.headline} {summary.note or summary.title}"
    captions = [caption, *[f"{summary.title}, continued."] * len(parts)]
    return "% Needs \\usepackage{booktabs}.\n" + "".join(map(_table, parts, captions))


def escaped(text: str) -> str:
    known = "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))
    return re.sub("-(?=-)", "-{}", known.translate(_ESCAPES))


def _column(cells: Sequence[str]) -> Column:
    heading, *body = cells
    lines = [textwrap.wrap(heading, max([_LETTERS_OF_A_HEADING, *map(_unbroken, body)]))]
    lines += [textwrap.wrap(cell, max(_LETTERS_A_LINE, _unbroken(cell))) for cell in body]
    return any(isinstance(cell, Number) for cell in body), lines


def _unbroken(cell: str) -> int:
    return len(cell) if isinstance(cell, Number) else 0


def _width(column: Column) -> float:
    """A little more than TeX will need."""
    lines = (line for cell in column[1] for line in cell)
    widths = (sum(_LETTER_WIDTHS.get(letter, _WIDEST_LETTER) for letter in line) for line in lines)
    return _BETWEEN_COLUMNS + max(widths, default=0)


def _table(columns: Sequence[Column], caption: str) -> str:
    sides = ["r" if is_right else "l" for is_right, _ in columns]
    header, *rows = (
        "    " + " & ".join(map(_cell, cells, sides)) + r" \\"
        for cells in zip(*(cells for _, cells in columns), strict=True)
    )
    lines = [
        r"\begin{table}",
        r"  \centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"  \caption{{{escaped(caption)}}}",
        rf"  \begin{{tabular}}{{{''.join(sides)}}}",
        r"    \toprule",
        header,
        r"    \midrule",
        *rows,
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cell(lines: Sequence[str], side: str) -> str:
    text = r" \\ ".join(r"\quad " * line.startswith(" ") + escaped(line) for line in lines)
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}" if lines[1:] else text
