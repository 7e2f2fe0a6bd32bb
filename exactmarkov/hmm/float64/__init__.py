"""Hidden Markov inference in float64, by numba. docs/methods/float64.md gives the roundings."""
