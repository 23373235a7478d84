"""The peer of benchmarks/app.py: a Streamlit page with one input and one Plotly chart."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

base = float(st.text_input("base", "0.1"))
steps = np.linspace(0, 1e6, 2000)
st.plotly_chart(go.Figure(go.Scatter(x=steps, y=base * (1 + np.cos(np.pi * steps / 1e6)) / 2)))
