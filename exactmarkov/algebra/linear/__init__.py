"""Exact linear algebra: one solver for x = Qx + b, and matrix powers."""
