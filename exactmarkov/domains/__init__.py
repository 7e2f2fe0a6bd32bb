"""Exact numbers: rationals, rational functions, and the parameter regions on which these are compared."""
