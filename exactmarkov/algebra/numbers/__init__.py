"""Rationals, formulas, and real numbers that are known by enclosures."""
