"""Compiling a table, where TeX is installed."""

import shutil
import subprocess

import pytest


def assert_compiles(table, folder):
    """It must also fit the page, across and down."""
    if not shutil.which("pdflatex"):
        pytest.skip("no pdflatex")
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (folder / "paper.tex").write_text(f"{start}\n{table}\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout and "too large" not in done.stdout, done.stdout
