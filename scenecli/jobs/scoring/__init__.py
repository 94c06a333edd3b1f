"""The work of evaluate, mistakes, compare and classify."""
