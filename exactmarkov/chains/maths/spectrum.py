"""The characteristic polynomial, the eigenvalues, and the gap between the leading one and the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, reduce
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from flint import acb, arb, fmpq, fmpq_mat, fmpz_mat

from exactmarkov.algebra import algebraic, graph
from exactmarkov.algebra.algebraic import Root
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Element, Ring, Scalar
from exactmarkov.algebra.numbers.polynomials import Factors, Polynomial, factorised, value_at
from exactmarkov.algebra.numbers.rationals import simplest_between
from exactmarkov.algebra.numbers.reals import Deferred, DeferredComplex, Real, Ways, bits_for, exact_value, is_accurate
from exactmarkov.algebra.radicals import largest, magnitude, sign_on, square_root
from exactmarkov.algebra.regions.conditions import Condition
from exactmarkov.algebra.regions.region import Region
from exactmarkov.chains.maths import generators, steps, structure
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits
from exactmarkov.errors import Undecided

if TYPE_CHECKING:
    from exactmarkov.algebra.floats.stochastic import Stochastic

_BITS = 64
_CHANCE = fmpq(1, 100)  # A fraction is tried if one so simple is this unlikely to lie in an enclosure by accident.
_MOST_WORK_FOR_AN_EXACT_SIZE = 40_000  # Degree squared times bits, of the polynomial of a complex eigenvalue.


def characteristic_factors(matrix: Mapping[int, Row], *, least: bool = False) -> Factors:
    """Of det(xI - M), block by block; with `least`, of a divisor that M still satisfies."""
    states = list(matrix)
    place = {state: position for position, state in enumerate(states)}
    blocks = graph.components([[place[j] for j in row] for row in matrix.values()])
    limits.SPECTRUM.check(max(map(len, blocks)), f"a class of {max(map(len, blocks)):,} states")
    found: Factors = {}
    for block in blocks:
        members = [states[position] for position in block]
        table = [[matrix[i].get(j, ZERO) for j in members] for i in members]
        for factor, multiplicity in factorised(_characteristic(table, least)).items():
            found[factor] = found.get(factor, 0) + multiplicity
    return dict(sorted(found.items(), key=lambda pair: _rank(pair[0])))


def _rank(factor: Polynomial) -> tuple[int, bool, fmpq]:
    return len(factor), not isinstance(factor[0], fmpq), factor[0] if isinstance(factor[0], fmpq) else ZERO


def _characteristic(table: list[list[Any]], least: bool) -> Polynomial:
    if len(table) == 1:
        return -table[0][0], ONE
    ring = Ring(entry for row in table for entry in row)
    if not ring.symbols:
        polynomial = fmpq_mat(table).charpoly()
        may_be_less = least and polynomial.gcd(polynomial.derivative()).degree() > 0
        return tuple((fmpq_mat(table).minpoly() if may_be_less else polynomial).coeffs())
    size = len(table)
    tops, scale = ring.clear([entry for row in table for entry in row])
    rows = [{j: top for j in range(size) if (top := tops[i * size + j])} for i in range(size)]
    return tuple(ring.fraction(top, scale**k) for k, top in enumerate(_berkowitz(rows, ring)))[::-1]


def _berkowitz(rows: list[dict[int, Element]], ring: Ring) -> list[Element]:
    """The characteristic polynomial from its top down, with no division: each leading block's from the last."""

    def dot(row: dict[int, Element], vector: list[Element]) -> Element:
        return sum((ring.multiply(entry, vector[j]) for j, entry in row.items() if j < len(vector)), ring.zero)

    polynomial = [ring.one]
    for k, row in enumerate(rows):
        walks, vector = [ring.one, -row[k] if k in row else ring.zero], [above.get(k, ring.zero) for above in rows[:k]]
        for _ in range(k):
            walks.append(-dot(row, vector))
            vector = [dot(above, vector) for above in rows[:k]]
        polynomial = [dot(dict(enumerate(walks[i::-1])), polynomial) for i in range(k + 2)]
    return polynomial


def eigenvalues(factors: Factors, region: Region, *, by_modulus: bool) -> list[Scalar | Root]:
    """With multiplicity. Numbers come from the largest by modulus or real part, and formulas after them."""

    def rank(value: Scalar | Root) -> tuple[float, ...]:
        if not isinstance(value, fmpq | Root):
            return (float("inf"),)
        return _place(algebraic.enclosure(value, _BITS), by_modulus=by_modulus)

    return sorted((root for factor, k in factors.items() for root in _roots(factor, region) * k), key=rank)


def _place(ball: acb, *, by_modulus: bool) -> tuple[float, ...]:
    parts = abs(ball) if by_modulus else ball.real, ball.real, ball.imag
    return tuple(-float(f"{float(part.mid()):.12e}") for part in parts)


def _in_floats(model: StoredChain, *, is_continuous: bool) -> tuple[Stochastic, float] | None:
    """A stochastic matrix, and the rate at which it steps."""
    if is_continuous:
        return generators.in_floats(model)
    return None if (matrix := steps.in_floats(model)) is None else (matrix, 1)


def deferred_eigenvalues(
    model: StoredChain, exactly: Callable[[], Sequence[Any]], *, is_continuous: bool
) -> list[fmpq | Deferred] | None:
    """Those of a large irreducible chain, if floats set them all apart."""
    if (found := _in_floats(model, is_continuous=is_continuous)) is None or len(model.classes) > 1:
        return None
    from exactmarkov.algebra.floats.eigenvalues import isolated

    if (discs := isolated(found[0])) is None:
        return None
    with balls(_BITS):
        squares = [acb(arb(z.real, discs[1]), arb(z.imag, discs[1] * bool(z.imag))) for z in discs[0].tolist()]
        squares = [found[1] * (each - 1) for each in squares] if is_continuous else squares
        leading = max(squares, key=lambda each: each.real.mid())
        squares.sort(key=lambda each: (each is not leading, _place(each, by_modulus=not is_continuous)))
    known = cache(lambda: [(value, algebraic.enclosure(value, _BITS)) for value in exactly()])

    @cache
    def exact(k: int) -> fmpq | Root:
        (value,) = (value for value, ball in known() if ball.overlaps(squares[k]))
        return cast("fmpq | Root", value)

    def narrowed(ball: acb) -> Any:
        return ball.real if ball.imag.is_zero() else ball

    def enclose(k: int, bits: int) -> Any:
        return narrowed(algebraic.enclosure(exact(k), bits))

    outright = exact if len(model) <= limits.SPECTRUM.most else lambda _: None
    ways = Ways(lambda k: narrowed(squares[k]), enclose, outright, exact)
    others = ((Deferred if squares[k].imag.is_zero() else DeferredComplex)(ways, k) for k in range(1, len(squares)))
    return [ZERO if is_continuous else ONE, *others]


def _roots(factor: Polynomial, region: Region) -> list[Scalar | Root]:
    if _is_rational(factor):
        return [*algebraic.roots(factor)]
    if len(factor) == 2:
        return [-factor[0]]
    if len(factor) > 3:
        raise Undecided(
            f"some eigenvalues are roots of a polynomial of degree {len(factor) - 1} that does not factor; "
            "ask characteristic_polynomial, or give values with `at`"
        )
    gap = square_root(region, factor[1] ** 2 - 4 * factor[0], either=True)
    return [(gap - factor[1]) / 2, (-gap - factor[1]) / 2]


class Measure(NamedTuple):
    """How far out an eigenvalue is."""

    of_ball: Callable[[acb], arb]
    of_real: Callable[[Region, Scalar], Scalar]
    of_pair: Callable[[Region, Polynomial], Scalar]  # Of complex roots, from their quadratic.
    conjugate: Callable[[Any, Any], tuple[Any, Any]]  # As a quotient, from the root and its measure.


MODULUS = Measure(abs, magnitude, lambda region, f: square_root(region, f[0]), lambda x, y: (y * y, x))
REAL_PART = Measure(lambda z: z.real, lambda _, x: x, lambda _, f: -f[1] / 2, lambda x, y: (2 * y - x, x**0))


def gap(factors: Factors, region: Region, leading: fmpq, *, by_modulus: bool) -> Scalar | Root | Real | None:
    """From the leading eigenvalue to the farthest out of the others; None if there are no others."""
    measure = MODULUS if by_modulus else REAL_PART
    rest = [factor for factor, multiplicity in factors.items() if factor != (-leading, ONE) or multiplicity > 1]
    if not rest:
        return None
    if not all(map(_is_rational, rest)):
        return leading - largest(region, (size for factor in rest for size in _formulas(factor, region, measure)))
    roots = [root for factor in rest for root in algebraic.roots(factor)]

    def enclose(bits: int, some: list[fmpq | Root] = roots) -> arb:
        with balls(bits):
            return reduce(arb.max, (measure.of_ball(algebraic.enclosure(root, bits)) for root in some))

    top = enclose(_BITS)
    leaders = [x for x in roots if not enclose(_BITS, [x]) < top and not algebraic.enclosure(x, _BITS).imag < 0]
    if any(isinstance(root, Root) and not root.is_real and _is_long(root) for root in leaders):

        def enclose_gap(bits: int) -> arb:
            with balls(bits):
                return leading - enclose(bits, leaders)

        return Real(enclose_gap)
    size = algebraic.greatest(_measured(root, measure) for root in leaders)
    if isinstance(size, fmpq):
        return leading - size
    return _simplest(algebraic.image(size, lambda x, y: x + y - int(leading), lambda z: leading - z))


def deferred_gap(
    model: StoredChain, exactly: Callable[[], Scalar | Root | Real], *, is_continuous: bool, by_modulus: bool
) -> Scalar | Real | None:
    """The gap of a large chain, or of its rates, from floats; None if they cannot locate it."""
    if (floats := _in_floats(model, is_continuous=is_continuous)) is None:
        return None
    matrix, rate = floats
    if len(model.recurrent_classes) > 1 or (by_modulus and next(structure.aperiodicity_flaws(model), None)):
        return ZERO
    from exactmarkov.algebra.floats.eigenvalues import second_largest

    if (cluster := second_largest(matrix, model.classes, by_modulus=by_modulus)) is None:
        return None
    with balls(_BITS):
        rough = rate * (1 - arb(cluster.low).union(arb(cluster.high)))
    if not rough > 0:
        return None
    if max(map(len, model.classes)) > limits.SPECTRUM.most and not is_accurate(rough, bits_for(6)):
        return None  # There would be no digits to show, so the limit may as well speak now.
    exact = cache(exactly)

    @cache
    def fraction(_: object) -> fmpq | None:
        """The cluster's eigenvalues are all one fraction, up to sign, if that has so many eigenvectors."""
        low, high = exact_value(rough) - exact_value(rough.rad()), exact_value(rough) + exact_value(rough.rad())
        if (guess := simplest_between(low, high)).q ** 2 * (high - low) > _CHANCE:
            return None
        square, value = (generators.generator(model), -guess) if is_continuous else (model, 1 - guess)
        found = _eigenvectors(square, value)
        found += _eigenvectors(square, -value) if by_modulus and value and found < cluster.members else 0
        if found and found < cluster.members and len(model) <= limits.SPECTRUM.most:
            return each if isinstance(each := exact(), fmpq) else None
        return guess if found == cluster.members else None

    def enclose(_: object, bits: int) -> arb:
        value = exact() if (known := fraction(None)) is None else known
        number = value.approximation() if isinstance(value, Root) else value
        return (number if isinstance(number, Real) else Real.of(number)).enclose(bits)

    return Deferred(Ways(lambda _: rough, enclose, fraction, lambda _: exact()))


def _eigenvectors(square: StoredChain, value: fmpq) -> int:
    """How many independent ones have that eigenvalue."""
    size = len(square)
    matrix = fmpz_mat(size, size)
    for i, row in enumerate(square.all_rows):
        shifted: dict[int, Any] = {**row, i: row.get(i, ZERO) - value}
        for j, top in zip(shifted, fmpq_mat([list(shifted.values())]).numer_denom()[0].entries(), strict=True):
            matrix[i, j] = top
    return size - matrix.rank()


def reciprocal(value: Scalar | Root | Real) -> Scalar | Root | Real:
    if isinstance(value, Deferred):
        return value.through(lambda x: 1 / x, reciprocal)
    if isinstance(value, Root):
        return algebraic.image(value, lambda x, y: x * y - 1, lambda z: 1 / z)
    if not isinstance(value, Real):
        return 1 / value

    def enclose(bits: int) -> arb:
        with balls(bits):
            return 1 / value.enclose(bits)

    return Real(enclose)


def _formulas(factor: Polynomial, region: Region, measure: Measure) -> Iterator[Scalar]:
    side = sign_on(region, factor[1] ** 2 - 4 * factor[0]) if len(factor) == 3 else 1
    if side is None:
        region.meets(Condition(factor[1] ** 2 - 4 * factor[0], "<"), "some eigenvalues are complex")
    if side == -1:
        yield measure.of_pair(region, factor)
        return
    for root in map(_simplest, _roots(factor, region)):
        if side is None or isinstance(root, Root):
            raise Undecided("the eigenvalues have no one real formula on the whole region; give values with `at`")
        yield measure.of_real(region, root)


def _measured(root: fmpq | Root, measure: Measure) -> fmpq | Root:
    if isinstance(root, fmpq):
        return abs(root) if measure is MODULUS else root
    if root.is_real:
        is_kept = measure is REAL_PART or root.enclose(_BITS).real > 0
        return root if is_kept else algebraic.image(root, lambda x, y: x + y, lambda z: -z)

    def conjugate_is_a_root(x: Any, y: Any) -> Any:
        top, bottom = measure.conjugate(x, y)
        return value_at([c * bottom ** (root.degree - k) for k, c in enumerate(root.coefficients)], top)

    return algebraic.image(root, conjugate_is_a_root, measure.of_ball)


def _is_long(root: Root) -> bool:
    return root.degree**2 * max(64, *(each.bit_length() for each in root.coefficients)) > _MOST_WORK_FOR_AN_EXACT_SIZE


def _simplest(number: Scalar | Root) -> Scalar | Root:
    formula = number.in_radicals() if isinstance(number, Root) else None
    return number if formula is None else formula


def _is_rational(factor: Polynomial) -> bool:
    return all(isinstance(each, fmpq) for each in factor)
