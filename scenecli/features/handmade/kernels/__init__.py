"""Their inner loops, compiled by Numba."""
