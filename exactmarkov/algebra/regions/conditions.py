"""Conditions on symbols, such as 1 - p > 0, and the points that meet them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from flint import fmpq

from exactmarkov.algebra.numbers.entries import to_text
from exactmarkov.algebra.numbers.formulas import (
    RationalFunction,
    Scalar,
    as_scalar,
    atoms_in,
    denominator_of,
    substitute,
)

Signs: TypeAlias = frozenset[int]
ANY_SIGN: Signs = frozenset({-1, 0, 1})
RELATIONS: dict[str, Signs] = {
    "<": frozenset({-1}),
    "<=": frozenset({-1, 0}),
    "=": frozenset({0}),
    "!=": frozenset({-1, 1}),
    ">=": frozenset({0, 1}),
    ">": frozenset({1}),
}
_RELATION_OF = {signs: relation for relation, signs in RELATIONS.items()}


class Irrational(NamedTuple):
    """A coordinate that exists and is algebraic, known here by its leading digits."""

    digits: str

    def __str__(self) -> str:
        return f"{self.digits}… (irrational)"


Point: TypeAlias = Mapping[str, fmpq | Irrational]


def sign(value: fmpq) -> int:
    return (value > 0) - (value < 0)


class Condition(NamedTuple):
    """`value relation 0`. It is false wherever `value` is undefined."""

    value: Scalar
    relation: str

    @property
    def signs(self) -> Signs:
        return RELATIONS[self.relation]

    @property
    def symbols(self) -> frozenset[str]:
        return self.value.symbols if isinstance(self.value, RationalFunction) else frozenset()

    def negated(self) -> Condition:
        return Condition(self.value, _RELATION_OF[ANY_SIGN - self.signs])

    def is_met(self, at: Mapping[str, fmpq]) -> bool:
        try:
            value = substitute(self.value, at)
        except ZeroDivisionError:
            return False
        return isinstance(value, fmpq) and sign(value) in self.signs

    @property
    def sides(self) -> tuple[Scalar, str, Scalar]:
        """As people write it: positive terms on the left, with a lone symbol's coefficient divided out."""
        value, signs = self.value, self.signs
        if not isinstance(value, RationalFunction) or not value.denominator.is_constant():
            return value, self.relation, fmpq(0)
        top = value.numerator
        if top.leading_coefficient() < 0:
            top, signs = -top, frozenset(-each for each in signs)
        positive = {powers: c for powers, c in top.terms() if c > 0 and any(powers)}
        left = top.context().from_dict(positive)
        scale = fmpq(left.leading_coefficient() if len(left) == 1 else 1)
        return as_scalar(left) / scale, _RELATION_OF[signs], as_scalar(left - top) / scale

    def __str__(self) -> str:
        left, relation, right = self.sides
        return f"{to_text(left)} {relation} {to_text(right)}"


def undefined_when(value: Scalar) -> list[Condition]:
    """Conditions of which one is met wherever the formula has no real value."""
    if not isinstance(value, RationalFunction):
        return []
    atoms = atoms_in([value]).values()
    poles = [Condition(denominator_of(each), "=") for each in (value, *(atom.argument for atom in atoms))]
    limited = {"log": "<=", "sqrt": "<"}
    return poles + [Condition(atom.argument, limited[atom.function]) for atom in atoms if atom.function in limited]


def rational_part(point: Point) -> dict[str, fmpq]:
    return {name: value for name, value in point.items() if isinstance(value, fmpq)}


def describe(point: Point) -> str:
    return ", ".join(f"{name} = {value}" for name, value in sorted(point.items()))
