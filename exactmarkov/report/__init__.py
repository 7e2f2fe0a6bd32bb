"""Showing values and answers: as lines for a terminal, as JSON, and as one document tree with several formats."""
