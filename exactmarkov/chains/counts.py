"""`Counts`: observed transitions, and the exact estimate that they give."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import chain, groupby
from os import PathLike
from typing import Any, Self, overload

from flint import fmpq

from exactmarkov.algebra.linear.solver import transposed
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.entries import Special, brief
from exactmarkov.algebra.numbers.formulas import ZERO
from exactmarkov.algebra.numbers.reals import Enclosure
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.model import Kind
from exactmarkov.asks.table import Ask, Trait, ask, asks_of
from exactmarkov.asks.types import (
    Assignments,
    Convention,
    LawLike,
    MatrixLike,
    NumberLike,
    Observations,
    StatesLike,
    Value,
    Whole,
)
from exactmarkov.asks.values import Definition, Matrix, Term, Vector, entry_name
from exactmarkov.asks.verdicts import Verdict
from exactmarkov.chains.asks import arguments, results
from exactmarkov.chains.asks.orders import OrderTest, on_tuples, order_test, read_order
from exactmarkov.chains.building import matrices
from exactmarkov.chains.building.validation import AMBIGUOUS
from exactmarkov.chains.chain import Chain
from exactmarkov.chains.finite import FiniteChain, HasChain
from exactmarkov.chains.maths import equations, estimation
from exactmarkov.chains.maths.checks import sign_flaws
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core.notes import noting
from exactmarkov.core.states import Label, States
from exactmarkov.errors import InvalidInput, Undefined, listed, located
from exactmarkov.io.files.observed import Column, Values, is_frame, read_observed
from exactmarkov.io.paste.labels import is_missing, read_states, sequences_in
from exactmarkov.io.paste.matrices import read_matrix
from exactmarkov.io.paste.rows import is_list, items_of


class Counts(HasChain):
    """How often each transition was observed.

    `convention` is "rows" for matrix[from][to] and "columns" for matrix[to][from]. Sums cannot tell which is meant,
    so it may be left out only if the table is symmetric.

    >>> Counts([[3, 1], [1, 5]], convention="rows").estimate(convention="columns").matrix
    Matrix([3/4, 1/6; 1/4, 5/6])
    """

    overview = ("transition_counts", "source_totals", "state_counts", "estimate", "audit")
    region = Region()  # Counts have no symbols.
    estimate_defaults: Mapping[str, Any] = {}  # The `pseudocounts` and `rows` of a problem file.
    _visits: Row | None = None
    observed: tuple[StoredChain, list[list[int]]] | None = None  # The table of order 1, and the sequences as positions.
    order = 1
    notes: tuple[str, ...] = ()  # How the sequences were read.

    def __init__(
        self, matrix: MatrixLike, states: StatesLike | None = None, convention: Convention | None = None
    ) -> None:
        found = read_matrix(matrix, states)
        for cell in found.cells:
            if isinstance(cell, str) and re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", cell.strip()):
                raise InvalidInput(f"the count {cell} has two readings; write it without a thousands separator")
        draft = matrices.from_matrix(found, None, None)
        self.stored = _as_counts(draft.reading("rows" if convention is None else convention))
        if convention is None and self.stored.rows != draft.reading("columns").rows:
            raise InvalidInput(f"a count table does not show which way it runs; {AMBIGUOUS}")

    @classmethod
    def from_sequences(
        cls,
        sequences: Observations,
        states: StatesLike | None = None,
        convention: Convention = "rows",
        order: Whole = 1,
        *,
        column: Column = None,
        by: Column = None,
        time: Column = None,
    ) -> Self:
        """Counts from observed paths, each a list of labels or one string. The states default to the labels, sorted.

        `sequences` may be a `Path` or a data frame. In long format, `column` names its states, `by` the id of each
        sequence, and `time` their order. Transitions that touch a missing value, such as None or NA, are skipped.

        With an `order` k above 1, the counts are between the tuples of k successive states that were seen.

        >>> Counts.from_sequences(["a b b", "b a c"]).estimate().matrix
        Matrix([0, 1/2, 1/2; 1/2, 1/2, 0; undetermined, undetermined, undetermined])
        """
        with located("states"):
            declared = States([]) if states is None else read_states(states)
        with located("sequences"), noting() as notes:
            observed, missing = _between_gaps(_sequences_from(sequences, declared, column, by, time), declared)
            if missing:
                notes.append(f"Missing values: {missing:,}. The transitions that touch one were skipped.")
            labels = States.seen_in(chain.from_iterable(observed)) if states is None else declared
            if all(len(sequence) < 2 for sequence in observed):
                raise InvalidInput("no transition is observed; separate the states of a sequence by spaces")
        paths = []
        for number, sequence in enumerate(observed, 1):
            with located(f"sequence {number}"):
                found: Any = labels.find_all(sequence)
                paths.append(list(map(labels.position, sequence)) if None in found else found)
        counts = cls.__new__(cls)
        counts.notes = tuple(notes)
        rows = estimation.count_transitions(paths, len(labels))
        counts.stored = StoredChain(labels, rows, Region(), matrices.check_convention(convention))
        counts._visits = {state: fmpq(visits) for state, visits in Counter(chain.from_iterable(paths)).items()}
        counts.observed, counts.order = (counts.stored, paths), read_order(order, "order", least=1)
        if counts.order > 1:
            counts.stored, counts._visits = on_tuples(counts.stored, paths, counts.order)
        return counts

    @classmethod
    def asks(cls) -> Mapping[str, Ask]:
        return asks_of(Chain) | asks_of(cls)

    @cached_property
    def chain(self) -> Chain:
        """The estimate, which a chain's asks concern."""
        return self.estimate()

    def with_chain(self, stored: StoredChain) -> Self:
        counts = copy(self)
        counts.chain = self.chain.with_chain(stored)
        return counts

    def _at(self, at: Assignments) -> Self:
        counts = copy(self)
        counts.chain = self.chain.substitute(at)
        return counts

    @property
    def states(self) -> tuple[Label, ...]:
        return self.stored.states.labels

    @property
    def convention(self) -> str:
        return self.stored.convention

    @ask("numbers", derivation="building.counts", mistaken_for={"estimate": "normalized"})
    def transition_counts(self) -> Matrix:
        """The count table.

        >>> Counts.from_sequences("a a b a b").transition_counts()
        Matrix([1, 2; 1, 0])
        """
        return results.matrix(self.stored, self.stored.rows, self.stored.region)

    @ask("numbers")
    def state_counts(self) -> Vector:
        """The visits to each state, the last of each sequence included. Raises `Undefined` for a bare table.

        >>> Counts.from_sequences("a a b a b").state_counts()
        Vector(a: 3, b: 2)
        """
        if self._visits is None:
            raise Undefined("a count table does not say where its sequences end; ask source_totals, or give sequences")
        return results.vector(self.stored, self._visits, self.stored.region)

    @ask("numbers", derivation="building.counts")
    def source_totals(self) -> Vector:
        """The transitions observed out of each state.

        >>> Counts.from_sequences("a a b a b").source_totals()
        Vector(a: 3, b: 1)
        """
        return self._totals(self.stored.all_rows)

    @ask("numbers")
    def destination_totals(self) -> Vector:
        """The transitions observed into each state.

        >>> Counts.from_sequences("a a b a b").destination_totals()
        Vector(a: 2, b: 2)
        """
        return self._totals(transposed(self.stored.all_rows))

    @ask("numbers", Trait.LAW, derivation="building.estimate")
    def estimate(
        self,
        convention: Convention | None = None,
        pseudocounts: NumberLike | MatrixLike | None = None,
        rows: Mapping[Any, LawLike] | None = None,
    ) -> Chain:
        """Each count divided by its source's total. A state never left is undetermined, unless it is given a row.

        >>> Counts.from_sequences("a a b a b").estimate().matrix
        Matrix([1/3, 2/3; 1, 0])
        """
        table = self.stored
        pseudocounts = self.estimate_defaults.get("pseudocounts") if pseudocounts is None else pseudocounts
        rows = self.estimate_defaults.get("rows") if rows is None else rows
        if self.observed is None or self.order == 1 or pseudocounts is None:
            model = estimation.estimate(table, self.read_pseudocounts(pseudocounts), self._supplied(rows))
        elif rows is None:
            model = estimation.estimate(on_tuples(*self.observed, self.order, pseudocounts)[0], [], {})
        else:
            raise InvalidInput("above order 1, give `pseudocounts` or `rows`, not both")
        estimate = Chain.from_stored(
            replace(model, convention=matrices.check_convention(convention or table.convention))
        )
        estimate._definition = self._proportions() if pseudocounts is None else None
        return estimate

    @ask("yes/no")
    def audit(self, matrix: FiniteChain | MatrixLike | None = None, convention: Convention | None = None) -> Verdict:
        """Whether a matrix, by default our own, is this table's estimate. `.parts` has a verdict for each check.

        The checks are the layout, the denominators, the sums, and that the observed source totals reproduce the
        observed destination totals. `convention` is the matrix's, by default the table's.

        >>> Counts([[3, 1], [1, 5]], convention="rows").audit("[3/4 1/4; 1/6 5/6]", "columns").parts["layout"]
        fails: The matrix is transposed: it does not have a column for each source.
        """
        table = self.stored
        if matrix is None:
            plain = replace(table, convention=matrices.check_convention(convention or table.convention))
            return estimation.audit(table, estimation.estimate(plain, [], {}))
        return estimation.audit(table, arguments.matrix(table, matrix, table.states, convention))

    @overload
    def order_test(self, order: Whole | None = ..., against: Whole | None = ..., part: None = None) -> OrderTest: ...
    @overload
    def order_test(self, order: Whole | None = ..., against: Whole | None = ..., *, part: str) -> Value | Enclosure: ...
    @ask("parts")
    def order_test(
        self,
        order: Whole | None = None,
        against: Whole | None = None,
        part: str | None = None,
    ) -> Any:
        """The likelihood-ratio test of `order` against a higher one, or one `part` of it. It is never a proof.

        `order` is by default that of the counts, and 0 means independent draws; `against` is by default the next.

        >>> Counts.from_sequences("a a b b a a b b a a").order_test().exact_statistic
        16*log(2)
        """
        if self.observed is None:
            raise Undefined("a count table does not show what came before each transition; give sequences")
        lower = self.order if order is None else read_order(order, "order", least=0)
        test = order_test(
            self.observed[1], lower, lower + 1 if against is None else read_order(against, "against", least=0)
        )
        return test if part is None else test.part(part)

    def __repr__(self) -> str:
        total = sum(estimation.totals(self.stored.all_rows), ZERO)
        return f"Counts({total} transitions, states=[{listed(self.states)}], convention={self.convention})"

    def on(self, region: Region) -> Self:
        return self

    def _totals(self, rows: list[Row]) -> Vector:
        return results.vector(self.stored, dict(enumerate(estimation.totals(rows))), self.stored.region)

    def _proportions(self) -> Definition:
        table = self.stored

        def share(source: Label, destination: Label) -> Term | None:
            row = table.row(table.states.position(source))
            count = row.get(table.states.position(destination), ZERO)
            return Term(1 / sum(row.values(), ZERO), entry_name("N", source, destination), count) if row else None

        return equations.direct("P", "the division of each count by its source's total", share)

    def read_pseudocounts(self, given: Any) -> list[Row]:
        if given is None:
            return []
        size = len(self.stored)
        results.check_size(size, size)
        is_table = is_list(given) or (isinstance(given, str) and given.lstrip().startswith("["))
        with located("pseudocounts"):
            table = arguments.matrix(self.stored, given if is_table else [[given] * size] * size, self.stored.states)
            return _as_counts(table).all_rows

    def _supplied(self, given: Any) -> dict[int, Row]:
        if given is not None and not isinstance(given, Mapping):
            raise InvalidInput("rows: map each state to the law of the next, as in {c = [0, 0, 1]}")
        supplied = {}
        for label, law in (given or {}).items():
            row, region = arguments.weights(self.stored, law, f"rows: {label}", counts=False)
            if region.symbols:
                raise InvalidInput(f"rows: {label}: give numbers, not symbols")
            supplied[arguments.state(self.stored, label, "rows")] = row
        return supplied


def _sequences_from(given: Any, states: States, column: Column, by: Column, time: Column) -> list[list[Label]]:
    if isinstance(given, PathLike) or is_frame(given):
        return [items_of(each) for each in read_observed(given, Values(states), column, by, time)]
    if (column, by, time) != (None, None, None):
        raise InvalidInput("`column`, `by` and `time` go with a data frame, or with the Path of a file")
    if isinstance(given, list) and any(isinstance(item, PathLike) for item in given):
        sources = (item if isinstance(item, PathLike) else [item] for item in given)
        return [each for source in sources for each in _sequences_from(source, states, None, None, None)]
    return sequences_in(given, states)


def _between_gaps(sequences: list[list[Label]], states: States) -> tuple[list[list[Label]], int]:
    """The stretches between missing values, and how many of those there are."""
    try:
        gaps = any(is_missing(label, states) for label in set(chain.from_iterable(sequences)))
    except TypeError:  # A label that cannot be one, which is refused by name later.
        return sequences, 0
    if not gaps:
        return sequences, 0
    runs = (groupby(sequence, lambda label: is_missing(label, states)) for sequence in sequences)
    stretches = [[_whole(label) for label in run] for each in runs for is_gap, run in each if not is_gap]
    return stretches, sum(map(len, sequences)) - sum(map(len, stretches))


def _whole(label: Label) -> Label:
    """An array with a gap in it holds its whole numbers as floats."""
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _as_counts(table: StoredChain) -> StoredChain:
    if table.formulas:
        raise InvalidInput(
            f"counts are rational numbers, not symbols such as {listed(map(brief, table.formulas))}; "
            "if those are labels, the table has a column too many or lacks a row"
        )
    if None in table.rows:
        raise InvalidInput(f"a count cannot be {Special.UNDETERMINED}; write 0 if nothing was observed")
    for flaw in sign_flaws(table):
        raise InvalidInput(f"{flaw.explanation} A count is at least 0.")
    return table


def _from_table(initial: Any = None, **keys: Any) -> Counts:
    defaults: dict[str, Any] = {key: keys.pop(key) for key in ("pseudocounts", "rows") if key in keys}
    if "matrix" in keys and "order" in keys:
        raise InvalidInput("order: a count table does not show what came before each transition; give sequences")
    counts = Counts(**keys) if "matrix" in keys else Counts.from_sequences(**keys)
    counts.estimate_defaults = defaults
    counts.chain = counts.estimate().starting_from(initial)
    return counts


KIND = Kind(
    Counts,
    _from_table,
    sources=("matrix", "sequences"),
    options=("states", "convention", "order", "pseudocounts", "rows", "initial"),
)
