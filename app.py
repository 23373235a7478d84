from schedlab.ui.hosts import streamlit

streamlit.navigate()
