"""What the models given by formulas share."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

from exactmarkov.asks import asks_of, find_ask
from exactmarkov.chains import drafts
from exactmarkov.chains.model import Model
from exactmarkov.domains.region import Region
from exactmarkov.errors import InvalidInput, NoValue
from exactmarkov.states import States


class FormulaModel:
    """Its region is that of the parameters alone, without the variables that stand for states."""

    _region: Region
    _symbols: frozenset[str]  # The parameters that the formulas use.
    _variables: tuple[str, ...]

    @property
    def parameters(self) -> tuple[str, ...]:
        """The conditions on the symbols, whether stated or assumed."""
        return self._region.descriptions

    def substitute(self, at: Any = None, /, **values: Any) -> Self:
        """The model at given values of some or all of its parameters, which must be allowed ones."""
        region = drafts.region_at(Model(States([]), [], self._region), values if at is None else at, self._symbols)
        if mentioned := region.symbols.intersection(self._variables):
            raise InvalidInput(f"a parameter cannot depend on the state {min(mentioned)}")
        model = self._on(region)
        return model.substitute(values) if values and at is not None else model

    def ask(self, question: str, /, **given: Any) -> Any:
        """Any ask by its name."""
        found, checked = find_ask(asks_of(type(self)), question, given)
        return getattr(self, found.name)(**checked)

    @property
    def _generic_region(self) -> Region:
        return self._region

    def _on(self, region: Region) -> Self:
        model = copy(self)
        model._region = region
        try:
            model._reduce()
        except ZeroDivisionError:
            raise NoValue("at those values a formula divides by zero") from None
        return model

    def _reduce(self) -> None:
        """Bring the formulas onto the region."""
        raise NotImplementedError


def parameters_only(region: Region, *variables: str) -> Region:
    """Without the signs that SymPy symbols for the variables may have brought."""
    return replace(region, conditions=tuple(each for each in region.conditions if each.symbols.isdisjoint(variables)))
