"""A model as the source of the data, and the probabilities of all its words of one length."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from typing import Any, TypeAlias

from flint import arb, arb_mat

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.arithmetic import Balls
from exactmarkov.algebra.numbers.entries import brief
from exactmarkov.algebra.numbers.formulas import ZERO, Scalar
from exactmarkov.chains.maths import stationary
from exactmarkov.chains.maths.estimation import proportions
from exactmarkov.core import limits
from exactmarkov.errors import Undecided
from exactmarkov.hmm.emissions.family import Categorical
from exactmarkov.hmm.stored import StoredHMM

# A model as the source of the data: a true probability law, and where it spends its time in the long run.


def normalized(model: StoredHMM) -> StoredHMM:
    """Rows of floats divided by their sums. Otherwise the total probability of n steps would drift from 1."""
    if not model.binary:
        return model
    chain, family = replace(model.chain, rows=proportions(model.chain.all_rows)), model.emissions
    if isinstance(family, Categorical):
        family = replace(family, rows=[row and [x / sum(row, ZERO) for x in row] for row in family.rows])
    return replace(model, chain=chain, emissions=family, given_initial=proportions([model.initial])[0], binary=False)


def long_run_law(model: StoredHMM) -> Row:
    """The Cesàro limit of the hidden state's law: each class's stationary law, times the chance of ending there."""
    return stationary.law_at(list(stationary.destinations(model.chain, model.first_law, by_phase=False)), 0)


# The probabilities of all words of one length, from each state, and which words are possible at all.
#
# With R(y)[i][j] = P(i → j) q(y|j), the word y₁..yₙ has probability R(y₁)···R(yₙ)1 from the state before it.
# Words grow at the front, so each length costs one matrix product for each symbol.

Table: TypeAlias = list[list[arb]]  # [state][word]
Support: TypeAlias = frozenset[int]


@dataclass(frozen=True)
class Machine:
    """A model over a finite alphabet, with only non-zero entries."""

    moves: list[Row]
    emitters: list[Row]  # For each symbol, its probability in each state.
    first: Support  # The states that can emit the first observation.

    @classmethod
    def of(cls, model: StoredHMM, symbols: Sequence[int] | None = None) -> Machine:
        family = model.emissions
        assert isinstance(family, Categorical)
        columns = range(len(family.alphabet)) if symbols is None else symbols
        emitters = [{i: row[y] for i, row in enumerate(family.all_rows) if row[y]} for y in columns]
        for value in chain(*(row.values() for row in [*model.chain.all_rows, *emitters, model.initial])):
            if value and not Balls().lift(value) > 0:  # A formula such as log 6 - log 2 - log 3 may hide a zero.
                raise Undecided(f"cannot tell whether the probability {brief(value)} is zero")
        return cls(model.chain.all_rows, emitters, frozenset(i for i, x in model.first_law.items() if x))

    def matrices(self, states: Sequence[int]) -> list[arb_mat]:
        """R(y) for each symbol, on a closed set of states."""
        limits.MATRIX_ENTRIES.check(len(states) ** 2 * len(self.emitters), "a matrix for each symbol")

        def lifted(row: Row) -> list[arb]:
            return [Balls().lift(row.get(j, ZERO)) for j in states]

        moves = [lifted(self.moves[i]) for i in states]
        return [
            arb_mat([[p * q for p, q in zip(row, weights, strict=True)] for row in moves])
            for weights in map(lifted, self.emitters)
        ]

    def after(self, states: Support, symbol: int) -> Support:
        """The states that can come next, once one of `states` has emitted the symbol."""
        return frozenset(chain.from_iterable(self.moves[i] for i in states if i in self.emitters[symbol]))

    def word_counts(self, states: Collection[int]) -> Iterator[int]:
        """How many words of length 1, 2, ... are tried: each symbol with each shorter word those states can emit."""
        counts = Counter({frozenset(states): 1})
        while True:
            yield counts.total() * len(self.emitters)
            longer: Counter[Support] = Counter()
            for support, count in counts.items():
                for symbol in range(len(self.emitters)):
                    if following := self.after(support, symbol):
                        longer[following] += count
            counts = longer

    @cached_property
    def entries(self) -> tuple[list[Scalar], list[Scalar]]:
        """The transition probabilities, and the emission probabilities."""
        return [x for row in self.moves for x in row.values()], [x for row in self.emitters for x in row.values()]


def allows_every_word(candidate: Machine, truth: Machine) -> bool:
    """Whether the candidate can emit every word, of any length, that the truth can, each from its own start."""
    pending = [(state, candidate.first) for state in truth.first]
    seen = set(pending)
    for state, support in pending:
        limits.SUPPORTS.check(len(seen), "the pattern of zeros in the two models")
        for symbol, emitters in enumerate(truth.emitters):
            if state in emitters:
                following = candidate.after(support, symbol)
                if not following:
                    return False
                new = {(end, following) for end in truth.moves[state]} - seen
                seen |= new
                pending += new
    return True


def empty_word(states: int) -> Table:
    return [[arb(1)] for _ in range(states)]


def longer(table: Table, matrices: Sequence[arb_mat]) -> Table:
    """The table for each symbol followed by each word."""
    dense: Any = arb_mat(table)
    blocks = [(matrix * dense).tolist() for matrix in matrices]
    return [list(chain.from_iterable(rows)) for rows in zip(*blocks, strict=True)]


def possible(true: Table, *others: Table) -> list[Table]:
    """The tables without the words that the truth cannot emit."""
    if any(not any(map(arb.is_zero, row)) for row in true):
        return [true, *others]
    kept = [not all(map(arb.is_zero, column)) for column in zip(*true, strict=True)]
    return [[list(compress(row, kept)) for row in table] for table in (true, *others)]
