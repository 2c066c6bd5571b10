"""The Streamlit app: shared state, jobs and widgets here, and one sub-package per page."""
