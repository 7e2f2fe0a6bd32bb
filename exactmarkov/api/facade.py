"""What chains in discrete and in continuous time both have, apart from their asks."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any, Self

from exactmarkov.api import arguments
from exactmarkov.api.base import HasModel
from exactmarkov.asks import asks_of, find_ask
from exactmarkov.chains import drafts
from exactmarkov.chains.model import Model
from exactmarkov.domains.region import Exclusion, Region
from exactmarkov.errors import listed
from exactmarkov.showing import ShownModel
from exactmarkov.states import Label
from exactmarkov.values import Matrix


class Facade(HasModel, ShownModel, ABC):
    _inferred = False  # Whether the convention was.
    _recipe: "Callable[[Region], Facade] | None" = None  # Makes it anew, where its formulas have exceptions.

    @property
    def states(self) -> tuple[Label, ...]:
        return self._model.states.labels

    @property
    def convention(self) -> str:
        return self._model.convention

    @property
    @abstractmethod
    def matrix(self) -> Matrix: ...

    @property
    def parameters(self) -> tuple[str, ...]:
        """The conditions on the symbols, whether stated or assumed."""
        return self._allowed.descriptions

    @property
    def graph_changes(self) -> tuple[Exclusion, ...]:
        """The allowed parameter values at which an entry vanishes, and so at which a formula may not apply."""
        model = self._model
        return model.region.without(model.vanishing, "the chain's graph changes").exclusions

    def substitute(self, at: Any = None, /, **values: Any) -> Self:
        """The chain at given values of some or all of its symbols, which must be allowed ones.

        >>> Chain("[1-a a; b 1-b]").substitute(a="1/4", b=0.5).matrix
        Matrix([3/4, 1/4; 1/2, 1/2])
        """
        chain = self._on(drafts.region_at(replace(self._model, region=self._allowed), values if at is None else at))
        if self._model.formulas:
            self._require_valid(chain._model)
        return chain.substitute(values) if values and at is not None else chain

    def starting_from(self, initial: Any) -> Self:
        """The same chain with another starting law for asks that are given none."""
        chain = copy(self)
        chain._start_from(initial)
        return chain

    def ask(self, question: str, /, **given: Any) -> Any:
        """Any ask by its name, or a query such as "P(X2 = rain | X0 = sun)"."""
        found, checked = find_ask(asks_of(type(self)), question, given)
        return getattr(self, found.name)(**checked)

    def __len__(self) -> int:
        return len(self._model)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        ours, theirs = ((each.states, each._model.rows, {*each.parameters}) for each in (self, other))
        return ours == theirs

    def __hash__(self) -> int:
        return hash(self.states)

    def __repr__(self) -> str:
        body = repr(self.matrix)[7:-1] if len(self) <= 12 else f"{len(self)} states"
        details = [f"states=[{listed(self.states)}]", f"convention={self.convention}"]
        details += [f"{name}=[{listed(x)}]" for name in ("parameters", "repairs") if (x := getattr(self, name, ()))]
        return f"{type(self).__name__}({body}, {', '.join(details)})"

    @abstractmethod
    def _require_valid(self, model: Model) -> None: ...

    @property
    def _allowed(self) -> Region:
        return self._region.whole() if self._recipe else self._region

    def _on(self, region: Region) -> Self:
        if self._recipe is None:
            return self._derived(drafts.on_values(self._model, region))
        made = self._recipe(region)
        chain = self._derived(made._model)
        chain._recipe = made._recipe
        return chain

    def _start_from(self, initial: Any) -> None:
        """Keep the starting law by label, so that it follows the states through a reordering."""
        self._initial = None
        if initial is not None:
            law, region = arguments.weights(self._model, initial, "initial", counts=True)
            self._model = replace(self._model, region=region)
            self._initial = {self._model.states[state]: weight for state, weight in law.items()}

    def _derived(self, model: Model) -> Self:
        chain = copy(self)
        chain._model, chain._recipe = model, None
        return chain
