"""What the pages share. This is the only part of the package that imports streamlit."""

# Plotly uses these two as soon as they are in sys.modules, even while another thread is half-way
# through importing them. So they are complete before any page draws or the worker starts.
import numpy  # noqa: F401
import pandas  # noqa: F401
