"""Streamlit widgets and state. Nothing outside this package imports Streamlit."""
