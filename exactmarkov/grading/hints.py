"""Where a wrong answer goes wrong, in words that do not give the key away.

A hint holds only the student's own numbers. It names an equation but never works it out: one side would often be the
true value, and its coefficients are the matrix, which may be the answer to another question.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from flint import fmpq

from exactmarkov.algebra.numbers.entries import as_written
from exactmarkov.algebra.numbers.formulas import ZERO, symbols_in
from exactmarkov.algebra.numbers.reals import Deferred
from exactmarkov.algebra.regions.conditions import Point, describe
from exactmarkov.asks.values import Array, Equation, entry_name
from exactmarkov.core.states import Label
from exactmarkov.errors import listed
from exactmarkov.grading import precision
from exactmarkov.grading.mistakes import Mistake
from exactmarkov.grading.slips import Law, excess, fits, last_places, orders, scales
from exactmarkov.grading.variations import Asked
from exactmarkov.problems.claims.entries import Figure
from exactmarkov.problems.claims.figures import broken_sides
from exactmarkov.problems.claims.reading import Claim, place
from exactmarkov.problems.claims.verdicts import agrees

NOT_RIGHT = "That is not right."
WRONG_SHAPE = "It does not have the right number of entries, or of rows."
_MOST_EQUATIONS = 30
_SET_SLIPS = {"extra": "has a state that does not belong", "missing": "leaves a state out"}
_FORMS = {  # Of an entry's own equation, by its title or the entry's symbol.
    "the one-step equation": "x(n, j) = Σ x(n − 1, i)·P(i → j)",
    "the average under the stationary law": "g = Σ π(i)·r(i)",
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


# Why an answer is wrong: a hint, and the mistakes that it is consistent with.


class Diagnoser:
    """For the wrong answers to one question."""

    def __init__(self, asked: Asked, truth: Any, mistakes: Sequence[Mistake], laws: Sequence[Law]) -> None:
        self._asked, self._truth, self._laws, self._tolerance = asked, truth, laws, asked.question.tolerance
        self._others = [each for each in mistakes if _first(each) is None]
        self._ranked = sorted((each for each in mistakes if _first(each) is not None), key=_first)
        self._firsts = list(map(_first, self._ranked))

    def of(self, claim: Claim, facts: Mapping[str, Any]) -> tuple[str, set[str]]:
        """`facts` are those of the verdict against the claim."""
        if isinstance(self._truth, Array) and "entry" in facts:
            return self.of_figures(claim, facts.get("at", {}))
        return for_others(claim, facts), self._known(precision.sharpened(claim))

    def of_figures(self, claim: Claim, at: Point) -> tuple[str, set[str]]:
        """For figures of the right shape, one of which is wrong at that point."""
        if claim.unneeded and claim.is_complete:
            evident = {position: Figure(entry, fmpq(0), "") for position, entry in enumerate(self._truth.entries)}
            claim = replace(claim, figures=evident | dict(claim.figures), unneeded=0)
        truth, tolerance, meant = self._truth, self._tolerance, precision.sharpened(claim)
        wrong = [i for i in sorted(claim.figures) if not fits(claim.figures[i], truth, i, tolerance)]
        tags = self._known(meant)
        if claim.is_complete:
            tags.update(last_places(claim, truth, wrong))
        if claim.is_complete and truth.axes:
            tags.update(scales(meant, truth, self._laws, wrong), orders(meant, truth, wrong, tolerance))
        return for_figures(self._asked, meant, truth, self._laws, wrong, at), tags

    def _known(self, claim: Claim) -> set[str]:
        """The mistakes whose value the claim gives. Only those whose first entry is near its own are tried."""
        if not claim.is_complete:
            return set()
        near, figure = self._ranked, claim.figures.get(0)
        if figure and type(figure.value) is fmpq and figure.span is None and self._tolerance is None:
            low, high = figure.value - figure.slack, figure.value + figure.slack
            near = near[bisect_left(self._firsts, low) : bisect_right(self._firsts, high)]
        return {tag for tag, value in (*near, *self._others) if self._gives(claim, value)}

    def _gives(self, claim: Claim, value: Any) -> bool:
        if claim.kind == "path" and not hasattr(value, "is_optimal"):
            return bool(claim.states.at(claim.value).labels == value)
        if claim.kind != "figures" or not isinstance(value, Array):
            return agrees(claim, value, self._tolerance)
        if len(claim.figures) != len(value.entries) or any(map(_is_lost_in_floats, value.entries)):
            return False
        is_alike = all(fits(figure, value, i, self._tolerance) for i, figure in claim.figures.items())
        return is_alike and claim.fits(value.shape)


def _is_lost_in_floats(entry: object) -> bool:
    """Whether it is too small for them. Balls would give its digits, but a hint is not worth their time."""
    rough = entry.rough if isinstance(entry, Deferred) else None
    return rough is not None and rough.contains(0) and 0 < rough.rad() < 1e-100


def _first(mistake: Mistake) -> Any:
    """The first entry of its value, if that is a rational number."""
    entries = mistake.value.entries if isinstance(mistake.value, Array) else ()
    return entries[0] if entries and type(entries[0]) is fmpq else None
