"""Results for use elsewhere: CSV, LaTeX, Markdown and an HTML report. Users' text stays text."""
