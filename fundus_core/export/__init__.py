"""Results as CSV, ZIP and PDF files."""
