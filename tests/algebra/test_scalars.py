import operator
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from math import ceil, prod

import sympy
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from exactmarkov.algebra.numbers.entries import to_sympy, to_text
from exactmarkov.algebra.numbers.formulas import as_scalar, dot, factors, symbol
from exactmarkov.algebra.numbers.rationals import simplest_between, to_decimal
from exactmarkov.algebra.regions.region import Region
from exactmarkov.io.grammar.reader import Reader


def combined(operation, left, right):
    if operation is operator.truediv and not right[0]:
        return left
    return operation(left[0], right[0]), operation(left[1], right[1])


# Pairs of one formula, as ours and as SymPy's.
formulas = st.recursive(
    st.sampled_from("abc").map(lambda name: (symbol(name), sympy.Symbol(name)))
    | st.integers(-3, 3).map(lambda n: (fmpq(n), sympy.Integer(n))),
    lambda inner: st.builds(
        combined, st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv]), inner, inner
    ),
    max_leaves=10,
)


@given(formulas)
def test_arithmetic_agrees_with_sympy_and_prints_what_reads_back(pair):
    ours, theirs = pair
    assert sympy.cancel(to_sympy(ours, {}) - theirs) == 0
    assert Reader(Region()).scalar(to_text(ours)) == ours == Reader(Region()).scalar(theirs)


@given(formulas, st.integers(-(10**30), 10**30).filter(bool))
def test_factors_multiply_back_even_with_long_coefficients(pair, big):
    value = (pair[0] or 1) * (big * symbol("x") + 3) ** 2 * (6 * big * symbol("x") - 14)
    constant, found = factors(value.numerator)
    assert prod((factor**power for factor, power in found), start=fmpq(constant)) == as_scalar(value.numerator)


@given(st.lists(st.tuples(st.fractions(), st.fractions()), max_size=12), st.sampled_from([1, 60]))
def test_a_sum_of_products(pairs, copies):
    left, right = ([fmpq(*pair[side].as_integer_ratio()) for pair in pairs] * copies for side in (0, 1))
    expected = fmpq(*Fraction(copies * sum(x * y for x, y in pairs)).as_integer_ratio())
    assert dot(left, right) == expected
    assert dot([*left, symbol("x")], [*right, fmpq(2)]) == expected + 2 * symbol("x")


@given(st.fractions(max_denominator=10**9), st.integers(-500, 500), st.integers(1, 12))
def test_decimals_are_correctly_rounded(value, power, digits):
    value *= Fraction(10) ** power
    expected = Context(digits, ROUND_HALF_UP).divide(Decimal(value.numerator), Decimal(value.denominator))
    assert Decimal(to_decimal(fmpq(*value.as_integer_ratio()), digits)) == expected


@given(st.fractions(0, 3, max_denominator=60), st.fractions(0, 1, max_denominator=500))
def test_the_simplest_fraction_has_the_least_denominator(low, width):
    expected = next(x for q in range(1, 61) if (x := Fraction(ceil(low * q), q)) <= low + width)
    assert str(simplest_between(*(fmpq(*end.as_integer_ratio()) for end in (low, low + width)))) == str(expected)
