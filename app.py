"""The dashboard. Start it with `streamlit run app.py` or `irm-lab app`."""

from irm_core.ui import shell

shell.run()
