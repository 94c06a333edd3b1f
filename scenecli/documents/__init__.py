"""Results as files: CSV, plots, pictures and the HTML report."""
