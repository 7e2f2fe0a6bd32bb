"""Transition densities against known stationary laws, and integrals against quadrature."""

import time
from fractions import Fraction

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.chains.infinite.calculus import suggestions

Kernel = em.DensityKernel
AR1 = "exp(-(y - rho*x - c)^2/(2*s^2))/(s*sqrt(2*pi))"


def normal(mean, variance):
    return f"exp(-(x - ({mean}))^2/(2*({variance})))/sqrt(2*pi*({variance}))"


def test_the_gaussian_ar1_kernel_with_symbols():
    kernel, law = Kernel(AR1, parameters="-1 < rho < 1"), normal("c/(1 - rho)", "s^2/(1 - rho^2)")
    for verdict in (kernel.is_stochastic(), kernel.is_stationary(law), kernel.has_detailed_balance(law)):
        assert (verdict.status, verdict.evidence, verdict.exceptions) == ("holds", "exact", ())
    assert kernel.is_stationary(normal("c", "s^2")).status == "fails"
    assert kernel.is_invariant(1).status == "fails"  # The integral has no one form, as it diverges at rho = 0.
    assert Kernel(AR1).is_stationary(law).extent == "partly"  # Where |rho| ≥ 1 the claimed law is undefined.


@settings(max_examples=25)
@given(st.integers(-3, 3), st.integers(-1, 1), st.sampled_from([1, Fraction(4, 3), Fraction(16, 15)]))
def test_only_the_right_normal_law_is_stationary(quarters, mean, variance):
    rho = Fraction(quarters, 4)
    verdict = Kernel(AR1).substitute(rho=rho, c=0, s=1).is_stationary(normal(mean, variance))
    assert bool(verdict) == (mean == 0 and variance == 1 / (1 - rho**2))
    if not verdict:
        y, after = verdict.witness["at"]["y"], rho**2 * variance + 1
        assert float(verdict.witness["left"]) == pytest.approx(mpmath.npdf(float(y), float(rho * mean), after**0.5))


@pytest.mark.parametrize("scale", ["sqrt(3/(8*pi))", "sqrt(3)/(2*sqrt(2*pi))", "sqrt(6)/(4*sqrt(pi))"])
def test_constants_may_be_written_in_any_way(scale):
    either_sign = Kernel("(exp(-(y - x/2)^2/2) + exp(-(y + x/2)^2/2))/(sqrt(8)*sqrt(pi))")
    assert either_sign.is_stationary(f"{scale}*exp(-3x^2/8)")


def test_a_tiny_error_is_found():
    kernel = Kernel(AR1).substitute(rho="1/2", c=0, s=1)
    assert kernel.has_detailed_balance(normal(0, "4/3 + 1e-60")).status == "fails"


def test_invariance_without_detailed_balance_and_without_a_finite_total():
    drift = Kernel("exp(-(y - x - 1)^2/2)/sqrt(2*pi)")
    assert drift.is_invariant(1)
    assert not drift.has_detailed_balance(1)
    assert "diverges" in drift.is_stationary(1).explanation
    assert drift.has_detailed_balance("exp(2x)")
    skewed = Kernel("1 + (2x - 1)*(6y^2 - 6y + 1)/2", [0, 1])
    assert skewed.is_stationary(1)
    assert not skewed.has_detailed_balance(1)


@pytest.mark.parametrize(
    ("density", "support", "target"),
    [
        ("exp(-abs(y - x/2))/2", None, "exp(-abs(x))"),
        ("x*exp(-x*y)", [0, "inf"], "x^2*exp(-x)"),
        ("(abs(y - x) + 1)/(x^2 - x + 3/2)", [0, 1], "(x^2 - x + 3/2)*exp(x)"),
        ("y^2*exp(-y^2/2)/sqrt(2*pi)", None, "(1 + x^4)*exp(x - x^2)"),
        ("(x + y)/(x + 1/2)", [0, 1], "1"),
    ],
)
def test_witnesses_agree_with_quadrature(density, support, target):
    kernel = Kernel(density, support)
    assert kernel.is_stochastic()
    witness = kernel.is_invariant(target).witness
    y, (low, high) = float(witness["at"].get("y", 1)), map(float, support or ["-inf", "inf"])
    flow = sympy.lambdify(sympy.symbols("x y"), sympy.sympify(f"({target})*({density})"), "mpmath")
    ends = sorted({low, high, *(kink for kink in (0, y, 2 * y) if low < kink < high)})
    found = getattr(witness["left"], "lower", witness["left"])
    assert float(found) == pytest.approx(float(mpmath.quad(lambda x: flow(x, y), ends)))


def test_what_is_no_kernel():
    copula = "1 + a*(2x - 1)*(2y - 1)"
    assert Kernel(copula, [0, 1], "-1 <= a <= 1").is_stationary(1)
    assert Kernel(copula, [0, 1], "a > 0").is_stochastic().witness["value"] < 0
    assert not Kernel("exp(-(y - x)^2/2)").is_invariant(1)
    assert Kernel("exp(sin(x*y))", [0, 1]).is_stochastic().evidence == "enclosure"
    assert not Kernel(1, [0, 1]).has_detailed_balance(-1)


def test_sympy_symbols_bring_no_conditions_on_states():
    x, y = sympy.symbols("x y", positive=True)
    circle = Kernel((1 + sympy.sin(y - x)) / (2 * sympy.pi), [0, "2*pi"], variables=(x, y))
    assert circle.is_stochastic()
    assert circle.parameters == ()


@pytest.mark.parametrize(
    ("density", "support"),
    [
        ("1/(pi*(1 + (y - x/2)^2))", None),
        ("exp(x - y)/(1 + exp(x - y))^2", None),
        ("(exp(-(y - x/2)^2/2) + exp(-(y + x/2)^2/2))/sqrt(2*pi)", [0, "inf"]),
        ("(x + 1)*y^x", [0, 1]),
        ("x/y^(x + 1)", [1, "inf"]),
        ("1/((2 - y)*log(2))", [0, 1]),
    ],
)
def test_suggested_antiderivatives_are_proved(density, support):
    verdict = Kernel(density, support).is_stochastic()
    assert (verdict.status, verdict.evidence) == ("holds", "exact")
    assert Kernel(f"(1 + 1e-40)*{density}", support).is_stochastic().status == "fails"


@pytest.mark.parametrize(
    "integrate",
    [
        lambda f, y, **_: time.sleep(60),
        lambda f, y, **_: 1 / 0,
        lambda f, y, **_: sympy.atan(y) * 10**40 / (10**40 + 1),  # Right to 40 digits.
        lambda f, y, **_: (
            sympy.atan(y) - sympy.pi * sympy.Abs(y) / y / 2 / (10**40 + 1)
        ),  # The right slope, and a jump.
        lambda f, y, **_: (sympy.atan(y) * 10**40 - sympy.atan(1 / y)) / (10**40 + 1),  # The same.
    ],
)
def test_a_slow_wrong_or_failing_sympy_decides_nothing(monkeypatch, integrate):
    monkeypatch.setattr(suggestions, "SYMPY_SECONDS", 0.4)
    monkeypatch.setattr(sympy, "integrate", integrate)
    assert Kernel("(1 + 1e-40)/(pi*(1 + y^2))").is_stochastic().status == "undecided"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Kernel("1/x"), "undefined at x = 0"),
        (lambda: Kernel("1", [1, 0]), "first end must be below"),
        (lambda: Kernel("1/x", [0, "x"]), "cannot mention"),
        (lambda: Kernel("1", [0]), "not an interval"),
        (lambda: Kernel("1", variables="x x"), "name the state"),
        (lambda: Kernel("1", [0, 1]).is_invariant("x*y"), "in x alone"),
        (lambda: Kernel("1", [0, 1]).is_invariant(0), "0 everywhere"),
        (lambda: Kernel(AR1).substitute(s=-1), "not allowed"),
        (lambda: Kernel(AR1).substitute(x=1), "unknown symbol"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(em.InvalidInput, match=message):
        attempt()


def test_problem_files(judged):
    model = f"kind = 'density'\ndensity = '{AR1}'\nsupport = [-inf, inf]"
    question = f"ask = 'is_stationary'\nat = 'c=0, s=1, rho=1/2'\nanswer = true\ndistribution = '{normal(0, 'V')}'"
    assert judged(model, question.replace("V", "4/3"))["status"] == "holds"
    assert judged(model, question.replace("V", "1"))["status"] == "fails"
