"""The ways to run a network: torch, int8 and NumPy."""
