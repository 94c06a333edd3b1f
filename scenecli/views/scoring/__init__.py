"""What evaluate, mistakes, compare and classify print."""
