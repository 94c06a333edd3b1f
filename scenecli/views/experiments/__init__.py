"""What sweep, repeat and report print."""
