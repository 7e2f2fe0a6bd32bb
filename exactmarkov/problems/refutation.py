"""The defining equation that a wrong figure breaks."""

from collections.abc import Mapping
from typing import NamedTuple

from flint import fmpq

from exactmarkov.domains.functions import ONE, ZERO
from exactmarkov.domains.scalars import Entry, Special, as_written, operand
from exactmarkov.values import Array, Equation, entry_name

_MOST_TERMS_SHOWN = 8


class Figure(NamedTuple):
    value: Entry
    slack: fmpq  # How far from `value` it claims the truth may be.
    text: str


class Refutation(NamedTuple):
    text: str
    explanation: str


def broken_equation(truth: Array, figures: Mapping[int, Figure], wrong: int) -> Refutation | None:
    """An equation that the claim breaks by more than rounding; else one that the wrong entry breaks alone."""
    if truth.definition is None:
        return None
    labels = list(truth.entry_labels())
    claimed = {entry_name(truth.definition.symbol, *labels[position]): each for position, each in figures.items()}
    alone = {entry_name(truth.definition.symbol, *labels[wrong]): figures[wrong]._replace(slack=ZERO)}
    equations = list(truth.definition.equations(*labels[wrong]))
    attempts = (_tried(equation, values) for values in (claimed, alone) for equation in equations)
    return next(filter(None, attempts), None)


def _tried(equation: Equation, claimed: Mapping[str, Figure]) -> Refutation | None:
    left = claimed[equation.left] if isinstance(equation.left, str) else Figure(equation.left, ZERO, "")
    right, slack = equation.constant, left.slack
    for coefficient, name, truth in equation.terms:
        value, rounding, _ = claimed.get(name, (truth, ZERO, ""))
        if isinstance(value, Special) or isinstance(right, Special):
            right = value if isinstance(value, Special) else right
        else:
            right += coefficient * value
        slack += rounding * (abs(coefficient) if isinstance(coefficient, fmpq) else ONE)
    if left.value == right or (
        isinstance(left.value, fmpq) and isinstance(right, fmpq) and abs(left.value - right) <= slack
    ):
        return None
    text = _written(equation)
    others = ", with true values for the rest" if any(term.name not in claimed for term in equation.terms) else ""
    sides = f"the left is {as_written(left.value)} and the right {as_written(right)}{others}"
    return Refutation(text, f"It breaks {equation.title}, {text}: {sides}.")


def _written(equation: Equation) -> str:
    terms = [name if factor == ONE else f"{operand(factor)}·{name}" for factor, name, _ in equation.terms]
    if len(terms) > _MOST_TERMS_SHOWN:
        terms = [*terms[:3], "…", terms[-1]]
    constant = [as_written(equation.constant)] if equation.constant or not terms else []
    left = equation.left if isinstance(equation.left, str) else as_written(equation.left)
    return f"{left} = {' + '.join([*constant, *terms])}"
