"""The sum of a convergent series of positive terms with t(0) = 1 and t(n + 1)/t(n) = top(n)/bottom(n), in balls."""

from typing import Any

from flint import acb, arb, arb_poly, fmpq_poly

from exactmarkov.domains.arithmetic import balls

_MOST_TERMS = 1_000_000


def enclosed_sum(top: fmpq_poly, bottom: fmpq_poly, bits: int) -> arb:
    """The ball is not finite if the sum is out of reach."""
    with balls(bits):
        above, below = (_shifts(part) for part in (top, bottom))
        scale = top[top.degree()] / bottom[bottom.degree()]
        if scale != 1 or len(above) != len(below):
            return acb(scale).hypgeom([*above, 1], below).real
        # The terms fall only as a power of n. The tail's expansion needs an n well past every root.
        order = bits // 4
        count = 16 * (order + max(int(abs(shift).upper().ceil().unique_fmpz() or 0) for shift in above + below))
        if count > _MOST_TERMS:
            return arb("nan")
        total, term = arb(0), arb(1)
        for n in range(count):
            total, term = total + term, term * (top(n) / bottom(n))
        return total + term * _tail_over_term(top, bottom, count, order)


def _shifts(polynomial: Any) -> list[Any]:
    return [-root for root, power in polynomial.complex_roots() for _ in range(power)]


def _tail_over_term(top: fmpq_poly, bottom: fmpq_poly, start: int, order: int) -> arb:
    """By telescoping. If R(n) − ratio(n)·R(n + 1) = 1 + ε(n), then R(start)·t(start) = Σ t(n)(1 + ε(n)) from there on.

    With u = 1/n, R is n times a polynomial in u, whose coefficients are chosen in turn to cancel those of ε.
    """
    u = fmpq_poly([0, 1])
    a, b = (fmpq_poly(part.coeffs()[::-1]) for part in (top, bottom))
    scale = b * (1 + u) ** order
    error, telescope = -u * scale, fmpq_poly()
    for power in range(order + 1):
        effect = u**power * (scale - a * (1 + u) ** (order + 1 - power))
        coefficient = -error[power + 1] / effect[power + 1]
        error, telescope = error + coefficient * effect, telescope + coefficient * u**power
    near_zero = arb(0).union(1 / arb(start))
    epsilon = arb_poly(error // u)(near_zero) / arb_poly(scale)(near_zero)
    return arb(start * arb_poly(telescope)(1 / arb(start)) / (1 + epsilon))
