"""irm-lab audit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from irm_core import auditing
from irm_core.auditing import Audit
from irm_core.cli import flags, options, output
from irm_core.common import InputError, checks
from irm_core.common.text import printable
from irm_core.config import parsing
from irm_core.config.fields import declared
from irm_core.exports import audits, run_tables
from irm_core.results.groups import SeedGroup
from irm_core.results.library import Library
from irm_core.runs import Store
from irm_core.runs.store import stored_run
from irm_core.scores.betas import Grid

_MOST_CELLS = 40


@options.with_fields(declared(auditing.Options))
def audit(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="CSV, Excel, Parquet, JSON Lines or .npz.")
    ] = None,
    *,
    fields: dict[str, Any],
    run: Annotated[
        str | None, flags.value("RUN_ID", "Scan a stored run's test pictures, in place of FILE.")
    ] = None,
    each: Annotated[
        str | None, flags.value("COLUMN", "A result for each value, such as a model.")
    ] = None,
    beside: Annotated[
        list[str] | None, flags.value("RUN_ID", "A stored run to show too, with its other seeds.")
    ] = None,
    report: Annotated[Path | None, flags.value("FILE.html", "Also write an HTML report.")] = None,
    out: Annotated[
        Path | None, flags.value("FILE.csv", "Write the scan's columns, as metadata to train with.")
    ] = None,
    test_betas: options.TestBetas = options.DEFAULT_TEST_BETAS,
    as_json: flags.Json = False,
) -> None:
    """Give any model's curve and verdict, from a table of its predictions.

    The table has the columns label, prediction, and attribute or environment.
    """
    grid, groups = parsing.grid(test_betas), _stored(beside or [])
    if (file is None) == (run is None):
        raise InputError("Give either a table of predictions, or a stored run (--run RUN_ID).")
    chosen = auditing.Options(**fields)
    if out:
        _check_out(out, [file, chosen.metadata], chosen.scan or run is not None)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report's name must end in .html; got {checks.shown(report.name)}.")
    from irm_core.auditing.from_table import audit_parts

    with output.stage_bar() as observer:
        each, by_value = audit_parts(file or stored_run(str(run)), each, chosen, observer)
        if out and each:
            raise InputError(f"--out writes one scan's columns, and there is one for each {each}.")
        if out:
            output.save(out, audits.metadata_csv(by_value[""], observer))
    for note in dict.fromkeys(note for found in by_value.values() for note in found.notes):
        output.note(note)
    for value, found in by_value.items():
        for caution in found.cautions():
            output.note(f"{each} {value}: {caution}" if each else caution)
    if report and each:
        output.save(report, audits.parts_report(each, by_value, groups, grid))
    elif report:
        output.save(report, audits.audit_report(by_value[""], groups, grid))
    if as_json:
        runs = [run.to_json(grid) for group in groups for run in group.runs]
        records = {
            v: a.to_json(grid) | ({"beside": runs} if runs else {}) for v, a in by_value.items()
        }
        output.print_json([{"each": v} | r for v, r in records.items()] if each else records[""])
    elif each:
        _print_parts(each, by_value, groups, grid)
    else:
        _print(by_value[""], groups, grid)


def _check_out(out: Path, read: Sequence[object], has_scan: bool) -> None:
    """Before the scan, which may take minutes."""
    if not has_scan:
        raise InputError("Only a scan makes columns to write out (--scan).")
    if out.suffix.lower() != ".csv":
        raise InputError(f"The name after --out must end in .csv; got {checks.shown(out.name)}.")
    if any(isinstance(path, Path) and path.resolve() == out.resolve() for path in read):
        raise InputError(f"{out} is being audited. Give --out another name.")


def _stored(run_ids: Sequence[str]) -> list[SeedGroup]:
    keys = dict.fromkeys(stored_run(run_id).group_key for run_id in run_ids)
    library = Library(Store(), Store.of_shipped_runs())
    return [library.listing().groups[key] for key in keys]


def _say(sentences: str) -> None:
    if sentences:
        print(printable(sentences.rstrip()))


def _print_scan(found: Audit) -> None:
    if found.scanned:
        _say(audits.scan_sentence(found.scanned))
        output.print_summary(audits.scan(found.scanned))


def _print_parts(
    column: str, by_value: Mapping[str, Audit], groups: list[SeedGroup], grid: Grid
) -> None:
    output.print_summary(audits.parts(column, by_value, grid))
    if groups:
        output.print_summary(run_tables.results(groups, grid))
    for value, found in by_value.items():
        _say(f"{column} {value}. {audits.headline(found, grid)} {audits.pairing_sentence(found)}")
        _print_scan(found)
        output.print_summary(audits.cells(found, _MOST_CELLS))


def _print(found: Audit, groups: list[SeedGroup], grid: Grid) -> None:
    output.print_answer(found, grid)
    _print_scan(found)
    if not found.judgement:
        output.print_summary(audits.figures(found, grid), with_headline=False)
        return
    if found.score.by_shortcut:
        output.print_summary(audits.shortcuts(found, grid))
    if groups:
        output.print_summary(audits.beside_runs(found, groups, grid), with_headline=False)
    output.print_summary(audits.figures(found, grid), with_headline=False)
    output.print_summary(audits.cells(found, _MOST_CELLS))
    if not found.score.has_betas:
        output.print_summary(audits.groups(found))
        return
    _say(audits.pairing_sentence(found))
    if len(found.groups) < len(found.score.cells):
        output.print_summary(audits.groups(found))
    output.print_curve(found.score, grid)
