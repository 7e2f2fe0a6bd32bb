"""The door: a matrix or a list of transitions is read into a draft, which need not be a valid chain yet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from flint import fmpq

from exactmarkov.chains.model import Model
from exactmarkov.domains.functions import ZERO, RationalFunction, Scalar, atoms_in, symbols_in
from exactmarkov.domains.region import Region
from exactmarkov.errors import InvalidInput, listed, located, quoted, unknown
from exactmarkov.linalg.solver import Row, transposed
from exactmarkov.reading.labels import read_states
from exactmarkov.reading.layout import is_list, items_of, square_rows
from exactmarkov.reading.reader import Reader
from exactmarkov.reading.sympy_input import symbol_name
from exactmarkov.states import States

CONVENTIONS = ("rows", "columns")
PI_IS_TAKEN = "Note that pi is the constant 3.14…, so a parameter needs another name."


@dataclass(frozen=True)
class Draft:
    """A square matrix read by rows, and a way back to the cell in each row and column."""

    by_rows: Model
    cell: Callable[[int, int], Any]

    def reading(self, convention: str) -> Model:
        if check_convention(convention) == "rows":
            return self.by_rows
        return replace(self.by_rows, rows=transposed(self.by_rows.all_rows), convention="columns")

    def cells_from(self, model: Model, state: int) -> dict[int, Any]:
        """The cells behind one state's entries in a reading."""
        by_rows = model.convention == "rows"
        return {j: self.cell(state, j) if by_rows else self.cell(j, state) for j in model.row(state)}


def check_convention(convention: Any) -> str:
    if not isinstance(convention, str) or convention not in CONVENTIONS:
        raise unknown("convention", convention, CONVENTIONS)
    return convention


def from_matrix(matrix: Any, states: Any, parameters: Any) -> Draft:
    cells = square_rows(matrix)
    with located("states"):
        labels = States(range(len(cells))) if states is None else read_states(states)
    if len(labels) != len(cells):
        raise InvalidInput(f"there are {len(labels)} states ({listed(labels)}) but the matrix has {len(cells)} rows")
    reader = reader_for(parameters, Region())
    lines = (reader.scalars(line, f"row {i + 1}, column") for i, line in enumerate(cells))
    rows = [{j: entry for j, entry in enumerate(line) if entry} for line in lines]
    return Draft(_model(labels, rows, reader), lambda i, j: cells[i][j])


def from_transitions(transitions: Any, states: Any, parameters: Any) -> Draft:
    """Probabilities given twice for one pair of states are added."""
    if isinstance(transitions, Mapping | Set) or not is_list(transitions):
        raise InvalidInput("give the transitions as a list of (source, destination, probability)")
    triples = items_of(transitions)
    for number, triple in enumerate(triples, 1):
        if not isinstance(triple, tuple | list) or len(triple) != 3:
            raise InvalidInput(f"transition {number}, {quoted(triple)}, is not (source, destination, probability)")
    if not triples:
        raise InvalidInput("there are no transitions; give each as (source, destination, probability)")
    with located("states"):
        seen = (label for triple in triples for label in triple[:2])
        labels = States.seen_in(seen) if states is None else read_states(states)
    reader = reader_for(parameters, Region())
    rows: list[Row] = [{} for _ in labels]
    cells: list[dict[int, Any]] = [{} for _ in labels]
    entries = reader.scalars((triple[2] for triple in triples), "transition")
    for (source, destination, cell), entry in zip(triples, entries, strict=True):
        i, j = labels.position(source), labels.position(destination)
        if isinstance(entry, fmpq) and entry < ZERO:
            raise InvalidInput(f"the probability from {source} to {destination}, {entry}, is negative")
        rows[i][j], cells[i][j] = (rows[i][j] + entry, None) if j in rows[i] else (entry, cell)
        if not rows[i][j]:
            del rows[i][j]
    return Draft(_model(labels, rows, reader), lambda i, j: cells[i][j])


def assignments(given: Any) -> dict[str, Any]:
    """Unread values by symbol name, from a mapping or from text such as "p = 1/2, q = 1/3"."""
    if isinstance(given, str):
        pairs = [part.partition("=")[::2] for part in given.strip("{} ").split(",")]
    elif isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        raise InvalidInput(f"{quoted(given)} gives no values; write them like {{p = '1/2'}}")
    values = {symbol_name(name): cell for name, cell in pairs}
    if len(values) < len(pairs):
        raise InvalidInput("a symbol is given twice; give each one value")
    return values


def substituted(model: Model, at: Any, others: frozenset[str] = frozenset()) -> Model:
    """The model at given values, as in {"p": "1/2"} or "p = 1/2, q = 1/3". `others` are further known symbols."""
    region, known = model.region, model.region.symbols | symbols_in(model.formulas) | others
    reader, values = Reader(replace(region, definitions={})), {}
    for name, cell in assignments(at).items():
        if name not in known:
            raise unknown("symbol", name, sorted(known))
        with located(name):
            values[name] = reader.scalar(cell)
    if circular := symbols_in(values.values()) & values.keys():
        raise InvalidInput(f"a value mentions {listed(sorted(circular))}, which is being replaced; use a new symbol")
    result = replace(reader.region(), definitions=region.definitions, exclusions=())
    try:
        for name, value in values.items():
            result = result.defining(name, value)
        if result.find() is None:
            raise InvalidInput(f"those values are not allowed: the parameters must meet {listed(region.descriptions)}")
        return model.on(result)
    except ZeroDivisionError:
        raise InvalidInput("at those values an entry divides by zero") from None


def reader_for(parameters: Any, region: Region, *, binary: bool = False) -> Reader:
    """A reader on the part of the region that meets the conditions given."""
    reader = Reader(region, binary=binary)
    given: Iterable[Any] = () if parameters is None else parameters
    with located("parameters"):
        texts = list(given) if is_list(given) or isinstance(given, Set) else [given]
        reader.restrict([condition for text in texts for condition in reader.conditions(text)])
        if reader.region().find() is None:
            is_about_pi = "pi" in atoms_in(condition.value for condition in reader.region().conditions)
            hint = f". {PI_IS_TAKEN}" if is_about_pi else "; loosen or remove one"
            raise InvalidInput(f"no values meet all these conditions at once{hint}")
    return reader


def _model(states: States, rows: list[Row], reader: Reader) -> Model:
    formulas: dict[Scalar, None] = dict.fromkeys(
        entry for row in rows for entry in row.values() if isinstance(entry, RationalFunction)
    )
    stated, used = reader.region().symbols, symbols_in(formulas)
    for name, other in product(sorted(stated - used), sorted(used - stated)):
        if name.lower() == other.lower():
            raise InvalidInput(f"parameters: the condition is on {name}, but the matrix has {other}; spell them alike")
    region = reader.region(positive=formulas)
    if region.find() is None:
        raise InvalidInput("no values of the symbols make every non-zero entry positive; check the signs")
    return Model(states, rows, region).on(region)
