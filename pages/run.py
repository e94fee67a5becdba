"""One run: its training replayed, its answers, its settings and its command."""

import streamlit as st

from irm_core.common import checks
from irm_core.config import RunConfig
from irm_core.config.command import train_command
from irm_core.exports import run_tables
from irm_core.results.glossary import FIELD_HELP, FIELD_TITLES
from irm_core.results.groups import SeedGroup, told_apart
from irm_core.results.naming import flat_values, number_text, phrase
from irm_core.runs import run_id
from irm_core.scores import catalogue
from irm_core.scores.catalogue import Detail
from irm_core.ui import answer, controls, display, live, result_table, shell, state, url
from irm_core.ui.views import cells, columns, picker, replay, results, shortcuts, stress, sweeps

shell.set_up()
library, wanted = state.library(), url.get("id")
example = library.found([run_id(RunConfig())])
run = library.get(wanted) if wanted else next(iter([*library.listing().own, *example]), None)

if run is None:
    st.title("No such run", anchor=False)
    named = f"run {display.plain(checks.shown(wanted))}" if wanted else "run yet"
    st.info(f"This store has no {named}. A link shows a run only on the server that holds it.")
    shell.link("train", "Train a run", icon="play_circle")
    st.stop()

url.put("id", run.id)
run = results.opened_run(run)
alone = SeedGroup(run.group_key, (run,))
st.title(display.plain(f"{told_apart([alone.title], [alone])[0]} · {alone.seeds}"), anchor=False)
kept = f"the trained model, at step {step:,}" if run.score and (step := run.selected_step) else ""
answer.of_group(alone, library.baseline_beside(run.config), kept)

with display.problems():
    history = run.history()
    if len(history) > 1 or not run.score:
        replay.player(run, history)
        if kept:
            st.divider()
            st.caption(f"The rest of this page is about {kept}.")
    else:  # a baseline is fitted in one go
        display.chart(run.plot(), key="curve")
        answer.figures([run.score])
results.next_step(alone)
sweeps.offer_missing_baseline([[run.config]])
shortcuts.side_by_side({alone.title: alone})
cells.of_run(run)
columns.of_run(run)
stress.of_run(run)
live.panel([run.id, *stress.task_ids(run)])

with answer.folded():
    if run.score:
        result_table.draw(run_tables.one_model(run.score))
    measures = catalogue.present([run.score], Detail.ONE_MODEL)
    results.notes([alone], terms=[measure.meaning for measure in measures])
with answer.folded("Reproduce it", "terminal"):
    st.code(train_command(run.config), language=None, wrap_lines=True)
    machine = ", ".join(f"{name} {value}" for name, value in run.machine.items())
    # A shipped run's time says nothing about this machine.
    took = "" if run.shipped else f" in {run.train_seconds:.1f} s"
    st.caption(display.plain(f"Run {run.id}: {phrase('steps', run.steps)}{took}; {machine}."))
with controls.panel("Every setting") as is_open:
    if is_open:
        rows = [
            [display.plain(text) for text in (FIELD_TITLES.get(name, name), number_text(value))]
            + [FIELD_HELP.get(name, "A setting of this method or recipe.")]
            for name, value in flat_values(run.config).items()
        ]
        display.table(rows, "Settings", ["Setting", "Value", "Meaning"])

siblings = library.listing().groups.get(run.group_key, alone).runs
with st.container(horizontal=True):
    keys = picker.keys_of([run])
    shell.link("invariance", "Set it beside other runs", icon="show_chart", runs=keys)
    for other in [other for other in siblings if other.id != run.id][:8]:
        shell.link("run", f"Seed {other.config.seed}", icon="replay", id=other.id)
