"""A hidden Markov model as it is stored, and the checks that make it a valid one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.arithmetic import ComplexPoint
from exactmarkov.algebra.numbers.entries import as_written
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, RationalFunction, Scalar, symbols_in
from exactmarkov.algebra.regions.conditions import Condition, undefined_when
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.verdicts import Flaw, decide
from exactmarkov.chains.building import matrices
from exactmarkov.chains.maths import checks, stationary
from exactmarkov.chains.maths.steps import step
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.errors import InvalidInput, Undecided, Undefined
from exactmarkov.hmm.emissions.family import OBSERVATION, Categorical, Emissions


@dataclass(frozen=True, eq=False)
class StoredHMM:
    chain: StoredChain  # Its region is that of the whole model.
    emissions: Emissions
    given_initial: Row | None  # None for a stationary start.
    initial_emits: bool = True
    binary: bool = False  # Floats stand for their exact binary values, so laws may miss 1 by rounding.
    complex_point: ComplexPoint = field(default_factory=dict)  # Values of symbols that the formulas still hold.

    @cached_property
    def initial(self) -> Row:
        if self.given_initial is not None:
            return self.given_initial
        try:
            return stationary.unique_law(self.chain)
        except Undefined as error:
            raise InvalidInput(f"initial: there is no one stationary start: {error}") from None

    @cached_property
    def first_law(self) -> Row:
        """The law of the state that emits the first observation."""
        return self.initial if self.initial_emits else step(self.chain, self.initial, 1)

    def dense(self, row: Row) -> list[Scalar]:
        return [row.get(state, ZERO) for state in range(len(self.chain))]

    @property
    def matrix(self) -> list[list[Scalar]]:
        """Every transition probability, as [from][to]."""
        return list(map(self.dense, self.chain.all_rows))

    @cached_property
    def formulas(self) -> list[RationalFunction]:
        scalars = chain(self.chain.formulas, self.emissions.scalars(), (self.given_initial or {}).values())
        return list(dict.fromkeys(value for value in scalars if isinstance(value, RationalFunction)))

    @property
    def symbols(self) -> frozenset[str]:
        return symbols_in(self.formulas) - {OBSERVATION, *self.complex_point}

    @property
    def is_finite(self) -> bool:
        return isinstance(self.emissions, Categorical)

    @property
    def region(self) -> Region:
        """Where the likelihood's formula is valid."""
        return self.chain.generic_region if self.given_initial is None else self.chain.region

    @cached_property
    def generic_region(self) -> Region:
        """Where no probability vanishes, so that a sequence is possible at all of its points or at none."""
        formulas = self.formulas if self.is_finite else ()
        entries = [each for each in formulas if not self.chain.region.is_zero(each)]
        return self.chain.generic_region.excluding_zeros(entries, "a probability of the model vanishes")

    def substituted(self, at: Any) -> StoredHMM:
        return self.on(matrices.region_at(self.chain, at, self.symbols))

    def on(self, region: Region) -> StoredHMM:
        hidden, reduce = matrices.on_values(self.chain, region), region.reduce
        try:
            initial = self.given_initial and {i: x for i, value in self.given_initial.items() if (x := reduce(value))}
            model = replace(self, chain=hidden, emissions=self.emissions.mapped(reduce), given_initial=initial)
        except ZeroDivisionError:
            raise InvalidInput("at those values a parameter divides by zero") from None
        return model.validated()

    def laws(self) -> Iterator[tuple[str, list[Scalar]]]:
        yield from ((f"emissions: {name}", law) for name, law in self.emissions.laws())
        if self.given_initial is not None:
            yield "initial: it", list(self.given_initial.values())

    def validated(self) -> StoredHMM:
        verdict = decide(replace(self.chain.region, rounding=ZERO), self._flaws(), "")
        if verdict.status == "undecided":
            raise Undecided(f"cannot tell whether this is a valid model. {verdict.explanation[:-1]}")
        if not verdict:
            raise InvalidInput(verdict.explanation)
        for family in self.emissions.leaves():
            family.require_total()
        return self

    def _flaws(self) -> Iterator[Flaw]:
        if self.chain.formulas:
            yield from chain(checks.sign_flaws(self.chain), checks.sum_flaws(self.chain))
        for value in self.formulas:
            for when in undefined_when(value) if OBSERVATION not in value.symbols else ():
                yield Flaw(f"{as_written(value)} can be undefined.", {}, when)
        for name, law in self.laws():
            yield from _law_flaws(name, law, check_sum=not self.binary)
        for name, condition in self.emissions.requirements():
            explanation = f"emissions: {name} is {as_written(condition.value)}, but must be {condition.relation} 0."
            yield Flaw(explanation, {}, condition.negated())


def _law_flaws(name: str, law: Iterable[Scalar], *, check_sum: bool) -> Iterator[Flaw]:
    for entry in law:
        if isinstance(entry, RationalFunction) or entry < ZERO:
            yield Flaw(f"{name} has the negative entry {as_written(entry)}.", {}, Condition(entry, "<"))
    if check_sum and (total := sum(law, ZERO)) != ONE:
        yield Flaw(f"{name} sums to {as_written(total)}, not 1; correct an entry.", {}, Condition(total - 1, "!="))
