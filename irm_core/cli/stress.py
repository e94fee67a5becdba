"""irm-lab stress."""

from typing import Annotated

from irm_core.auditing import stressing
from irm_core.cli import flags, output
from irm_core.config import plugins
from irm_core.config.command import train_command
from irm_core.exports import stress as tables
from irm_core.results.library import Library, baseline_config
from irm_core.runs.store import Store, stored_run


def stress(
    run_id: flags.RunId,
    sample: Annotated[int, flags.value("N", "How many photographs to score.")] = stressing.SAMPLE,
    plugin: flags.Plugins = None,
    device: flags.Device = "auto",
    as_json: flags.Json = False,
) -> None:
    """Test a stored run on rotated, noisy, blurred, moved and recoloured images."""
    plugins.load_once(plugin or [])
    run = stored_run(run_id)
    library = Library(Store(), Store.of_shipped_runs())
    erm = None if as_json else library.baseline_with_weights(run)
    with output.stage_bar() as observer:
        found = {
            own.id: stressing.measured(own, sample, device, observer)
            for own in filter(None, (run, erm))
        }
    if as_json:
        output.note(found[run.id].scope)
        output.print_json(found[run.id].to_json())
        return
    table = tables.summary(run.method_title, found[run.id], found[erm.id] if erm else None)
    output.print_summary(table)
    if not erm and run.config.method != "erm":
        command = train_command(baseline_config(run.config))
        output.note(f"To see ERM beside it, train that first: {command}")
