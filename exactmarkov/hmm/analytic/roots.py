"""For a finite alphabet and rational entries, the likelihood along a line is a rational function of one variable.

Its logarithm's Taylor series converges exactly as far as the nearest zero or pole.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

from flint import acb, arb, fmpq, fmpq_poly

from exactmarkov.algebra.numbers.arithmetic import Expressions, balls
from exactmarkov.algebra.numbers.formulas import Scalar, atoms_in, substitute, symbol
from exactmarkov.algebra.regions.one_symbol import as_polynomials
from exactmarkov.core import limits
from exactmarkov.errors import Undefined
from exactmarkov.hmm.exact import recursions
from exactmarkov.hmm.stored import StoredHMM

_T = "_t"
BITS = 160
_MOST_SHORT_WORDS = 128


class Singularity(NamedTuple):
    kind: str  # zero or pole.
    offset: acb  # From the centre, along the line.
    distance: arb
    exact: fmpq | None  # The offset, if it is rational.


class Line(NamedTuple):
    """θ = centre + t·direction."""

    model: StoredHMM
    centre: Mapping[str, Scalar]
    direction: Mapping[str, fmpq]

    @property
    def point(self) -> dict[str, Scalar]:
        return {name: value + self.direction.get(name, 0) * symbol(_T) for name, value in self.centre.items()}

    @property
    def is_rational(self) -> bool:
        point = self.point
        return self.model.is_finite and not atoms_in(substitute(value, point) for value in self.model.formulas)

    def likelihood(self, sequences: Sequence[list[int]]) -> tuple[fmpq_poly, fmpq_poly]:
        """Its numerator and denominator in t."""
        limits.ROOT_STEPS.check(sum(map(len, sequences)), "the sequence")
        return as_polynomials(recursions.joint_likelihood(self.model, Expressions(self.point), sequences), _T)


def nearest(top: fmpq_poly, bottom: fmpq_poly) -> tuple[Singularity, arb] | None:
    """A zero or pole that is nearest as far as balls can tell, and an enclosure of the least distance."""
    with balls(BITS):
        found = []
        for kind, polynomial in (("zero", top), ("pole", bottom)):
            for factor, _ in polynomial.factor()[1]:
                exact = -factor[0] / factor[1] if factor.degree() == 1 else None
                with_multiplicities: list[Any] = factor.complex_roots()
                found += [Singularity(kind, root, abs(root), exact) for root, _ in with_multiplicities]
        if not found:
            return None
        least = found[0].distance
        for each in found:
            least = least.min(each.distance)
        return min(found, key=lambda each: each.distance.mid()), least


def taylor_coefficients(top: fmpq_poly, bottom: fmpq_poly, last: int) -> list[fmpq]:
    """The coefficients 1..last of log(top/bottom), from k·aₖ = Σ j·bⱼ·aₖ₋ⱼ for each polynomial a with logarithm b."""
    if not top[0] or not bottom[0]:
        raise Undefined("the likelihood is zero or has a pole at the centre, so its logarithm has no Taylor series")

    def of_log(a: fmpq_poly) -> list[fmpq]:
        b = [fmpq(0)]
        for k in range(1, last + 1):
            earlier = sum((j * b[j] * a[k - j] for j in range(max(1, k - a.degree()), k)), fmpq(0))
            b.append((a[k] - earlier / k) / a[0])
        return b[1:]

    return [above - below for above, below in zip(of_log(top), of_log(bottom), strict=True)]


def trial_words(symbols: int) -> Iterator[list[int]]:
    """Words whose likelihoods are likely to vanish near the centre: all short ones, then long alternations and runs."""
    for length in range(1, 7):
        if length == 1 or symbols**length <= _MOST_SHORT_WORDS:
            yield from map(list, product(range(symbols), repeat=length))
    for a, b in combinations(range(min(symbols, 4)), 2):
        yield from ([a] * 5 + [b] * 5, [a, b] * 10, [a, b] * 30)
