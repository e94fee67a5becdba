"""irm-lab audit."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from irm_core import auditing
from irm_core.cli import options, output
from irm_core.common import InputError, checks
from irm_core.config import parsing
from irm_core.exports import summaries
from irm_core.results.comparison import SeedGroup
from irm_core.results.glossary import FIELD_HELP
from irm_core.results.library import Library
from irm_core.results.verdicts import VERDICTS
from irm_core.runs import Store
from irm_core.scores.evaluation import Grid


def _text(metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text)


def audit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV or Excel, up to 200 MB.")],
    label: Annotated[str | None, _text("COLUMN", "The true classes.")] = None,
    prediction: Annotated[str | None, _text("COLUMN", "Classes or probabilities.")] = None,
    attribute: Annotated[str | None, _text("COLUMN", "The spurious attribute: a β curve.")] = None,
    environment: Annotated[str | None, _text("COLUMN", "The domain: a bar for each.")] = None,
    pair: Annotated[
        list[str] | None, _text("LABEL=VALUE", "The attribute value that agrees with a label.")
    ] = None,
    positive: Annotated[str | None, _text("LABEL", "The class that probabilities are of.")] = None,
    threshold: Annotated[
        float | None, _text("X", "Scores above it predict that class.  [default: 0.5]")
    ] = None,
    label_noise: Annotated[
        float | None, _text("X", "Score as if this share of the labels were flipped.")
    ] = None,
    held_out: Annotated[str | None, _text("NAME", "Mark an environment as held out.")] = None,
    sheet: Annotated[str | None, _text("NAME", "The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, _text("NAME", FIELD_HELP["encoding"])] = None,
    beside: Annotated[
        list[str] | None, _text("RUN_ID", "A stored run to show too, with its other seeds.")
    ] = None,
    report: Annotated[Path | None, _text("FILE.html", "Also write an HTML report.")] = None,
    test_betas: options.TestBetas = options.DEFAULT_TEST_BETAS,
    as_json: options.Json = False,
) -> None:
    """Give any model's curve and verdict, from a table of its predictions.

    The table has the columns label, prediction, and attribute or environment.
    """
    grid, groups = parsing.grid(test_betas), _stored(beside or [])
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report's name must end in .html; got {checks.shown(report.name)}.")
    found = auditing.audit(
        file,
        label=label,
        prediction=prediction,
        attribute=attribute,
        environment=environment,
        pairing=dict(map(parsing.pair, pair or [])),
        positive=positive,
        threshold=threshold,
        label_noise=label_noise,
        held_out=held_out,
        sheet=sheet,
        encoding=encoding,
    )
    for note in (*found.notes, *found.cautions()):
        output.note(note)
    if report:
        _write_report(report, found, groups, grid)
    if as_json:
        runs = [run.to_json(grid) for group in groups for run in group.runs]
        output.print_json(found.to_json(grid) | ({"beside": runs} if runs else {}))
    else:
        _print(found, groups, grid)


def _stored(run_ids: Sequence[str]) -> list[SeedGroup]:
    library, groups = Library(Store(), Store.of_shipped_runs()), {}
    for run_id in run_ids:
        if not (run := library.get(run_id)):
            raise InputError(f"No stored run has the id {checks.shown(run_id)}. See irm-lab runs.")
        groups[run.group_key] = library.listing().groups[run.group_key]
    return list(groups.values())


def _write_report(path: Path, found: auditing.Audit, groups: list[SeedGroup], grid: Grid) -> None:
    from irm_core.exports.audits import audit_report

    try:
        path.write_text(audit_report(found, groups, grid), encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _print(found: auditing.Audit, groups: list[SeedGroup], grid: Grid) -> None:
    results, sizes = summaries.results(groups, grid, audit=found), summaries.audit_groups(found)
    verdict = VERDICTS[found.verdict]
    print(f"{verdict.title}. {verdict.meaning}\n")
    output.print_table(results.header, results.rows)
    print(f"{results.note}\n")
    if found.pairing:
        print(output.printable(summaries.pairing_sentence(found)))
    output.print_table(sizes.header, sizes.rows)
    if found.pairing:
        print()
        points = zip(grid, found.score.accuracies(grid), found.uncertainty.curve(grid), strict=True)
        rows = [
            [f"β = {beta:g}", output.percent(acc), interval.percent(), "#" * round(40 * acc)]
            for beta, acc, interval in points
        ]
        output.print_table(["Test environment", "Accuracy %", "95% interval", ""], rows)
