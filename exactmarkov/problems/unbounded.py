"""The model of a problem that has infinitely many states."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from exactmarkov.api.chain import Chain
from exactmarkov.asks import Ask, asks_of
from exactmarkov.errors import InvalidInput, located
from exactmarkov.infinite import BirthDeathChain, DensityKernel
from exactmarkov.infinite.base import FormulaModel
from exactmarkov.problems.subject import Subject


class _FormulaSubject(Subject):
    _build: Callable[..., FormulaModel]

    @cached_property
    def chain(self) -> Any:
        with located("model"):
            return self._build(**self.table)

    def asked(self, ask: Ask, arguments: Mapping[str, Any], at: Any) -> tuple[Any, Mapping[str, Any]]:
        model: FormulaModel = self.chain
        with located("at"):
            model = model if at is None else model.substitute(at)
        return model, arguments

    @property
    def notes(self) -> tuple[str, ...]:
        return ()

    def chain_at(self, at: Any) -> Chain:
        raise InvalidInput(
            "this needs a chain with finitely many states; `exactmarkov solve` answers the model's own asks"
        )


class BirthDeathSubject(_FormulaSubject):
    sources = ("up",)
    options = ("down", "parameters", "variable", "time")
    asks = asks_of(BirthDeathChain)
    overview = ("classification", "stationary_distribution")
    _build = BirthDeathChain


class DensitySubject(_FormulaSubject):
    sources = ("density",)
    options = ("support", "parameters", "variables")
    asks = asks_of(DensityKernel)
    overview = ("is_stochastic",)
    _build = DensityKernel
