"""Plotly figures, shared by the app, Jupyter and reports."""
