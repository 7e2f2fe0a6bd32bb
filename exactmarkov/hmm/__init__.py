"""Hidden Markov models: emission families, the recursions for any arithmetic, float64 kernels, and the cross-check."""
