"""Plumbing that knows no mathematics: limits, time budgets, state labels, notes and the one file writer."""
