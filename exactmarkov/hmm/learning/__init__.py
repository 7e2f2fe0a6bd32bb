"""Learning parameters in float64: the gradient, recursive maximum likelihood, and what theory says of it."""
