"""What the user asks for: methods, settings, scenes.toml, and where networks run."""
