"""Hidden Markov inference in float64. Only this package imports numba; docs/floats.md gives the roundings."""
