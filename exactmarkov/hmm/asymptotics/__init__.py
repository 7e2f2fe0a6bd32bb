"""Rates per observation in the long run: the entropy rate, and a candidate's log-likelihood under a truth."""
