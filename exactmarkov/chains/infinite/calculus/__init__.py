"""Integrals and infinite sums of formulas, each with a proof."""
