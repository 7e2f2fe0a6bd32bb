"""The true value of each quantity, and how far from it a float may be. docs/methods/tolerances.md derives that."""
