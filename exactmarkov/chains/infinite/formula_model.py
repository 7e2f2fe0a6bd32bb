"""What the models given by formulas share."""

from abc import abstractmethod
from copy import copy
from dataclasses import replace
from typing import Self

from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.model import Model
from exactmarkov.asks.types import Assignments
from exactmarkov.chains.building import matrices
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core.states import States
from exactmarkov.errors import InvalidInput, NoValue


class FormulaModel(Model):
    """Its region is that of the parameters alone, without the variables that stand for states."""

    region = Region()
    _symbols: frozenset[str]  # The parameters that the formulas use.
    _variables: tuple[str, ...]

    def _at(self, at: Assignments) -> Self:
        region = matrices.region_at(StoredChain(States([]), [], self.region), at, self._symbols)
        if mentioned := region.symbols.intersection(self._variables):
            raise InvalidInput(f"a parameter cannot depend on the state {min(mentioned)}")
        return self.on(region)

    def on(self, region: Region) -> Self:
        model = copy(self)
        model.region = region
        try:
            model._reduce()
        except ZeroDivisionError:
            raise NoValue("at those values a formula divides by zero") from None
        return model

    @abstractmethod
    def _reduce(self) -> None:
        """Bring the formulas onto the region."""


def parameters_only(region: Region, *variables: str) -> Region:
    """Without the signs that SymPy symbols for the variables may have brought."""
    return replace(region, conditions=tuple(each for each in region.conditions if each.symbols.isdisjoint(variables)))
