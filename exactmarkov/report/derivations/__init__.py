"""Derivations: how a textbook would reach an answer, written with the values that the asks really compute."""

from exactmarkov.report.derivations.derivation import Derivation, derive, explain

__all__ = ["Derivation", "derive", "explain"]
