"""Where the UI runs: in Streamlit, in a notebook, or as a static site. A host carries letters and views."""
