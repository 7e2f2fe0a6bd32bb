"""`Counts`: observed transitions, and the exact estimate that they give."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, groupby
from os import PathLike
from typing import Any, Self

from flint import fmpq

from exactmarkov.api import arguments, results
from exactmarkov.api.chain import Chain
from exactmarkov.api.orders import OrderTest, on_tuples, read_order
from exactmarkov.asks import ask
from exactmarkov.chains import drafts, equations, estimation
from exactmarkov.chains.model import Model
from exactmarkov.chains.stochastic import sign_flaws
from exactmarkov.chains.validation import AMBIGUOUS
from exactmarkov.domains.functions import ZERO
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import Special, brief
from exactmarkov.errors import InvalidInput, Undefined, listed, located
from exactmarkov.linalg.solver import Row, transposed
from exactmarkov.notes import noting
from exactmarkov.reading.labels import is_missing, read_states, sequences_in
from exactmarkov.reading.layout import is_list, items_of
from exactmarkov.reading.matrices import read_matrix
from exactmarkov.reading.observed import Column, Values, is_frame, read_observed
from exactmarkov.showing import ShownModel
from exactmarkov.states import Label, States
from exactmarkov.values import Definition, Matrix, Term, Vector, entry_name
from exactmarkov.verdict import Verdict


class Counts(ShownModel):
    """How often each transition was observed.

    `convention` is "rows" for matrix[from][to] and "columns" for matrix[to][from]. Sums cannot tell which is meant,
    so it may be left out only if the table is symmetric.

    >>> Counts([[3, 1], [1, 5]], convention="rows").estimate(convention="columns").matrix
    Matrix([3/4, 1/6; 1/4, 5/6])
    """

    _visits: Row | None = None
    _observed: tuple[Model, list[list[int]]] | None = None  # The table of order 1, and the sequences as positions.
    _order = 1
    notes: tuple[str, ...] = ()  # How the sequences were read.

    def __init__(self, matrix: Any, states: Any = None, convention: str | None = None) -> None:
        found = read_matrix(matrix, states)
        for cell in found.cells:
            if isinstance(cell, str) and re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", cell.strip()):
                raise InvalidInput(f"the count {cell} has two readings; write it without a thousands separator")
        draft = drafts.from_matrix(found, None, None)
        self._table = _as_counts(draft.reading("rows" if convention is None else convention))
        if convention is None and self._table.rows != draft.reading("columns").rows:
            raise InvalidInput(f"a count table does not show which way it runs; {AMBIGUOUS}")

    @classmethod
    def from_sequences(
        cls,
        sequences: Any,
        states: Any = None,
        convention: str = "rows",
        order: Any = 1,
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
        counts._table = Model(labels, rows, Region(), drafts.check_convention(convention))
        counts._visits = {state: fmpq(visits) for state, visits in Counter(chain.from_iterable(paths)).items()}
        counts._observed, counts._order = (counts._table, paths), read_order(order, "order", least=1)
        if counts._order > 1:
            counts._table, counts._visits = on_tuples(counts._table, paths, counts._order)
        return counts

    @property
    def states(self) -> tuple[Label, ...]:
        return self._table.states.labels

    @property
    def convention(self) -> str:
        return self._table.convention

    @ask("numbers")
    def transition_counts(self) -> Matrix:
        """The count table."""
        return results.matrix(self._table, self._table.rows, self._table.region)

    @ask("numbers")
    def state_counts(self) -> Vector:
        """The visits to each state, the last of each sequence included. Raises `Undefined` for a bare table."""
        if self._visits is None:
            raise Undefined("a count table does not say where its sequences end; ask source_totals, or give sequences")
        return results.vector(self._table, self._visits, self._table.region)

    @ask("numbers")
    def source_totals(self) -> Vector:
        """The transitions observed out of each state."""
        return self._totals(self._table.all_rows)

    @ask("numbers")
    def destination_totals(self) -> Vector:
        """The transitions observed into each state."""
        return self._totals(transposed(self._table.all_rows))

    @ask("numbers")
    def estimate(self, convention: str | None = None, pseudocounts: Any = None, rows: Any = None) -> Chain:
        """Each count divided by its source's total. A state never left is undetermined, unless it is given a row.

        Args:
            convention: that of the result, by default the table's.
            pseudocounts: one number to add to every count, or a table of them laid out like the counts.
            rows: for states never left, the law of the next state, as in {"c": {"c": 1}}.
        """
        table = self._table
        if self._observed is None or self._order == 1 or pseudocounts is None:
            model = estimation.estimate(table, self._pseudocounts(pseudocounts), self._supplied(rows))
        elif rows is None:
            model = estimation.estimate(on_tuples(*self._observed, self._order, pseudocounts)[0], [], {})
        else:
            raise InvalidInput("above order 1, give `pseudocounts` or `rows`, not both")
        estimate = Chain._of(replace(model, convention=drafts.check_convention(convention or table.convention)))
        estimate._definition = self._proportions() if pseudocounts is None else None
        return estimate

    @ask("yes/no")
    def audit(self, matrix: Any = None, convention: str | None = None) -> Verdict:
        """Whether a matrix, by default our own, is this table's estimate. `.parts` has a verdict for each check.

        The checks are the layout, the denominators, the sums, and that the observed source totals reproduce the
        observed destination totals. `convention` is the matrix's, by default the table's.

        >>> Counts([[3, 1], [1, 5]], convention="rows").audit("[3/4 1/4; 1/6 5/6]", "columns").parts["layout"]
        fails: The matrix is transposed: it does not have a column for each source.
        """
        table = self._table
        if matrix is None:
            return estimation.audit(table, self.estimate(convention)._model)
        return estimation.audit(table, arguments.matrix(table, matrix, table.states, convention))

    @ask("parts")
    def order_test(self, order: Any = None, against: Any = None, part: str | None = None) -> Any:
        """The likelihood-ratio test of `order` against a higher one, or one `part` of it. It is never a proof.

        `order` is by default that of the counts, and 0 means independent draws; `against` is by default the next.

        >>> Counts.from_sequences("a a b b a a b b a a").order_test().exact_statistic
        16*log(2)
        """
        if self._observed is None:
            raise Undefined("a count table does not show what came before each transition; give sequences")
        lower = self._order if order is None else read_order(order, "order", least=0)
        test = OrderTest(
            self._observed[1], lower, lower + 1 if against is None else read_order(against, "against", least=0)
        )
        return test if part is None else test._part(part)

    def __repr__(self) -> str:
        total = sum(estimation.totals(self._table.all_rows), ZERO)
        return f"Counts({total} transitions, states=[{listed(self.states)}], convention={self.convention})"

    _region = _generic_region = Region()  # Counts have no symbols.

    def _on(self, region: Region) -> Self:
        return self

    def _totals(self, rows: list[Row]) -> Vector:
        return results.vector(self._table, dict(enumerate(estimation.totals(rows))), self._table.region)

    def _proportions(self) -> Definition:
        table = self._table

        def share(source: Label, destination: Label) -> Term | None:
            row = table.row(table.states.position(source))
            count = row.get(table.states.position(destination), ZERO)
            return Term(1 / sum(row.values(), ZERO), entry_name("N", source, destination), count) if row else None

        return equations.direct("P", "the division of each count by its source's total", share)

    def _pseudocounts(self, given: Any) -> list[Row]:
        if given is None:
            return []
        size = len(self._table)
        results.check_size(size, size)
        is_table = is_list(given) or (isinstance(given, str) and given.lstrip().startswith("["))
        with located("pseudocounts"):
            table = arguments.matrix(self._table, given if is_table else [[given] * size] * size, self._table.states)
            return _as_counts(table).all_rows

    def _supplied(self, given: Any) -> dict[int, Row]:
        if given is not None and not isinstance(given, Mapping):
            raise InvalidInput("rows: map each state to the law of the next, as in {c = [0, 0, 1]}")
        supplied = {}
        for label, law in (given or {}).items():
            row, region = arguments.weights(self._table, law, f"rows: {label}", counts=False)
            if region.symbols:
                raise InvalidInput(f"rows: {label}: give numbers, not symbols")
            supplied[arguments.state(self._table, label, "rows")] = row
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


def _as_counts(table: Model) -> Model:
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
