"""The commands: parse, call Project, render."""
