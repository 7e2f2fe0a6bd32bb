"""Exact results: a quantity, a vector or a matrix, labelled by states."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

from exactmarkov.algebra.numbers.entries import (
    Entry,
    Expression,
    Special,
    exact_form,
    settled,
    to_python,
    to_sympy,
    to_text,
)
from exactmarkov.algebra.numbers.formulas import ZERO, Scalar, symbols_in
from exactmarkov.algebra.numbers.reals import Deferred, Real
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.showing import ShownResult, as_latex
from exactmarkov.asks.types import Convention, Value
from exactmarkov.core import limits
from exactmarkov.core.states import Label, States
from exactmarkov.errors import InvalidInput, listed

if TYPE_CHECKING:
    from flint import fmpq
    from numpy.typing import DTypeLike, NDArray

    from exactmarkov.algebra.regions.region import Exclusion
    from exactmarkov.asks.verdicts import Verdict
    from exactmarkov.errors import Undecided

TIME_TABLES = ("α", "β", "γ", "δ", "filter")  # Their entries are named by a time and a state.


class Term(NamedTuple):
    coefficient: Scalar
    name: str
    truth: Entry


class Equation(NamedTuple):
    """`left = constant + the sum of the terms`, which the true values satisfy."""

    title: str
    left: str | Scalar  # The name of an entry, or a known value.
    terms: Sequence[Term] = ()
    constant: Entry = ZERO


class Definition(NamedTuple):
    """What makes the entries of a result right, so that a wrong figure can be shown the equation it breaks."""

    symbol: str
    equations: Callable[..., Iterable[Equation]]  # Those about the entry with given labels, its own first.
    dear: Callable[..., Iterable[Equation]] | None = None  # Those that were left out, since they need exact values.

    def put_off(self, is_affordable: Callable[[], bool]) -> Definition:
        """For entries that are `Deferred`. It only names them, unless a student's later answer needs the equations."""
        return Definition(self.symbol, lambda *_: (), lambda *at: self.equations(*at) if is_affordable() else ())


def entry_name(symbol: str, *labels: Label) -> str:
    joiner = ", " if symbol in TIME_TABLES else " → "
    return f"{symbol}({joiner.join(map(str, labels))})" if labels else symbol


@dataclass(frozen=True, eq=False, repr=False)
class Array(ShownResult):
    """Exact entries along labelled axes, valid on a region of the parameters."""

    axes: tuple[States, ...]
    entries: tuple[Entry, ...]
    region: Region
    definition: Definition | None = None
    plain: tuple[Entry, ...] | None = field(default=None, kw_only=True)  # The entries, made right at the exceptions.

    @property
    def exceptions(self) -> tuple[str, ...]:
        """Allowed parameter values at which these formulas may not apply."""
        return tuple(map(str, self.region.exclusions))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes))

    def entry_labels(self) -> Iterator[tuple[Label, ...]]:
        """The labels of each entry in turn, source before destination."""
        return product(*self.axes)

    def nested(self, convert: Callable[[Entry], Any]) -> Any:
        """The converted entries as nested lists."""
        return self._nested(self._converted(convert))

    def written(self, write: Callable[[Entry], str]) -> Any:
        """The same for text, unless there would be too much of it."""
        texts = self._converted(write)
        limits.TOTAL_DIGITS.check(sum(map(len, texts)), "the answer, which `digits` would shorten,")
        return self._nested(texts)

    def _converted(self, convert: Callable[[Entry], Any]) -> list[Any]:
        """A large matrix often repeats a few entries, and each is converted once."""
        entries = list(self.entries)
        converted = {key: convert(entry) for key, entry in dict(zip(map(id, entries), entries, strict=True)).items()}
        return list(map(converted.__getitem__, map(id, entries)))

    def _nested(self, values: list[Any]) -> Any:
        if len(self.axes) < 2:
            return values if self.axes else values[0]
        height, width = self.shape
        return [values[row * width : (row + 1) * width] for row in range(height)]

    def to_list(self) -> Any:
        return self._nested(list(map(self._public, self._plain_entries)))

    def to_sympy(self) -> Any:
        """An immutable SymPy matrix; a vector is one row. An undetermined entry is `nan`."""
        import sympy

        entries = [to_sympy(entry, self.region.sympy_symbols) for entry in self._plain_entries]
        return sympy.ImmutableMatrix(*(1, 1, *self.shape)[-2:], entries)

    def to_numpy(self, dtype: DTypeLike = float) -> NDArray[Any]:
        """A NumPy array of the nearest floats, or of the exact values with `dtype=object`."""
        import numpy

        if numpy.dtype(dtype).kind == "O":
            return numpy.array(self.to_list(), dtype)
        entries = self._plain_entries
        if symbols_in(entries) or any(isinstance(x, Expression) and not x.approximation() for x in entries):
            raise InvalidInput("symbols have no float value; substitute first, or pass dtype=object")
        absent = Special.UNDETERMINED, Special.NONEXISTENT
        return numpy.array(self.nested(lambda x: numpy.nan if x in absent else self._public(x)), dtype)

    def settled(self) -> Self:
        """With the entries that were put off worked out, where they are fractions of a reasonable length."""
        kinds = set(map(type, self.entries)) if type(self.entries) is tuple else ()  # Not of a lazy table.
        is_deferred = any(issubclass(kind, Deferred) for kind in kinds)
        return replace(self, entries=tuple(map(settled, self.entries))) if is_deferred else self

    def to_latex(self) -> str:
        rows = self.nested(as_latex) if len(self.axes) == 2 else [self.nested(as_latex)]
        return r"\begin{pmatrix} " + r" \\ ".join(" & ".join(row) for row in rows) + r" \end{pmatrix}"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.to_numpy(float if dtype is None else dtype)

    def _sympy_(self) -> Any:
        return self.to_sympy()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Array):
            return [*map(list, self.axes)] == [*map(list, other.axes)] and self._compared() == other._compared()
        if isinstance(other, list | tuple):
            return bool(self.to_list() == [list(item) if isinstance(item, list | tuple) else item for item in other])
        return NotImplemented

    def __hash__(self) -> int:
        return hash(self._compared())

    def _compared(self) -> tuple[Any, ...]:
        """Each entry exactly or, where that is not to be had, as its digits."""
        return tuple(x.to_mpmath() if isinstance(x, Real) else x for x in map(exact_form, self.entries))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"definition": None}

    @property
    def _plain_entries(self) -> tuple[Entry, ...]:
        return self.plain or self.entries

    def _taken(self, cells: Sequence[int]) -> dict[str, Any]:
        """The fields that hold entries, for those at some positions."""
        entries, plain = (each and tuple(map(each.__getitem__, cells)) for each in (self.entries, self.plain))
        return {"entries": entries, "plain": plain}

    def _public(self, entry: Entry) -> Value:
        value: Value = to_python(entry, self.region.sympy_symbols)
        return value


@dataclass(frozen=True, eq=False, repr=False)
class Quantity(Array):
    """One number. Python callers get its plain value; reports also need what it belongs to."""

    labels: tuple[Label, ...] = ()

    def entry_labels(self) -> Iterator[tuple[Label, ...]]:
        yield self.labels


class GeneralValue(Quantity, ABC):
    """A value for every size of a chain at once. A claim about it can be judged even if it has no known formula."""

    @abstractmethod
    def judge(self, claim: object, tolerance: fmpq | None) -> tuple[Verdict, str]:
        """The verdict on one formula, and how that was read."""

    @abstractmethod
    def reading(self, claim: object) -> str:
        """How `judge` reads a formula, without the work of judging it."""

    @property
    @abstractmethod
    def doubt(self) -> Undecided | None:
        """Why no formula is known."""

    @property
    @abstractmethod
    def left_out(self) -> tuple[Exclusion, ...]:
        """The parameter values that its formula does not speak for."""


class _Labelled(Array):
    def __len__(self) -> int:
        return len(self.axes[0])

    def reorder(self, order: Iterable[Label]) -> Self:
        """The same values with the states listed in another order: Sx for a vector, S M Sᵀ for a matrix."""
        labels = list(order)
        orders = [[axis.position(label) for label in labels] for axis in self.axes]
        for axis, positions in zip(self.axes, orders, strict=True):
            if sorted(positions) != list(range(len(axis))):
                raise InvalidInput(f"an order lists each of {listed(axis)} exactly once")
        cells = orders[0] if len(orders) == 1 else [i * len(labels) + j for i, j in product(*orders)]
        axes = tuple(axis.at(positions) for axis, positions in zip(self.axes, orders, strict=True))
        return replace(self, axes=axes, **self._taken(cells))


@dataclass(frozen=True, eq=False, repr=False)
class Vector(_Labelled):
    """An immutable value for each state. Index it by label; iterate over the values in state order."""

    leading: tuple[Label, ...] = ()  # The label of its row, if it is one row of a table.
    # Sets of states whose entries go without saying, such as the targets' hitting times. An answer may leave one out.
    evident: tuple[frozenset[Label], ...] = ()

    def entry_labels(self) -> Iterator[tuple[Label, ...]]:
        return ((*self.leading, label) for label in self.states)

    @property
    def states(self) -> tuple[Label, ...]:
        return self.axes[0].labels

    def __getitem__(self, label: Label) -> Value:
        return self._public(self._plain_entries[self.axes[0].position(label)])

    def __iter__(self) -> Iterator[Value]:
        return map(self._public, self._plain_entries)

    def items(self) -> Iterator[tuple[Label, Value]]:
        return zip(self.states, self, strict=True)

    def to_dict(self) -> dict[Label, Value]:
        return dict(self.items())

    def __repr__(self) -> str:
        pairs = zip(self.states, self.entries, strict=True)
        return "Vector(" + ", ".join(f"{label}: {to_text(entry)}" for label, entry in pairs) + ")"


@dataclass(frozen=True, eq=False, repr=False)
class Matrix(_Labelled):
    """An immutable table. Index it by `[row, column]` labels, or by `[row]` for a Vector; iterate over its rows."""

    convention: Convention = "rows"
    roles: tuple[str, str] = ("from", "to")  # Of the rows and the columns.

    @property
    def row_states(self) -> tuple[Label, ...]:
        return self.axes[0].labels

    @property
    def column_states(self) -> tuple[Label, ...]:
        return self.axes[1].labels

    def transpose(self) -> Matrix:
        """The same facts in the other convention."""
        width = self.shape[1]
        cells = [cell for column in range(width) for cell in range(column, len(self.entries), width)]
        other: Convention = "columns" if self.convention == "rows" else "rows"
        return replace(self, axes=self.axes[::-1], convention=other, roles=self.roles[::-1], **self._taken(cells))

    def entry_labels(self) -> Iterator[tuple[Label, ...]]:
        return (pair if self.convention == "rows" else pair[::-1] for pair in product(*self.axes))

    @overload
    def __getitem__(self, key: tuple[Label, Label]) -> Value: ...
    @overload
    def __getitem__(self, key: str | int) -> Vector: ...
    def __getitem__(self, key: Label) -> Value | Vector:
        rows, columns = self.axes
        if isinstance(key, tuple) and len(key) == 2 and rows.find(key) is None:
            return self._public(self._plain_entries[rows.position(key[0]) * len(columns) + columns.position(key[1])])
        return self._row(rows.position(key))

    def _row(self, position: int) -> Vector:
        columns = self.axes[1]
        start = position * len(columns)
        return Vector((columns,), region=self.region, **self._taken(range(start, start + len(columns))))

    def __iter__(self) -> Iterator[Vector]:
        return map(self._row, range(len(self)))

    def __repr__(self) -> str:
        return "Matrix([" + "; ".join(", ".join(row) for row in self.nested(to_text)) + "])"
