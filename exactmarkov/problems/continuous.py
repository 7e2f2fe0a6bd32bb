"""The model of a problem whose kind is ctmc."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from exactmarkov.api.continuous import ContinuousChain, is_generator
from exactmarkov.asks import asks_of
from exactmarkov.errors import InvalidInput, located
from exactmarkov.problems.subject import Subject
from exactmarkov.verdict import Verdict


class ContinuousSubject(Subject):
    """A chain in continuous time. Its `matrix` is the generator."""

    options = ("states", "convention", "parameters", "rounded", "initial")
    asks = asks_of(ContinuousChain)
    of_any_matrix: Mapping[str, Callable[..., Verdict]] = {"is_generator": is_generator}

    @cached_property
    def chain(self) -> Any:
        with located("model"):
            if "matrix" in self.table:
                return ContinuousChain(self.table["matrix"], **self._given(*self.options))
            if self.table.get("convention", "rows") != "rows":
                raise InvalidInput("a list of transitions goes by rows; leave `convention` out")
            if "rounded" in self.table:
                raise InvalidInput("a list of transitions has no diagonal to repair; leave `rounded` out")
            return ContinuousChain.from_transitions(**self._given("transitions", "states", "parameters", "initial"))
