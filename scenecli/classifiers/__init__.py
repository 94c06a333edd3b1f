"""Vectors in, scores out."""
