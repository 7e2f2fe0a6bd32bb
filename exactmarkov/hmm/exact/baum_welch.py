"""One step of Baum and Welch's re-estimation, in any arithmetic. No prior and no floor is applied.

Probabilities are expected counts over their totals. Means, variances and rates are moments of the observations,
weighted by each state's posterior. A missing observation counts for the transitions, and not for the emissions.
"""

from collections.abc import Sequence
from dataclasses import replace
from operator import mul
from typing import Any, TypeAlias

from flint import fmpq_mat

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.arithmetic import Analytic, Arithmetic, Numbers
from exactmarkov.algebra.numbers.formulas import ZERO
from exactmarkov.algebra.numbers.rationals import to_decimal
from exactmarkov.algebra.numbers.reals import Real, bits_for, exact_value
from exactmarkov.chains.maths.estimation import proportions
from exactmarkov.errors import InvalidInput, Undecided, Undefined, Undetermined
from exactmarkov.hmm.emissions.continuous import Exponential, Gaussian, Poisson
from exactmarkov.hmm.emissions.family import Categorical, Likelihoods
from exactmarkov.hmm.exact import counts, evaluation, recursions
from exactmarkov.hmm.exact.counts import ByNumber
from exactmarkov.hmm.observations import Sequences
from exactmarkov.hmm.stored import StoredHMM
from exactmarkov.io.grammar.numbers import read_plain

# The rows of each part, by its name: one for each state, but for the initial law. With no expected visits it is None.
# A row of the matrix ends with the chance of ending, if there is one.
Estimates: TypeAlias = dict[str, list[Numbers | None]]

_SPARE_DIGITS = 5


def emission_parts(model: StoredHMM) -> tuple[str, ...]:
    match model.emissions:
        case Categorical():
            return ("emissions",)
        case Gaussian(covariances=None):
            return "means", "variances", "sigmas"
        case Gaussian():
            return "means", "covariances"
        case Poisson() | Exponential():
            return ("rates",)
        case Likelihoods():
            return ()
    raise InvalidInput("baum_welch_step needs a finite alphabet, or Gaussian, Poisson or exponential emissions")


def estimates(model: StoredHMM, sequences: Sequences, digits: int | None, *, for_a_model: bool) -> Estimates:
    """Exact, or to that many digits. `for_a_model` refuses a Gaussian that collapses."""
    shapes: Estimates = {}

    def derive(arithmetic: Arithmetic, expected: ByNumber) -> Numbers:
        shapes.update(_estimates(model, arithmetic, expected, for_a_model))
        return [x for rows in shapes.values() for row in rows for x in row or ()]

    def slowly(arithmetic: Arithmetic) -> Numbers:
        slopes = counts.sensitivities(model, arithmetic, sequences, "re-estimate")
        return derive(arithmetic, slopes.joined(counts.numbers_of(model, arithmetic, slopes.emissions), mul))

    compute = counts.floats_first(model, sequences, digits, derive, slowly)
    longest = max(map(len, sequences))
    found = evaluation.entries(model, compute, longest, longest * len(model.chain), digits)
    values = (replace(x, may_vanish=True) if isinstance(x, Real) and _is_near_zero(x) else x for x in found)
    return {name: [row and [next(values) for _ in row] for row in rows] for name, rows in shapes.items()}


def _is_near_zero(value: Real) -> bool:
    """Only terms of both signs can leave that in doubt, as those of a mean may."""
    return bool(value.enclose(bits_for(value.digits)).contains(0))


def reestimated(model: StoredHMM, found: Estimates) -> StoredHMM:
    """The new model, which is valid where no probability vanishes. Numbers that are not exact are rounded."""

    def rational(value: Any) -> Any:
        if not isinstance(value, Real):
            return value
        return read_plain(to_decimal(exact_value(value.accurate(value.digits)), value.digits + _SPARE_DIGITS))

    def laws(name: str) -> list[Row | None]:
        return proportions([{j: x for j, x in enumerate(map(rational, row or ())) if x} for row in found[name]])

    def numbers(name: str) -> list[Any]:
        if None in found[name]:
            state = model.chain.states[found[name].index(None)]
            raise Undetermined(f"state {state} emits nothing here, so its {name} are undetermined; ask for a `part`")
        rows = [list(map(rational, row or ())) for row in found[name]]
        return rows if family.dimension else [value for (value,) in rows]

    family, size, rows = model.emissions, len(model.chain), laws("matrix")
    ends = {i: row.pop(size) for i, row in enumerate(rows) if row and size in row}
    if isinstance(family, Categorical):
        symbols = range(len(family.alphabet))
        family = replace(family, rows=[row and [row.get(y, ZERO) for y in symbols] for row in laws("emissions")])
    elif isinstance(family, Gaussian) and (width := family.dimension):
        matrices = [[flat[k : k + width] for k in range(0, width**2, width)] for flat in numbers("covariances")]
        family = Gaussian(numbers("means"), covariances=matrices)
    elif isinstance(family, Gaussian):
        family = Gaussian(numbers("means"), variances=numbers("variances"))
    elif isinstance(family, Poisson | Exponential):
        family = replace(family, rates=numbers("rates"))
    hidden = replace(model.chain, rows=rows, region=model.generic_region)
    final = None if model.final is None else ends
    return replace(model, chain=hidden, emissions=family, given_initial=laws("initial")[0], final=final, emitted=None)


def _estimates(model: StoredHMM, arithmetic: Arithmetic, expected: ByNumber, for_a_model: bool) -> Estimates:
    size, zero, (starts, moves, ends, seen) = len(model.chain), arithmetic.zero, expected

    def shares(row: Numbers) -> Numbers | None:
        total = sum(row, zero)
        return None if arithmetic.is_zero(total) else [count / total for count in row]

    rows = [moves[i * size : (i + 1) * size] + ([] if model.final is None else [ends[i]]) for i in range(size)]
    found: Estimates = {"initial": [shares(starts)], "matrix": list(map(shares, rows))}
    family = model.emissions
    if isinstance(family, Categorical):
        by_symbol = [seen.get(y, [zero] * size) for y in range(len(family.alphabet))]
        return found | {"emissions": list(map(shares, recursions.columns_of(by_symbol)))}
    for i in range(size if emission_parts(model) else 0):
        assert isinstance(arithmetic, Analytic)
        support = [(y, row[i]) for y, row in seen.items() if not arithmetic.is_zero(row[i])]
        points = [y if family.dimension else (y,) for y, _ in support]
        weights = shares([weight for _, weight in support])
        moments = _moments(model, arithmetic, points, weights, i, for_a_model) if weights else {}
        for name in emission_parts(model):
            found.setdefault(name, []).append(moments.get(name))
    return found


def _moments(
    model: StoredHMM, arithmetic: Analytic, points: Sequence[Any], weights: Numbers, state: int, for_a_model: bool
) -> dict[str, Numbers]:
    """They are taken about one of the points, so that a variance of zero is exactly that."""
    offsets = [[x - origin for x, origin in zip(point, points[0], strict=True)] for point in points]
    coordinates = [list(map(arithmetic.rational, column)) for column in recursions.columns_of(offsets)]
    shifts = [arithmetic.dot(weights, column) for column in coordinates]
    means = [arithmetic.rational(origin) + shift for origin, shift in zip(points[0], shifts, strict=True)]
    collapse = f"the emissions of state {model.chain.states[state]} collapse onto the observations that it explains"
    if isinstance(model.emissions, Poisson):
        return {"rates": means}
    if isinstance(model.emissions, Exponential):
        if arithmetic.is_zero(means[0]):
            raise Undecided(f"{collapse}, which are all 0, so its new rate is infinite")
        return {"rates": [1 / means[0]]}
    if for_a_model and fmpq_mat(offsets).rank() < len(means):
        raise Undefined(f"{collapse}, so the new Gaussian has no density; ask for a `part`")
    gaps = [[x - shift for x in column] for column, shift in zip(coordinates, shifts, strict=True)]
    # Each product is formed one way round, so that the matrix is symmetric however it is rounded.
    spread: Numbers = [
        arithmetic.dot(weights, list(map(mul, gaps[min(a, b)], gaps[max(a, b)])))
        for a in range(len(gaps))
        for b in range(len(gaps))
    ]
    sigmas = [] if model.emissions.dimension else [arithmetic.function("sqrt")(spread[0])]
    return {"means": means, "variances": spread, "covariances": spread, "sigmas": sigmas}
