"""Speed and accuracy measurements. `python -m benchmarks DATA` runs them all."""
