"""One HTML file with the charts, tables and commands. It opens without a network."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape

from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from irm_core.common import __version__
from irm_core.common.paths import ASSETS
from irm_core.exports.markup import html
from irm_core.exports.summary import Summary

_CHART_OPTIONS = {
    "displaylogo": False,
    "modeBarButtons": [["toImage"]],
    "toImageButtonOptions": {"format": "svg"},
}


def report(
    title: str,
    headline: str,
    figures: Sequence[Figure],
    summaries: Sequence[Summary],
    *,
    findings: Sequence[str] = (),
    examples: Sequence[tuple[str, str]] = (),
    notes: Sequence[str] = (),
    commands: Sequence[str] = (),
) -> str:
    """`findings` open the report, and `notes` close it.

    All text is plain, but for `examples`, each of which is a title and HTML.
    """
    body = [
        f"<h1>{escape(title)}</h1>",
        f'<p class="headline">{escape(headline)}</p>',
        *(f"<p>{escape(finding)}</p>" for finding in findings if finding),
        f'<div class="charts">{"".join(map(_chart, figures))}</div>',
        *(f"<h2>{escape(name)}</h2>\n{strips}" for name, strips in examples),
        *(f"<h2>{escape(own.title)}</h2>\n{html(replace(own, headline=''))}" for own in summaries),
    ]
    if notes:
        body += ["<h2>Notes</h2>", "<ul>", *(f"<li>{escape(note)}</li>" for note in notes), "</ul>"]
    if commands:
        body += ["<h2>To repeat these runs</h2>", *(f"<pre>{escape(c)}</pre>" for c in commands)]
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)} · IRM Lab</title>",
            f"<style>{(ASSETS / 'report.css').read_text(encoding='utf-8')}</style>",
            f"<script>{get_plotlyjs()}</script>\n</head>\n<body>",
            *body,
            f"<footer>Made with IRM Lab {__version__}.</footer>\n</body>\n</html>\n",
        ]
    )


def _chart(figure: Figure) -> str:
    # Inside the dashboard the default template holds placeholders for Streamlit's colours.
    copy = Figure(figure).update_layout(template="none").update_layout(template="plotly_white")
    drawing = copy.to_html(full_html=False, include_plotlyjs=False, config=_CHART_OPTIONS)
    return f'<figure role="img" aria-label="{escape(figure.layout.meta)}">{drawing}</figure>'
