"""The dashboard. Start it with `streamlit run app.py` or `irm-lab app`."""

import streamlit as st

# Streamlit imports this file once, to find the server, and runs it for each drawing of a page.
if __name__ == "__main__":
    from irm_core.ui import shell

    shell.run()
else:
    from irm_core.ui import server

    server.speed_up()
    app = st.App(__file__, lifespan=server.lifespan, middleware=server.MIDDLEWARE)
