"""irm-lab explain and irm-lab predict: what a stored run on a table is good for."""

from pathlib import Path
from typing import Annotated, Any

import typer

from irm_core.cli import flags, options, output
from irm_core.common import InputError, plurals, spreadsheet
from irm_core.config import FIELDS, plugins
from irm_core.exports import columns
from irm_core.runs.store import stored_run


def explain(run_id: flags.RunId, plugin: flags.Plugins = None, as_json: flags.Json = False) -> None:
    """Say which columns a run relies on, and which of them change between sites."""
    plugins.load_once(plugin or [])
    run = stored_run(run_id)
    from irm_core.auditing import reliance

    with output.progress_bar():
        records = reliance.of_run(run)
    table = columns.summary(records)
    if as_json:
        output.note(table.headline)
        output.print_json(records)
    else:
        output.print_summary(table)


@options.with_fields({name: FIELDS[name] for name in ("sheet", "encoding")}, plugin=flags.Plugins)
def predict(
    fields: dict[str, Any],
    run_id: flags.RunId,
    table: Annotated[Path, typer.Argument(help="The new rows.")],
    out: Annotated[
        Path | None, flags.value("FILE", "Save the CSV here, and do not print it.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Give a run's answers for new rows, with their ids and each label's probability."""
    run = stored_run(run_id)
    read = [own for own in (table, Path(run.config.data or "")) if own.is_file()]
    if out and out.is_file() and any(map(out.samefile, read)):
        raise InputError(f"The answers would replace the table {out}. Give another name (--out).")
    from irm_core.tables import read_table  # it brings NumPy

    with output.progress_bar():
        rows = read_table(table, **fields) if fields else table
        records = run.predict(rows, with_ids=True).to_dict("records")
    if out:
        output.save(out, spreadsheet.to_csv(records))
        output.note(f"Saved the answers for {plurals.count(len(records), 'row')} in {out}.")
    if as_json:
        output.print_json(records)
    elif not out:
        print(spreadsheet.to_csv(records), end="")
