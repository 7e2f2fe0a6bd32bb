import sympy
from hypothesis import given
from hypothesis import strategies as st

from exactmarkov.algebra.numbers.entries import sympy_polynomial
from exactmarkov.algebra.numbers.formulas import polynomial_ring

COEFFICIENTS = st.sampled_from([1, -1, 2, -2, 10**30]) | st.integers(-20, 20).filter(bool)
POWERS = st.tuples(*[st.sampled_from([0, 0, 1, 2, 11])] * 3)
T = sympy.Symbol("t")
VARIABLES = [
    sympy.symbols("a10 a2 b"),
    (sympy.Symbol("z", positive=True), T, sympy.Dummy("a")),
    (sympy.exp(T), sympy.pi, T),
]


@given(st.dictionaries(POWERS, COEFFICIENTS, min_size=1, max_size=25), st.sampled_from(VARIABLES))
def test_the_expression_is_the_one_that_sympy_builds(terms, variables):
    expected = sum(c * sympy.prod(x**k for x, k in zip(variables, powers, strict=True)) for powers, c in terms.items())
    assert sympy_polynomial(polynomial_ring("abc").from_dict(terms), variables) == expected
