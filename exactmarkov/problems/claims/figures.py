"""Checking claimed numbers entry by entry, and finding the defining equation that a wrong one breaks."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from flint import fmpq

from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.entries import SLIGHT, Entry, Special, as_written, brief, operand, slight_difference
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, RationalFunction, Scalar, atoms_in, substitute, symbols_in
from exactmarkov.algebra.numbers.rationals import to_decimal
from exactmarkov.algebra.numbers.reals import Complex, Deferred, Enclosure, Real
from exactmarkov.algebra.regions.conditions import Point, describe, rational_part
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.values import Array, Equation, entry_name
from exactmarkov.asks.verdicts import WITHIN_ROUNDING, Evidence, Verdict, fails, holds, undecided
from exactmarkov.errors import Ambiguous, LimitExceeded, Undecided
from exactmarkov.io.grammar.numbers import read_plain
from exactmarkov.problems.claims.entries import Figure, by_enclosure, figure_agrees, wrong_at
from exactmarkov.problems.claims.reading import Claim, place, wrong_shape

# The defining equation that a wrong figure breaks.

_MOST_TERMS_SHOWN = 8


class Refutation(NamedTuple):
    text: str
    explanation: str


def broken_equation(truth: Array, figures: Mapping[int, Figure], wrong: int, at: Point) -> Refutation | None:
    """An equation that the claim breaks by more than rounding; else one that the wrong entry breaks alone."""
    if truth.definition is None:
        return None
    labels = list(truth.entry_labels())
    claimed = {entry_name(truth.definition.symbol, *labels[position]): each for position, each in figures.items()}
    alone = {entry_name(truth.definition.symbol, *labels[wrong]): figures[wrong]._replace(slack=ZERO)}
    # Best is an equation between claimed entries only: then the claim refutes itself.
    equations = sorted(truth.definition.equations(*labels[wrong]), key=lambda each: _needs_truth(each, claimed))
    attempts = (_tried(equation, values, at) for values in (claimed, alone) for equation in equations)
    return next(filter(None, attempts), None)


def value_at(value: Entry, at: Point) -> Entry:
    return substitute(value, rational_part(at)) if isinstance(value, RationalFunction) else value


def _needs_truth(equation: Equation, claimed: Mapping[str, Figure]) -> bool:
    return any(term.name not in claimed for term in equation.terms)


def broken_sides(equation: Equation, claimed: Mapping[str, Figure], at: Point) -> tuple[Entry, Entry] | None:
    """The equation's left and right with the claimed figures put in, if they differ by more than rounding."""
    left, slack = claimed[equation.left][:2] if isinstance(equation.left, str) else (equation.left, ZERO)
    left, right = value_at(left, at), value_at(equation.constant, at)
    for factor, name, truth in equation.terms:
        value, rounding = claimed[name][:2] if name in claimed else (truth, ZERO)
        value, weight = value_at(value, at), substitute(factor, rational_part(at))
        if not isinstance(value, Scalar):
            right = value
        elif isinstance(right, Scalar):
            right += weight * value
        slack += rounding * (abs(weight) if isinstance(weight, fmpq) else ONE)
    if left == right or (isinstance(left, fmpq) and isinstance(right, fmpq) and abs(left - right) <= slack):
        return None
    return left, right


def _tried(equation: Equation, claimed: Mapping[str, Figure], at: Point) -> Refutation | None:
    if (values := broken_sides(equation, claimed, at)) is None:
        return None
    left, right = values
    text, others = _written(equation), " (with true values for the rest)" * _needs_truth(equation, claimed)
    sides = f"{'there ' if at else ''}the left is {as_written(left)} and the right {as_written(right)}{others}"
    if gap := slight_difference(left, right):
        sides = f"the two sides differ by about {gap.lstrip('-')}{others}"
    return Refutation(text, f"It breaks {equation.title}, {text}: {sides}.")


def _written(equation: Equation) -> str:
    terms = [name if factor == ONE else f"{operand(factor)}·{name}" for factor, name, _ in equation.terms]
    if len(terms) > _MOST_TERMS_SHOWN:
        terms = [*terms[:3], "…", terms[-1]]
    constant = [as_written(equation.constant)] if equation.constant or not terms else []
    left = equation.left if isinstance(equation.left, str) else as_written(equation.left)
    return f"{left} = {' + '.join([*constant, *terms])}"


# Checking claimed numbers, entry by entry.


_MOST_SOUGHT = 36
CLAIM_UNDEFINED = "the claimed formula is undefined"


class _Miss(NamedTuple):
    position: int
    figure: Figure
    at: Point


def agrees_with(claim: Claim, truth: Array, tolerance: fmpq | None) -> bool:
    """Whether every figure is right, with no explanation."""
    if not claim.figures or not claim.fits(truth.shape):
        return False
    region, entries = _where_defined(claim, truth), truth.entries
    for position, figure in claim.figures.items():
        if not figure_agrees(figure, entries[position], tolerance, region):
            return False
    return not claim.undefined or holds_where_defined("", region).status == "holds"


def holds_where_defined(explanation: str, region: Region) -> Verdict:
    """For a claim that is right wherever it has a value. Its exceptions must be thin."""
    whole = replace(region, exclusions=tuple(each for each in region.exclusions if each.reason != CLAIM_UNDEFINED))
    for where, reason in region.exclusions:
        if reason == CLAIM_UNDEFINED and not whole.is_thin(where):
            point = whole.find(where) or {}
            words = f"The claimed formula has no value where {where}, which is more than an exception."
            return fails(f"{words} Take {describe(point)}." if point else words, undefined=True, at=point)
    return holds(explanation, region)


def first_miss(claim: Claim, truth: Array, tolerance: fmpq | None) -> Point | None:
    """An allowed point at which a figure is wrong, with no explanation. The claim must have the right shape."""
    region = _where_defined(claim, truth)
    for position, figure in claim.figures.items():
        entry = truth.entries[position]
        if type(entry) is fmpq and type(figure.value) is fmpq and not region.free_symbols:
            if not figure_agrees(figure, entry, tolerance):
                return {}
        elif (point := wrong_at(figure, entry, tolerance, region)) is not None:
            return point
    return None


def _where_defined(claim: Claim, truth: Array) -> Region:
    if not claim.undefined:
        return truth.region
    return truth.region.without(claim.undefined, CLAIM_UNDEFINED)


def judge_figures(claim: Claim, truth: Array, tolerance: fmpq | None) -> Verdict:
    figures = claim.figures
    if not claim.fits(truth.shape):
        if _holds_every_entry(claim, truth, tolerance):
            shapes = wrong_shape(claim.lengths, truth.shape).explanation
            raise Ambiguous(f"its layout is not understood. {shapes[:-1]}")
        return wrong_shape(claim.lengths, truth.shape)
    if not figures:
        return undecided("no entry is claimed, so there is nothing to check")
    region = _where_defined(claim, truth)
    if region.find() is None:
        return fails("The claimed formula is undefined at every allowed value.", undefined=True)

    misses, doubt = [], None
    for position, figure in ((position, form) for position, each in figures.items() for form in each.forms):
        try:
            if (point := wrong_at(figure, truth.entries[position], tolerance, region)) is not None:
                if region.rounding and figure_agrees(figure, truth.entries[position], region.rounding, region):
                    raise Undecided(f"{figure.text} is wrong, but {WITHIN_ROUNDING}")
                misses.append(_Miss(position, figure, point))
        except Undecided as error:
            doubt = error
    if misses:
        verdict = _refuted(misses, figures, replace(truth, region=region), tolerance)
    else:
        verdict = undecided(doubt) if doubt else holds_where_defined(_agreement(figures, truth, tolerance), region)
    return replace(verdict, evidence=_evidence(figures, truth))


def _holds_every_entry(claim: Claim, truth: Array, tolerance: fmpq | None) -> bool:
    """Then an answer of another shape may well be right. Zeros and ones prove nothing."""
    entries = {
        entry for entry in truth.entries[:_MOST_SOUGHT] if isinstance(entry, Scalar | Real) and entry not in (0, 1)
    }
    figures = list(claim.figures.values())[: _MOST_SOUGHT**2]
    with suppress(Undecided):
        found = (any(figure_agrees(figure, entry, tolerance, truth.region) for figure in figures) for entry in entries)
        return len(entries) > 1 and all(found)
    return False


def judge_enclosed(claim: Claim, truth: Enclosure, tolerance: fmpq | None) -> Verdict:
    """A figure holds if it is right wherever in the interval the truth lies, and fails if it is wrong throughout."""
    if not claim.fits(()):
        return wrong_shape(claim.lengths, ())
    if not claim.figures:
        return undecided("no entry is claimed, so there is nothing to check")
    figure = claim.figures[0]
    is_right: bool | None
    if isinstance(figure.value, Scalar) and math.isfinite(truth.lower) and math.isfinite(truth.upper):
        found = [(by_enclosure(form, truth.as_real(), tolerance), form) for form in figure.forms]
        is_right, figure = min(found, key=lambda pair: [False, None, True].index(pair[0]))
    elif figure.value in (Special.INFINITE, Special.MINUS_INFINITE):
        is_right = False if float(str(figure.value)) not in truth else True if not truth.width else None
    else:
        is_right = False if not truth.width or not isinstance(figure.value, Scalar) else None
    if is_right is None:
        return undecided(f"the value is only known to lie in {truth}, which does not settle {figure.text}")
    words = f"The value lies in {truth}, so {figure.text} is {'right' if is_right else 'wrong'}."
    return replace(holds(words) if is_right else fails(words, claimed=figure.value), evidence="enclosure")


def _evidence(figures: Mapping[int, Figure], truth: Array) -> Evidence:
    pairs = [(figure.value, truth.entries[position]) for position, figure in figures.items()]
    unequal = [value for pair in pairs if pair[0] != pair[1] for value in pair]
    return "enclosure" if atoms_in(unequal) or any(isinstance(value, Real) for value in unequal) else "exact"


def _agreement(figures: Mapping[int, Figure], truth: Array, tolerance: fmpq | None) -> str:
    if all(figure.value == truth.entries[position] for position, figure in figures.items()):
        return "The formula is exactly right." if symbols_in(truth.entries) else "It is exactly right."
    if tolerance is not None:
        return f"It is right within the relative tolerance of {to_decimal(tolerance, 6)}."
    return (
        "It is right to the places printed." if any(each.slack for each in figures.values()) else "It is exactly right."
    )


def _refuted(misses: list[_Miss], figures: Mapping[int, Figure], truth: Array, tolerance: fmpq | None) -> Verdict:
    def is_last_place(miss: _Miss) -> bool:
        right = truth.entries[miss.position]
        if tolerance is not None or not miss.figure.slack or symbols_in([right]) or isinstance(right, Special):
            return False
        with suppress(Undecided):
            centre, slack = miss.figure.interval
            return figure_agrees(Figure(centre, 3 * slack, ""), right, None, truth.region)
        return False

    miss = min(misses, key=is_last_place)
    (position, figure, point), right = miss, truth.entries[miss.position]
    labels = list(truth.entry_labels())[position]
    name = (
        entry_name(truth.definition.symbol, *labels) if truth.definition else place(truth.shape, position).capitalize()
    )
    if gap := _slight_gap(right, figure):
        parts = [f"{name} is not {figure.text}, but {'less' if gap[0] == '-' else 'more'} by about {gap.lstrip('-')}."]
    else:
        parts = [f"{name} is {_with_decimal(right, figure)}, not {figure.text}."]
    facts: dict[str, Any] = {"entry": labels, "claimed": figure.value, "true": right} | ({"at": point} if point else {})
    if symbols_in([figure.value, right]) & point.keys():
        there = f"it is {brief(value_at(right, point))}, and the claim gives {brief(value_at(figure.value, point))}"
        parts.append(f"At {describe(point)} {there}.")
    if is_last_place(miss):
        parts.append("The claim is off by only one unit in its last place.")
    if equation := broken_equation(truth, figures, position, point):
        parts.append(equation.explanation)
        facts["equation"] = equation.text
    if (count := len({each.position for each in misses})) > 1:
        parts.append(f"{count} of the {len(figures)} entries claimed are wrong.")
    return Verdict("fails", " ".join(parts), facts=facts, region=truth.region)


def _slight_gap(value: Entry, figure: Figure) -> str | None:
    """The value less an exact figure, if the value is shown in digits that would hardly tell them apart."""
    claimed = figure.value
    if not isinstance(claimed, fmpq) or figure.slack or not claimed or isinstance(value, Complex):
        return None
    if not isinstance(value, Real):
        return slight_difference(value, claimed)

    if _is_plainly_not(value, claimed):
        return None

    def enclose(bits: int) -> Any:
        with balls(bits) as arithmetic:
            return value.enclose(bits) - arithmetic.lift(claimed)

    with suppress(Undecided, LimitExceeded):
        gap = Real(enclose).to_text(3)
        return gap if abs((read_plain(gap) or claimed) / claimed) < SLIGHT else None
    return None


def _is_plainly_not(value: Entry, claimed: Entry) -> bool:
    """Whether floats show more than a slight difference."""
    if not isinstance(value, Deferred) or value.rough is None or not isinstance(claimed, fmpq):
        return False
    with balls(64):
        return bool(abs(value.rough - claimed) > abs(claimed) * SLIGHT)


def _with_decimal(value: Entry, figure: Figure) -> str:
    if isinstance(value, Deferred) and value.digits <= len(figure.text) + 2:  # More digits may be dear.
        if (figure.significant or 0) <= value.digits or _is_plainly_not(value, figure.value):
            return value.to_text()
        with suppress(LimitExceeded):
            return value.to_text(len(figure.text) + 2)
        return value.to_text()
    if isinstance(value, Real):
        return value.to_text(max(6, len(figure.text) + 2))
    if not isinstance(value, fmpq) or not figure.slack or value.denominator == 1:
        return brief(value)
    digits = to_decimal(value, max(6, len(figure.text) + 2))
    return f"{brief(value)} ({digits})" if len(str(value)) <= 60 else f"about {digits}"
