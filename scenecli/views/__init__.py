"""Results as Rich renderables, JSON, CSV, pictures and HTML."""
