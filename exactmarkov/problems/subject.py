"""The model of a problem, built from its [model] table, and the asks that it answers: a chain, or counts."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

from exactmarkov.api import matrices
from exactmarkov.api.chain import Chain
from exactmarkov.api.counts import Counts
from exactmarkov.asks import Ask, asks_of
from exactmarkov.chains.listings import Listing
from exactmarkov.domains.functions import ONE
from exactmarkov.errors import Error, InvalidInput, listed, located, unknown
from exactmarkov.linalg.solver import Row
from exactmarkov.parts import Part
from exactmarkov.verdict import Verdict

_MOST_JUMPS_TRIED = 8


class Subject:
    """A chain. It is built on first use, since two of the asks do not need it to be valid."""

    sources: tuple[str, ...] = ("matrix", "transitions")
    options: tuple[str, ...] = ("states", "convention", "parameters", "rounded", "initial")
    asks: Mapping[str, Ask] = asks_of(Chain)
    of_any_matrix: Mapping[str, Callable[..., Verdict]] = {  # Checks that need no valid model.
        "is_stochastic": matrices.is_stochastic,
        "preserves_counts": matrices.preserves_counts,
    }
    overview: tuple[str, ...] = ()  # What `analyze` asks of a model that is no finite chain.

    def __init__(self, table: Mapping[str, Any]) -> None:
        for key in table.keys() - {*self.sources, *self.options}:
            raise unknown("key", key, ["kind", *self.sources, *self.options])
        if len(table.keys() & set(self.sources)) != 1:
            raise InvalidInput(f"give exactly one of {listed(self.sources)}")
        self.table = table

    @cached_property
    def chain(self) -> Chain:
        with located("model"):
            return chain_of(self.table)

    def run(self, ask: Ask, arguments: Mapping[str, Any], at: Any) -> list[Part]:
        """The ask's result on each part of the region, with a single number still a `Quantity`."""
        try:
            model, given = self.asked(ask, arguments, at)
        except InvalidInput:
            if ask.name not in self.of_any_matrix or "matrix" not in self.table:
                raise
            with located("model"):
                verdict = self.of_any_matrix[ask.name](
                    **self._given("matrix", "states", "convention", "parameters"), at=at
                )
            if "rounded" in self.table and verdict.status != "holds":
                raise  # The verdict would be on the matrix before its repair.
            return [Part(verdict.region, verdict)]
        return ask.parts(model, **given)

    def asked(self, ask: Ask, arguments: Mapping[str, Any], at: Any) -> tuple[Any, Mapping[str, Any]]:
        """The model that an ask is put to, and its arguments."""
        return self.chain_at(at), arguments

    def chain_at(self, at: Any) -> Chain:
        chain = self.chain
        with located("at"):
            return chain if at is None else chain.substitute(at)

    @cached_property
    def numbered_from_one(self) -> "Subject | None":
        """If it was we who numbered the states, from 0: the same model with them numbered as most books do."""
        matrix = self.table.get("matrix")
        if matrix is None or isinstance(matrix, Listing) or "states" in self.table or "states" not in self.options:
            return None
        try:
            states = self.chain.states
        except Error:
            return None
        if states != tuple(range(len(states))):
            return None
        return type(self)({**self.table, "states": range(1, len(states) + 1)})

    def completions(self) -> Iterator["Subject"]:
        """The model with its undetermined rows filled in: by staying put, uniformly, and by a jump to one state."""
        return iter(())

    @property
    def notes(self) -> tuple[str, ...]:
        return self.chain.notes if "chain" in vars(self) else ()

    def _given(self, *keys: str) -> dict[str, Any]:
        return {key: self.table[key] for key in keys if key in self.table}


class CountsSubject(Subject):
    """Observed counts. A chain's asks concern their estimate."""

    sources = ("matrix", "sequences")
    options = ("states", "convention", "order", "pseudocounts", "rows", "initial")
    asks = asks_of(Chain) | asks_of(Counts)
    of_any_matrix: Mapping[str, Callable[..., Verdict]] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        return self.counts.notes if "counts" in vars(self) else ()

    @cached_property
    def counts(self) -> Counts:
        given = self._given("matrix", "sequences", "states", "convention", "order")
        with located("model"):
            if "matrix" in given and "order" in given:
                raise InvalidInput(
                    "order: a count table does not show what came before each transition; give sequences"
                )
            return Counts(**given) if "matrix" in given else Counts.from_sequences(**given)

    def asked(self, ask: Ask, arguments: Mapping[str, Any], at: Any) -> tuple[Any, Mapping[str, Any]]:
        chain = self.chain_at(at)
        if ask.name not in asks_of(Counts):
            return chain, arguments
        defaults = self._given("pseudocounts", "rows") if ask.name == "estimate" else {}
        return self.counts, {**defaults, **arguments}

    def completions(self) -> Iterator[Subject]:
        model = self.chain._model
        uniform: Row = dict.fromkeys(range(len(model)), ONE / len(model))
        jumps: list[Row] = [{end: ONE} for end in range(min(len(model), _MOST_JUMPS_TRIED))]
        for law in (None, uniform, *jumps):
            rows = [row or law or {state: ONE} for state, row in enumerate(model.rows)]
            filled = copy(self)
            filled.chain = self.chain._derived(replace(model, rows=rows))
            yield filled

    @cached_property
    def chain(self) -> Chain:
        counts = self.counts
        with located("model"):
            return counts.estimate(**self._given("pseudocounts", "rows")).starting_from(self.table.get("initial"))


def chain_of(table: Mapping[str, Any]) -> Chain:
    if "matrix" in table:
        return Chain(**table)
    options = dict(table)
    convention = options.pop("convention", "rows")
    return Chain.from_transitions(**options).to_convention(convention)
