"""The arguments of asks, in any of the forms that Python, problem files and the command line give them."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any, cast

from flint import fmpq

from exactmarkov.algebra.linear.enclosing import enclosing
from exactmarkov.algebra.linear.solver import inner, transposed
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.entries import Special, brief
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar
from exactmarkov.algebra.regions.conditions import Condition, describe, undefined_when
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.values import Matrix, Vector
from exactmarkov.asks.verdicts import decide
from exactmarkov.chains.building.matrices import check_convention, reader_for
from exactmarkov.chains.building.validation import normalized_floats
from exactmarkov.chains.maths import numbered, stationary
from exactmarkov.chains.maths.checks import distribution_flaws
from exactmarkov.chains.maths.kernels import joint_states
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits
from exactmarkov.core.states import Label, States
from exactmarkov.errors import (
    Error,
    InvalidInput,
    NoValue,
    Undecided,
    Undefined,
    Undetermined,
    listed,
    located,
    quoted,
    unknown,
)
from exactmarkov.io.grammar.reader import Reader
from exactmarkov.io.paste.labels import classes_in, labels_in, positions_in, read_states
from exactmarkov.io.paste.matrices import read_matrix
from exactmarkov.io.paste.rows import is_list, items_of, rows_of
from exactmarkov.io.paste.shapes import vector_cells

_UNDEFINED = "a formula given is undefined"
_TAKEN = (
    r"[XY](_?[0-9]*|_?[a-z])|T(_.*)?|hit|passage|visits|wait|cover|sum|product|min|max|mod|and|or|not|in|if|else|for"
)


def described(matrix: Any, states: Any, convention: Any, parameters: Any) -> tuple[Any, Any, Any]:
    """The states, convention and parameters of a new chain. One of our own matrices knows those that are left out."""
    if not isinstance(matrix, Matrix):
        return states, convention, parameters
    return (
        matrix.row_states if states is None else states,
        convention or matrix.convention,
        matrix.region.descriptions if parameters is None else parameters,
    )


def state(model: StoredChain, label: Label, name: str) -> int:
    """A state, by its label, by a formula, or by a name that a model file gives to it alone."""
    if (position := model.states.find(label)) is not None:
        return position
    with located(name):
        if (found := numbered.labels_by_formula(model, label)) is not None and len(found) == 1:
            label = found[0]
        if isinstance(label, str) and label in model.named_sets:
            if len(members := model.named_sets[label]) != 1:
                raise InvalidInput(f"the label {quoted(label)} marks {len(members):,} states; name one state")
            label = members[0]
        return model.states.position(label)


def optional_state(model: StoredChain, label: Label, name: str) -> int | None:
    return None if label is None else state(model, label, name)


def starts(model: StoredChain, given: Any) -> int | Sequence[int]:
    """One state, a list of them, or by default all."""
    if given is None:
        return range(len(model))
    if not isinstance(given, list) and _is_one_state(model, given):
        return state(model, given, "start")
    found = state_set(model, given, "start")
    if not found or len(set(found)) < len(found):
        raise InvalidInput("start: name a state, or list some once each")
    return found


def _is_one_state(model: StoredChain, given: Any) -> bool:
    if type(given) is int:
        return True
    with located("start"):
        found = numbered.labels_by_formula(model, given)
    return labels_in(given, model.states) == [given] if found is None else len(found) == 1


def state_set(model: StoredChain, given: Any, name: str) -> list[int]:
    """States, by their labels, by formulas, or by the names that a model file gives to sets of them."""
    if type(given) is list and set(map(type, given)) <= {int} and None not in (plain := model.states.find_all(given)):
        return cast(list[int], plain)
    with located(name):
        if (found := numbered.labels_by_formula(model, given)) is not None:
            return model.states.positions(found)
        labels, named = labels_in(given, model.states), model.named_sets
        if not named and isinstance(given, str):
            return positions_in(given, model.states)
        if named and str in map(type, labels):
            words = [label for label in labels if isinstance(label, str) and model.states.find(label) is None]
            for word in words:
                if word not in named and not word.isdecimal():
                    raise unknown("state or label", word, named)
            labels = [each for label in labels for each in (named.get(label, [label]) if label in words else [label])]
        return model.states.positions(labels)


def order(model: StoredChain, given: Any) -> list[int]:
    positions = state_set(model, given, "order")
    if sorted(positions) != list(range(len(model))):
        raise InvalidInput(f"order: list each of {listed(model.states)} exactly once")
    return positions


def partition(model: StoredChain, given: Any) -> list[list[int]]:
    with located("partition"):
        blocks = classes_in(given, model.states)
        if not all(blocks) or sorted(state for block in blocks for state in block) != list(range(len(model))):
            raise InvalidInput(f"put each of {listed(model.states)} in exactly one block, as in [[a, b], [c]]")
        return blocks


def whole_number(given: Any, name: str, limit: limits.Limit = limits.STEPS, *, least: int = 0) -> int:
    if type(given) is int and least <= given <= limit.most:
        return given
    with located(name):
        value = given if isinstance(given, fmpq) else Reader(Region()).scalar(given)
        if not isinstance(value, fmpq) or value.denominator != 1 or value < 0:
            raise InvalidInput(f"{quoted(given)} is not a whole number, 0 or more")
        limit.check(int(value.numerator), quoted(given))
        if value < least:
            raise InvalidInput(f"give {least:,} or more")
        return int(value.numerator)


def rational_above(given: Any, name: str, *, above: int, example: str) -> fmpq:
    with located(name):
        value = Reader(Region(), frozenset()).scalar(given)
        if not isinstance(value, fmpq) or value <= above:
            raise InvalidInput(f"give a rational number above {above}, such as {example}")
        return value


def steps(given: Any, region: Region | None = None) -> int:
    """A formula may use the symbols that have values on the region."""
    with located("n"):
        value = Reader(region).scalar(given) if region and region.definitions and type(given) is not int else None
    return whole_number(value if isinstance(value, fmpq) and value >= 0 and value.denominator == 1 else given, "n")


def time(given: Any, region: Region) -> Scalar:
    with located("t"):
        length = Reader(region, region.symbols).scalar(given)
        if region.find(Condition(length, "<")) is not None:
            raise InvalidInput("a time is at least 0")
        return length


def digits(given: Any) -> int | None:
    return None if given is None else whole_number(given, "digits", limits.SHOWN_DIGITS, least=1)


def cells_by_state(given: Any, states: States) -> dict[int, Any]:
    """A vector's cells by position. Labels, where it has them, outrank its order."""
    if isinstance(given, Vector):
        given = dict(zip(given.states, given.entries, strict=True))
    return vector_cells(given, states)


def vector(model: StoredChain, given: Any, name: str, region: Region, *, positive: bool = True) -> tuple[Row, Region]:
    """A vector's non-zero entries, and the region with any new symbols in it. A mapping may leave out zeros."""
    if isinstance(given, Vector):
        region = replace(region, sympy_symbols={**given.region.sympy_symbols, **region.sympy_symbols})
    reader, row = Reader(region), {}
    with located(name):
        for position, cell in cells_by_state(given, model.states).items():
            try:
                row[position] = reader.scalar(cell)
            except Error:
                with located(f"state {model.states[position]}"):
                    raise
        return _on_region({i: x for i, x in row.items() if x}, reader, positive)


def rewards(model: StoredChain, given: Any, region: Region) -> tuple[Row, Region]:
    """What each state earns in a step or, if the model holds rates, in a unit of time. Rewards may have any sign.

    They are given by state, as a matrix by transition, or by their name in the model.
    """
    named = {**model.named_rewards, **model.functions}
    if isinstance(given, str) and named and (given in named or given.isidentifier()):
        if given not in named:
            raise unknown("reward structure", given, named)
        given = named[given]
    given = list(map(given, model.states)) if callable(given) else given
    if not _is_table(given):
        return vector(model, given, "rewards", region, positive=False)
    with located("rewards"):
        if isinstance(given, Mapping):  # By source and then by destination, with zeros left out.
            cells = {model.states.position(label): cells_by_state(row, model.states) for label, row in given.items()}
            given = [[cells.get(i, {}).get(j, 0) for j in range(len(model))] for i in range(len(model))]
            model = replace(model, convention="rows")
        table = matrix(replace(model, region=region), given, model.states, positive=False)
    pairs = enumerate(zip(model.all_rows, table.all_rows, strict=True))
    means = {i: inner(row, earned) for i, (row, earned) in pairs}
    return {i: mean for i, mean in means.items() if mean}, table.region


def _is_table(given: Any) -> bool:
    """Whether it has several rows of several entries."""
    if isinstance(given, Matrix | Vector):
        return isinstance(given, Matrix)
    if isinstance(given, Mapping):
        return any(isinstance(row, Mapping) for row in given.values())
    with suppress(InvalidInput):
        rows = rows_of(given) if isinstance(given, str) or is_list(given) else []
        return len(rows) > 1 and all(len(row) >= len(rows) for row in rows) and not re.search("[=:]", str(rows[0]))
    return False


def with_functions(model: StoredChain, given: Any) -> StoredChain:
    """The model with named functions of the state, each given as a vector or a callable."""
    if not isinstance(given, Mapping):
        raise InvalidInput("functions: give each a name, and a value for each state, as in { g = [1, 2, 3] }")
    functions, region = dict(model.functions), model.region
    for name, values in given.items():
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or re.fullmatch(_TAKEN, name):
            raise InvalidInput(f"functions: {quoted(name)} cannot name a function; use a name such as g or cost")
        cells = list(map(values, model.states)) if callable(values) else values
        row, region = vector(model, cells, f"functions: {name}", region, positive=False)
        functions[name] = {model.states[i]: value for i, value in row.items()}
    for name in sorted(functions.keys() & region.symbols):
        raise InvalidInput(f"functions: {name} is a symbol of the model; choose another name")
    return replace(model, region=region, functions=functions)


def weights(model: StoredChain, given: Any, name: str, *, counts: bool) -> tuple[Row, Region]:
    """A law, which may be one state, `uniform` or `stationary`; or non-negative `counts` with any total."""
    if is_named_law(model, given):
        return _named_law(model, given, name)
    is_named = isinstance(given, str) and (given.isidentifier() or numbered.is_one_formula(model, given))
    if is_named or model.states.find(given) is not None:
        return {state(model, given, name): ONE}, model.region
    row, region = vector(model, given, name, model.region)
    if not counts and sum(row.values(), ZERO) != ONE:
        row = normalized_floats(row, cells_by_state(given, model.states)) or row
    flaws = (flaw for flaw in distribution_flaws(model, row) if not (counts and "sum" in flaw.facts))
    verdict = decide(replace(region, rounding=ZERO), flaws, "")
    if verdict.status != "holds":
        problem = InvalidInput if verdict.status == "fails" else Undecided
        raise problem(f"{name}: {verdict.explanation[0].lower()}{verdict.explanation[1:-1]}")
    return row, region


def is_named_law(model: StoredChain, given: Any) -> bool:
    return isinstance(given, str) and given in ("uniform", "stationary") and model.states.find(given) is None


def _named_law(model: StoredChain, given: str, name: str) -> tuple[Row, Region]:
    if given == "uniform":
        return dict.fromkeys(range(len(model)), ONE / len(model)), model.region
    region = model.generic_region
    try:
        with enclosing(None):
            return stationary.unique_law(model), region
    except Undetermined:
        raise
    except Undefined as error:
        raise InvalidInput(f"{name}: {error}") from None


def matrix(
    model: StoredChain, given: Any, states: States, convention: str | None = None, *, positive: bool = True
) -> StoredChain:
    """Any square matrix on `states`. A source whose entries are all `undetermined` has no row."""
    given = given if isinstance(given, Matrix) else getattr(given, "matrix", given)
    if isinstance(given, Matrix):
        convention, given = convention or given.convention, given.nested(lambda entry: entry)
    convention = check_convention(convention or model.convention)
    reader = Reader(model.region)
    with located("matrix"):
        found = read_matrix(given, list(states))
        cells, convention = found.dense_rows(), "rows" if found.is_oriented else convention
        sources = cells if convention == "rows" else zip(*cells, strict=True)
        unseen = {i for i, line in enumerate(sources) if all(str(x) == str(Special.UNDETERMINED) for x in line)}
        flat: Row = {}
        for i, line in enumerate(cells):
            known = [0 if (i if convention == "rows" else j) in unseen else cell for j, cell in enumerate(line)]
            entries = reader.scalars(known, f"row {i + 1}, column")
            flat |= {i * len(cells) + j: entry for j, entry in enumerate(entries) if entry}
        flat, region = _on_region(flat, reader, positive)
    rows: list[Row] = [{} for _ in cells]
    for place, entry in flat.items():
        rows[place // len(cells)][place % len(cells)] = entry
    rows = rows if convention == "rows" else transposed(rows)
    return StoredChain(states, [None if i in unseen else row for i, row in enumerate(rows)], region, convention)


def _on_region(row: Mapping[int, Scalar], reader: Reader, positive: bool) -> tuple[Row, Region]:
    undefined = [*reader.undefined, *(when for value in row.values() for when in undefined_when(value))]
    region = reader.region(row.values() if positive else ())
    # A new symbol keeps out of the ranges in which its roots and logarithms have no value.
    ranges = [when for when in undefined if when.relation != "=" and not when.symbols <= reader.given_symbols]
    region = region.where(*(when.negated() for when in ranges)).excluding(undefined, _UNDEFINED)
    if region.find() is None:
        raise NoValue("no values of its symbols make every non-zero entry defined and positive")
    return dict(row), region


# Reading a sampler's target: a weight for each state, or a joint table whose cells are the states.


def read_target(model: StoredChain, given: Any, parameters: Any = None) -> tuple[StoredChain, Row]:
    """The model on the parameter values at which the non-zero weights are positive, and those weights."""
    with located("target"):
        if all(isinstance(label, tuple) for label in model.states):
            given = _by_tuple(given, model.states)
        cells = list(map(given, model.states)) if callable(given) else given
    stated = model.region if parameters is None else reader_for(parameters, model.region).region()
    weights, region = vector(model, cells, "target", stated)
    for state, weight in weights.items():
        is_plainly_positive = isinstance(weight, fmpq) and weight > 0
        if not is_plainly_positive and (point := region.find(Condition(weight, "<"))) is not None:
            where = f" at {describe(point)}" if point else ""
            raise InvalidInput(f"target: the weight {brief(weight)} of state {model.states[state]} is negative{where}")
    weights = {state: weight for state, weight in weights.items() if not region.is_zero(weight)}
    if not weights:
        raise InvalidInput("target: every weight is 0; give some state a positive one")
    formulas = [weight for weight in weights.values() if not isinstance(weight, fmpq)]
    # What is built on these signs is wrong without them, so a value given later cannot override an assumed one.
    vanishing = [Condition(weight, "=") for weight in formulas]
    region = replace(region.without(vanishing, "a weight of the target vanishes"), implied=frozenset())
    return model.on(region), {state: region.reduce(weight) for state, weight in weights.items()}


def joint_table(given: Any, values: Any) -> States:
    """The tuples that a joint target is on."""
    with located("values"):
        if values is not None and not (is_list(values) and items_of(values)):
            raise InvalidInput("list the values of each coordinate, as in [[0, 1], [0, 1]]")
        axes = None if values is None else [read_states(axis) for axis in items_of(values)]
    with located("target"):
        if axes is None and callable(given):
            raise InvalidInput("a function needs `values`, those of each coordinate, as in [[0, 1], [0, 1]]")
        if axes is None and not _is_labelled(given):
            axes = [States(range(length)) for length in _flattened(given)[0]]
        if axes is not None:
            limits.BUILT_TRANSITIONS.check(prod(map(len, axes)), "the table")
        states = joint_states(product(*axes) if axes else (labels_in(key) for key, _ in given.items()))
        if len({len(label) for label in states}) != 1:
            raise InvalidInput("give weights to tuples that all have the same number of coordinates")
        return states


def _is_labelled(given: Any) -> bool:
    return isinstance(given, Mapping | Vector)


def _by_tuple(given: Any, states: States) -> Any:
    """A table as a flat list, or a mapping with keys such as "0, 1" respelled as the states are."""
    if isinstance(given, Mapping):
        keys = [key if states.find(key) is not None else f"({','.join(map(str, labels_in(key)))})" for key in given]
        if len(set(keys)) < len(keys):
            raise InvalidInput("a state is given twice; give each one value")
        return dict(zip(keys, given.values(), strict=True))
    if callable(given) or _is_labelled(given):
        return given
    shape, cells = _flattened(given)
    if sum(length > 1 for length in shape) > 1:
        axes = [list(dict.fromkeys(axis)) for axis in zip(*states, strict=False)]
        if shape != list(map(len, axes)) or any(a != b for a, b in zip(product(*axes), states, strict=False)):
            size = " × ".join(map(str, shape))
            raise InvalidInput(f"the states {listed(states, 4)} are not the cells of a {size} table, in order")
    return cells


def _flattened(table: Any) -> tuple[list[int], list[Any]]:
    """The shape of a table with any number of dimensions, and its cells with the last index running fastest."""
    if isinstance(table, str):
        rows = rows_of(table)
        table = rows[0] if len(rows) == 1 else rows
    shape: list[int] = []
    cells = [table]
    while any(map(is_list, cells)):
        lines = [items_of(cell) if is_list(cell) else [] for cell in cells]
        if len({len(line) for line in lines}) > 1 or not lines[0]:
            raise InvalidInput("the table's rows differ in length, or are empty; write 0 for an impossible cell")
        shape, cells = [*shape, len(lines[0])], [cell for line in lines for cell in line]
    if not shape:
        raise InvalidInput(f"{quoted(table)} is not a table of weights; write one like [1 2; 3 4]")
    return shape, cells
