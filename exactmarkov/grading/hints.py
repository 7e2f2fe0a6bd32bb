"""Where a wrong answer goes wrong, in words that do not give the key away.

A hint holds only the student's own numbers. It names an equation but never works it out: one side would often be the
true value, and its coefficients are the matrix, which may be the answer to another question.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from flint import fmpq

from exactmarkov.domains.conditions import Point, describe
from exactmarkov.domains.functions import ZERO, symbols_in
from exactmarkov.domains.scalars import as_written
from exactmarkov.errors import listed
from exactmarkov.grading.asking import Asked
from exactmarkov.grading.slips import Law, excess
from exactmarkov.problems.claimed import Claim, place
from exactmarkov.problems.refutation import broken_sides
from exactmarkov.states import Label
from exactmarkov.values import Array, Equation, entry_name

NOT_RIGHT = "That is not right."
WRONG_SHAPE = "It does not have the right number of entries, or of rows."
_MOST_EQUATIONS = 30
_SET_SLIPS = {"extra": "has a state that does not belong", "missing": "leaves a state out"}
_FORMS = {  # Of an entry's own equation, by its title or the entry's symbol.
    "the one-step equation": "x(n, j) = Σ x(n − 1, i)·P(i → j)",
    "Kac's formula": "m(i) = 1/π(i)",
    "the rule of conditioning": "P(A | B) = P(A and B)/P(B)",
    "π": "π(j) = Σ π(i)·P(i → j)",
    "h": "h(i) = Σ P(i → j)·h(j)",
    "k": "k(i) = 1 + Σ P(i → j)·k(j)",
    "t": "t(i) = 1 + Σ P(i → j)·t(j)",
    "N": "N = I + QN",
    "B": "B = R + QB",
    "α": "α(t, j) = Σ α(t − 1, i)·P(i → j)·P(yₜ | j)",
    "β": "β(t, i) = Σ P(i → j)·P(yₜ₊₁ | j)·β(t + 1, j)",
}


def for_figures(asked: Asked, claim: Claim, truth: Array, laws: Sequence[Law], wrong: Sequence[int], at: Point) -> str:
    """`wrong` has the positions of the wrong entries, and `at` is a point at which one of them is wrong."""
    broken = next(_invariants(asked, claim, truth, laws), None) or _equation(asked, claim, truth, wrong, at)
    sentences = [broken or NOT_RIGHT]
    if truth.axes:
        name = name_of(truth, list(truth.entry_labels())[wrong[0]])
        sentences.append(f"The first wrong figure is {place(truth.shape, wrong[0])}, {name}.")
    if at and symbols_in([*truth.entries, *(each.value for each in claim.figures.values())]):
        sentences.append(f"Try it at {describe(at)}.")
    return " ".join(sentences)


def name_of(truth: Array, labels: Sequence[Label]) -> str:
    symbol = truth.definition.symbol if truth.definition else ""
    return entry_name("P" if symbol == "P^1" else symbol, *labels)


def for_others(claim: Claim, facts: Any) -> str:
    """From the witness against a claim that is not figures, or that has the wrong shape."""
    if "shape" in facts:
        return WRONG_SHAPE
    if "undefined" in facts:
        return "The formula is undefined on a whole range of the allowed values."
    if claim.kind == "states":
        slips = [words for key, words in _SET_SLIPS.items() if facts.get(key)]
        return f"It {', and '.join(slips)}." if slips else NOT_RIGHT
    if claim.kind == "classes" and "extra" in facts:
        return f"{{{listed(facts['extra'])}}} is not one of the classes, or is repeated."
    if claim.kind == "classes" and "missing" in facts:
        return "A class is missing."
    if claim.kind == "path" and "path" in facts:
        return "A path has one state for each observation."
    if claim.kind == "path" and "true" in facts:
        return "That path is impossible." if facts["claimed"] == ZERO else "Another path is more probable."
    return NOT_RIGHT


def _invariants(asked: Asked, claim: Claim, truth: Array, laws: Sequence[Law]) -> Iterator[str]:
    for law in laws:
        if excess(claim, law) is not None:
            figures: list[Any] = [claim.figures[i].value for i in law.positions]
            yield f"{law.name} sum to {as_written(sum(figures, ZERO))}, not 1."
    if asked.is_probability and asked.name != "distribution":  # That may be of counts.
        for figure in claim.figures.values():
            if isinstance(figure.value, fmpq) and not 0 <= figure.value <= 1:
                yield f"A probability lies between 0 and 1, and {figure.shown} does not."


def _equation(asked: Asked, claim: Claim, truth: Array, wrong: Sequence[int], at: Point) -> str | None:
    """The first equation that the claim breaks. One between claimed entries alone is best: the student can check it."""
    if truth.definition is None or truth.definition.symbol == "P^1":  # The matrix itself is given, not derived.
        return None
    symbol, labels = truth.definition.symbol, list(truth.entry_labels())
    claimed = {entry_name(symbol, *labels[position]): figure for position, figure in claim.figures.items()}
    fallback = None
    for position in wrong[:_MOST_EQUATIONS]:
        # An equation without terms states the value itself, and so may its title.
        for equation in (each for each in truth.definition.equations(*labels[position]) if each.terms):
            is_own = all(term.name in claimed for term in equation.terms)
            if (is_own or not fallback) and broken_sides(equation, claimed, at):
                if is_own:
                    return _breaks(asked, equation, symbol)
                fallback = _breaks(asked, equation, symbol)
    return fallback


def _breaks(asked: Asked, equation: Equation, symbol: str) -> str:
    form = _FORMS.get(equation.title, _FORMS.get(symbol)) if isinstance(equation.left, str) and asked.model else None
    return f"It breaks {equation.title}{f': {form}' if form else ''}."
