"""Putting the proofs together. It holds with a proof, fails with a zero or pole in hand, and is otherwise undecided."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from flint import acb, arb, fmpq

from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.formulas import Scalar
from exactmarkov.algebra.numbers.rationals import to_fraction
from exactmarkov.algebra.numbers.reals import Complex, Enclosure
from exactmarkov.asks.verdicts import Verdict
from exactmarkov.core import limits
from exactmarkov.errors import listed
from exactmarkov.hmm.analytic import cone, roots
from exactmarkov.hmm.analytic.roots import Line, Singularity
from exactmarkov.hmm.exact import recursions
from exactmarkov.hmm.observations import Sequences
from exactmarkov.hmm.stored import StoredHMM

_SEARCH_STEPS = 12
_SEARCH_SECONDS = 1.0
_LONGEST_FOR_ROOTS_FIRST = 60


def is_analytic(
    model: StoredHMM, sequences: Sequences | None, centre: Mapping[str, Scalar], radii: Mapping[str, fmpq]
) -> Verdict:
    """On the closed polydisc, for the given sequences or, with None, for every sequence of every length."""
    _require_possible(model, sequences, centre)
    line = Line(model, centre, radii)
    length = sum(map(len, sequences or ()))
    roots_decide = sequences is not None and len(radii) == 1 and line.is_rational and length <= limits.ROOT_STEPS.most
    if not (roots_decide and length <= _LONGEST_FOR_ROOTS_FIRST):
        seconds = _SEARCH_SECONDS if roots_decide else limits.SOLVER_SECONDS
        if reason := _proof(model, sequences, centre, radii, seconds, try_boxes=not roots_decide):
            return Verdict("holds", reason, "everywhere", "enclosure")

    lines = [line, *(Line(model, centre, {name: r}) for name, r in radii.items() if len(radii) > 1)]
    for each in lines if line.is_rational and length <= limits.ROOT_STEPS.most else ():
        for words, found, least in _singularities(each, sequences):
            if found.distance < 1 or (found.exact is not None and abs(found.exact) <= 1):
                return _refuted(each, None if sequences else words[0], found)
            roots_decide = roots_decide and bool(least > 1)
    if roots_decide and sequences is not None:
        return Verdict("holds", "Every zero and pole of the likelihood is outside the disc.", "everywhere", "enclosure")
    return Verdict("undecided", "No proof was found, and no zero or pole either. A smaller radius may be certified.")


def radius(model: StoredHMM, sequences: Sequences | None, centre: Mapping[str, Scalar], name: str) -> Enclosure:
    """From the roots where they settle it; otherwise from the largest radius certified up to a zero in hand."""
    _require_possible(model, sequences, centre)
    line = Line(model, centre, {name: fmpq(1)})
    has_roots = line.is_rational and sum(map(len, sequences or ())) <= limits.ROOT_STEPS.most
    distances = [least for _, _, least in _singularities(line, sequences)] if has_roots else []
    if has_roots and sequences is not None:
        return Enclosure.between(distances[0], distances[0]) if distances else Enclosure(math.inf, math.inf)
    upper = min((Enclosure.between(each, each).upper for each in distances), default=math.inf)
    low, high = fmpq(0), fmpq(4) if isinstance(upper, float) else fmpq(*upper.as_integer_ratio())
    for step in range(3 * _SEARCH_STEPS):
        if high - low <= low / 200 or not high or (low and step >= 2 * _SEARCH_STEPS):
            break
        middle = _short((low + high) / 2)
        certified = _proof(model, sequences, centre, {name: middle}, _SEARCH_SECONDS, try_boxes=True)
        low, high = (middle, high) if certified else (low, middle)
    return Enclosure(to_fraction(low), upper)


def _proof(
    model: StoredHMM,
    sequences: Sequences | None,
    centre: Mapping[str, Scalar],
    radii: Mapping[str, fmpq],
    seconds: float,
    *,
    try_boxes: bool,
) -> str | None:
    def disc() -> cone.Polydisc:
        return cone.Polydisc(centre, radii, seconds)

    if cone.holds_for_every_sequence(model, disc()):
        return "By the cone test, no possible sequence of any length has a likelihood with a zero or pole there."
    if sequences is not None and not model.is_finite and cone.holds_for(model, sequences, disc()):
        return "By the cone test on these observations, their likelihood has no zero or pole there."
    if sequences is not None and try_boxes and cone.likelihood_never_vanishes(model, sequences, disc()):
        return "On boxes that cover the region, enclosures of the likelihood are finite and exclude zero."
    return None


def _require_possible(model: StoredHMM, sequences: Sequences | None, centre: Mapping[str, Scalar]) -> None:
    with balls(roots.BITS, centre) as arithmetic:
        for trellis in recursions.trellises_of(model, arithmetic, sequences or ()):
            if recursions.likelihood(trellis).is_zero():
                raise recursions.impossible("log-likelihood at the centre")


def _singularities(line: Line, sequences: Sequences | None) -> Iterator[tuple[Sequences, Singularity, arb]]:
    """The nearest one of the given sequences, or that of each trial word which is not impossible throughout."""
    symbols = len(getattr(line.model.emissions, "alphabet", ()))
    for words in [sequences] if sequences is not None else ([word] for word in roots.trial_words(symbols)):
        top, bottom = line.likelihood(words)
        if top and (found := roots.nearest(top, bottom)):
            yield words, *found


def _refuted(line: Line, word: list[int] | None, found: Singularity) -> Verdict:
    with balls(roots.BITS) as arithmetic:
        moved = {name: arithmetic.lift(line.centre[name]) + found.offset * r for name, r in line.direction.items()}
    point = {name: _known(ball) for name, ball in moved.items()}
    facts: dict[str, Any] = {"kind": found.kind, "at": point}
    spec = "The likelihood"
    if word is not None:
        facts["observations"] = line.model.emissions.alphabet.at(word).labels  # type: ignore[attr-defined]
        spec += f" of the sequence {listed(facts['observations'], 20)}"
    place = ", ".join(f"{name} = {value.to_text(8)}" for name, value in point.items())
    return Verdict("fails", f"{spec} has a {found.kind} at {place}.", "nowhere", "enclosure", facts)


def _known(ball: acb) -> Complex:
    with balls(roots.BITS):
        parts = (arb(0) if part.contains(0) else part for part in (ball.real, ball.imag))
        cleaned = acb(*parts)
    return Complex(lambda bits: cleaned, 15)


def _short(value: fmpq) -> fmpq:
    """Four or five significant digits of it."""
    unit = fmpq(10) ** (len(str(value.numerator)) - len(str(value.denominator)) - 4)
    return (value / unit).floor() * unit
