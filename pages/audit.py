"""The curve and verdict of any model, from a table of its predictions."""

import streamlit as st

from irm_core.ui import controls, display, shell
from irm_core.ui.forms import audit_form
from irm_core.ui.views import audit_view, picker

shell.set_up(
    "Audit",
    "Does your own model lean on a shortcut? Give a table of its predictions, from any framework, "
    "with the columns `label`, `prediction`, and `attribute` or `environment`.",
)
settings, view = st.columns([2, 5], gap="large")

with view, display.problems():
    with settings:
        upload = audit_form.upload()
        options = audit_form.options(upload)
        grid = controls.test_grid(has_betas=options.environment is None)
        beside = picker.groups() if controls.toggle("Show beside stored runs", "beside") else []
    if upload.is_example:
        st.info("This is a made-up example: cows and camels, on grass or on sand.")
    audit_view.draw(upload.audit(options), beside, grid)
