"""Reading a sampler's target: a weight for each state, or a joint table whose cells are the states."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

from flint import fmpq

from exactmarkov import limits
from exactmarkov.api import arguments
from exactmarkov.chains.drafts import reader_for
from exactmarkov.chains.model import Model
from exactmarkov.chains.tuples import joint_states
from exactmarkov.domains.conditions import Condition, describe
from exactmarkov.domains.scalars import brief
from exactmarkov.errors import InvalidInput, listed, located, quoted
from exactmarkov.linalg.solver import Row
from exactmarkov.reading.labels import labels_in, read_states
from exactmarkov.reading.layout import is_list, items_of, rows_of
from exactmarkov.states import States
from exactmarkov.values import Vector


def read_target(model: Model, given: Any, parameters: Any = None) -> tuple[Model, Row]:
    """The model on the parameter values at which the non-zero weights are positive, and those weights."""
    with located("target"):
        if all(isinstance(label, tuple) for label in model.states):
            given = _by_tuple(given, model.states)
        cells = list(map(given, model.states)) if callable(given) else given
    stated = model.region if parameters is None else reader_for(parameters, model.region).region()
    weights, region = arguments.vector(model, cells, "target", stated)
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
