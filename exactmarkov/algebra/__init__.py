"""Exact mathematics that knows no chains: numbers, parameter regions, graphs, and the solver."""
