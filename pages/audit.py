"""The curve and verdict of any model, from a table of its predictions."""

from functools import partial

import streamlit as st

from irm_core.auditing.from_table import audit_parts
from irm_core.models.backbones import DESCRIBER
from irm_core.ui import controls, display, shell
from irm_core.ui.audit_controls import remembered
from irm_core.ui.forms import audit_files, audit_form
from irm_core.ui.views import audit_view, picker

shell.set_up("Audit")
top = st.container()
settings, view = st.columns([2, 5], gap="large")

with view, display.problems(), display.progress_bar() as observer:
    with settings:
        st.markdown(
            "Give a table of any model's predictions, with the columns `label`, `prediction`, and "
            "`attribute` or `environment`."
        )
        upload = audit_files.upload(observer)
        options, each = audit_form.options(upload)
        slider = st.container()
        beside = picker.groups() if controls.toggle("Show beside stored runs", "beside") else []
    if upload.is_example:
        st.caption("This is a made-up example: cows and camels, on grass or on sand.")
    table, inputs = upload.table, (upload.table, options, each)
    scan = audit_files.scanner(*inputs)
    audit = partial(audit_parts, table, each, options, observer, scan)
    each, parts = remembered("audit", (inputs, DESCRIBER.is_present), audit)
    if each:
        draw = partial(audit_view.draw_parts, each, parts, beside)
    else:
        draw = partial(audit_view.draw, parts[""], beside, top)
    controls.following_grid(slider, draw, has_betas=options.environment is None)
