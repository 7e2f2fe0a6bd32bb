"""Kernels that leave a target invariant, and ways to combine kernels. A target is a row of weights."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product
from math import prod
from typing import Any

from flint import fmpq

from exactmarkov.algebra.linear.solver import add_multiple
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar, symbol
from exactmarkov.algebra.radicals import magnitude
from exactmarkov.algebra.regions.conditions import Condition
from exactmarkov.algebra.regions.region import Region
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits
from exactmarkov.core.states import Label, States
from exactmarkov.errors import InvalidInput

# States that are tuples: of a product of chains, of a joint law's coordinates, or of the last few states seen.


class Joint(tuple[Any, ...]):
    """A tuple whose text, such as (a,b), has no quotes or spaces, so that files and commands can name it."""

    __slots__ = ()

    def __str__(self) -> str:
        return f"({','.join(map(str, self))})"


class JointStates(States):
    """Tuples match as text, coordinate by coordinate: (0, 1) and "(0, 1)" both find ("0", "1")."""

    def find(self, label: Label) -> int | None:
        if (position := super().find(label)) is not None:
            return position
        if isinstance(label, str):
            return super().find(re.sub(r"\s*,\s*", ",", label.strip()))
        return super().find(str(Joint(label))) if isinstance(label, tuple) else None

    def at(self, positions: Iterable[int]) -> States:
        return JointStates(self.labels[position] for position in positions)


def joint_states(tuples: Iterable[Iterable[Label]]) -> States:
    return JointStates.distinct(map(Joint, tuples))


def metropolis_hastings(proposal: StoredChain, target: Row) -> StoredChain:
    """Accept a move with probability min(1, r), where r = π(j) Q(j → i) / (π(i) Q(i → j))."""

    def kept(offered: Scalar, returning: Scalar) -> Scalar:
        excess = offered - returning
        if isinstance(excess, fmpq):
            return returning if excess > 0 else offered
        return (offered + returning - magnitude(proposal.region, excess)) / 2

    return _accepting(proposal, target, kept)


def barker(proposal: StoredChain, target: Row) -> StoredChain:
    """Accept a move with probability r / (1 + r)."""
    totals = []

    def kept(offered: Scalar, returning: Scalar) -> Scalar:
        totals.append(offered + returning)
        return offered * returning / totals[-1]

    model = _accepting(proposal, target, kept)
    return replace(model, region=model.region.excluding_zeros(totals, "a move is never proposed either way"))


def _accepting(proposal: StoredChain, target: Row, kept: Callable[[Scalar, Scalar], Scalar]) -> StoredChain:
    """`kept` gives P(i → j) from Q(i → j) and r·Q(i → j). A state of weight 0 accepts every move."""
    offers, rows = proposal.all_rows, []
    for i, row in enumerate(offers):
        if i in target:
            returns = ((j, x, offers[j].get(i)) for j, x in row.items() if j != i and j in target)
            row = {j: kept(x, back * target[j] / target[i]) for j, x, back in returns if back is not None}
            if rejected := ONE - sum(row.values(), ZERO):
                row[i] = rejected
        rows.append(row)
    return _with_rows(proposal, rows)


def resampling(states: States, target: Row, region: Region, block: Sequence[int]) -> StoredChain:
    """Draw the coordinates in `block` from their law given the rest; uniformly, where the rest has weight 0."""
    others = [k for k in range(len(states[0])) if k not in block]
    fibres: dict[tuple[Any, ...], list[int]] = {}
    for i, label in enumerate(states):
        fibres.setdefault(tuple(label[k] for k in others), []).append(i)
    limits.BUILT_TRANSITIONS.check(sum(len(fibre) ** 2 for fibre in fibres.values()), "this update")
    rows: list[Row | None] = [None] * len(states)
    for fibre in fibres.values():
        law = normalized({i: target[i] for i in fibre if i in target} or dict.fromkeys(fibre, ONE))
        for i in fibre:
            rows[i] = law
    return StoredChain(states, rows, region)


def normalized(weights: Row) -> Row:
    total = sum(weights.values(), ZERO)
    return {i: weight / total for i, weight in weights.items()}


def identity(model: StoredChain) -> StoredChain:
    return replace(model, rows=[{i: ONE} for i in range(len(model))])


def mixture(kernels: Sequence[StoredChain], weights: Row) -> StoredChain:
    """Here and below the kernels share a region, and the first gives the convention."""
    rows: list[Row] = [{} for _ in kernels[0].rows]
    for index, weight in weights.items():
        for row, part in zip(rows, kernels[index].all_rows, strict=True):
            add_multiple(row, weight, part)
    return _with_rows(kernels[0], rows)


def composition(kernels: Sequence[StoredChain]) -> StoredChain:
    """A step of each in turn. It is built from the last, so that equal rows, as in Gibbs updates, are done once."""
    rows, size = kernels[-1].all_rows, len(kernels[0])
    for kernel in kernels[-2::-1]:
        distinct = {id(row): row for row in kernel.all_rows}
        bound = sum(min(size, sum(len(rows[k]) for k in row)) for row in kernel.all_rows)
        limits.BUILT_TRANSITIONS.check(bound, "this composition")
        products: dict[int, Row] = {key: {} for key in distinct}
        for key, row in distinct.items():
            for k, entry in row.items():
                add_multiple(products[key], entry, rows[k])
        rows = [products[id(row)] for row in kernel.all_rows]
    return _with_rows(kernels[0], rows)


def tensor_product(kernels: Sequence[StoredChain]) -> StoredChain:
    """Independent chains that all move at once."""
    limits.BUILT_TRANSITIONS.check(prod(sum(map(len, kernel.all_rows)) for kernel in kernels), "this product")
    rows: list[Row] = [{0: ONE}]
    for kernel in kernels:
        rows = [outer(left, right, len(kernel)) for left, right in product(rows, kernel.all_rows)]
    return replace(kernels[0], states=joint_states(product(*(kernel.states for kernel in kernels))), rows=rows)


def outer(left: Row, right: Row, width: int) -> Row:
    return {i * width + j: x * y for i, x in left.items() for j, y in right.items()}


def on_one_region(kernels: Sequence[StoredChain]) -> list[StoredChain]:
    """The kernels on the parameter values that they all allow. Symbols with one name are one symbol."""
    region = reduce(_intersection, (kernel.region for kernel in kernels))
    if region.find() is None:
        raise InvalidInput("no values of the symbols meet the conditions of all the kernels")
    return [kernel.on(region) for kernel in kernels]


def _intersection(first: Region, second: Region) -> Region:
    equations = (Condition(symbol(name) - value, "=") for name, value in second.definitions.items())
    return replace(
        first.where(*second.conditions, *equations),
        implied=frozenset(c for c in first.implied | second.implied if _is_never_stated(c, first, second)),
        exclusions=tuple(dict.fromkeys(first.exclusions + second.exclusions)),
        sympy_symbols={**second.sympy_symbols, **first.sympy_symbols},
        rounding=first.rounding + second.rounding,
    )


def _is_never_stated(condition: Condition, *regions: Region) -> bool:
    return all(condition not in region.stated().conditions for region in regions)


def _with_rows(model: StoredChain, rows: Sequence[Row]) -> StoredChain:
    """In the stored form: in state order, and without entries that vanish throughout the region."""
    distinct = {id(row): row for row in rows}
    tidy = {key: {j: row[j] for j in sorted(row) if row[j]} for key, row in distinct.items()}
    return replace(model, rows=[tidy[id(row)] for row in rows]).on(model.region)
