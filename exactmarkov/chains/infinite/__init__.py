"""Chains beyond finite matrices. What cannot be proved or refuted here is undecided."""

from exactmarkov.chains.infinite.birth_death import BirthDeathChain
from exactmarkov.chains.infinite.density import DensityKernel

__all__ = ["BirthDeathChain", "DensityKernel"]
