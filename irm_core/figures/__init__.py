"""Plotly figures of runs. They import neither streamlit nor torch."""
