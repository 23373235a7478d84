from schedlab.ui.hosts import streamlit

streamlit.show("design")
