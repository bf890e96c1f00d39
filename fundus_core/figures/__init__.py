"""Pictures and charts, with no Streamlit."""
