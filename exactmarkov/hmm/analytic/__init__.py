"""Proofs that a log-likelihood is analytic in its parameters, and the zeros and poles that refute it."""
