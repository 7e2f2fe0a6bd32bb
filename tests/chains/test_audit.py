import time
from fractions import Fraction
from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov import samplers
from tests.strategies import inside_unit_interval, laws, matrices


def test_the_identity_is_invariant_and_useless():
    audit = samplers.audit("[1 0; 0 1]", [1, 3], f=[0, 1], samples=1000)
    assert audit.invariant
    assert audit.detailed_balance
    assert not audit.connected
    assert not audit
    assert "useless: it never moves" in audit.summary
    assert (audit.absolute_spectral_gap, audit.mixing_time, audit.effective_sample_size) == (0, inf, 0)


@settings(max_examples=25)
@given(inside_unit_interval, inside_unit_interval)
def test_the_two_state_formulas(a, b):
    audit = em.Chain([[1 - a, a], [b, 1 - b]], convention="rows").audit_sampler([b, a], f=[0, 1], samples=60)
    assert audit
    assert (audit.mean, audit.move_probability) == (a / (a + b), 2 * a * b / (a + b))
    assert audit.absolute_spectral_gap == 1 - abs(1 - a - b)
    assert audit.effective_sample_size == 60 * (a + b) / (2 - a - b)
    assert audit.mixing_time == next(n for n in range(99) if 4 * max(a, b) * abs(1 - a - b) ** n <= a + b)


@given(matrices(largest=4), st.data())
def test_convergence_agrees_with_high_powers(matrix, data):
    chain = em.Chain(matrix, convention="rows")
    target = data.draw(st.sampled_from([list(law) for law in chain.stationary_distributions()]) | laws(len(matrix)))
    far = np.linalg.matrix_power(np.array(matrix, float), 2**16)
    assert bool(chain.audit_sampler(target)) == np.allclose(far, np.array(target, float), atol=1e-6)


def test_a_rotation_is_invariant_without_detailed_balance_and_periodic():
    rotation = em.Chain("[0 1 0; 0 0 1; 1 0 0]", convention="rows")
    audit = rotation.audit_sampler([1, 1, 1], f=lambda state: state, samples=30)
    assert [bool(audit.invariant), bool(audit.detailed_balance), bool(audit.aperiodic)] == [True, False, False]
    assert (audit.mixing_time, audit.asymptotic_variance) == (inf, 0)
    assert "not by detailed balance" in rotation.lazy().audit_sampler([1, 1, 1]).summary


def test_a_wrong_kernel_gets_its_bias_and_no_sample_size():
    audit = samplers.audit("[.8 .2; .3 .7]", [1, 1], f=[0, 1], samples=100)
    assert audit.invariant.witness["state"] == 0
    assert (audit.bias, audit.effective_sample_size, audit.mixing_time) == (Fraction(-1, 10), None, None)


def test_a_figure_that_cannot_be_had_says_why():
    audit = samplers.barker([1, "a"], "[0 1; 1 0]").audit_sampler(f=[1, 1], samples=10)
    assert audit
    assert "mixing_time: " in audit.left_out
    assert "effective_sample_size: f is constant" in audit.left_out


def test_a_slow_figure_does_not_hold_up_the_rest(monkeypatch):
    kernel = samplers.gibbs(np.arange(1, 13).reshape(3, 4))
    assert kernel.audit_sampler().absolute_spectral_gap == kernel.absolute_spectral_gap()
    monkeypatch.setattr("exactmarkov.chains.asks.audit.FIGURE_SECONDS", 0.3)
    monkeypatch.setattr("exactmarkov.chains.maths.spectrum.gap", lambda *_, **__: time.sleep(60))
    audit = kernel.audit_sampler()
    assert audit.left_out.startswith("absolute_spectral_gap: it took over the budget")
    assert audit.mixing_time == kernel.mixing_time("1/4")


@pytest.mark.parametrize("given", [{"samples": 3}, {"f": [1]}, {"f": [0, 1], "samples": 0}, {"epsilon": 0}])
def test_bad_arguments_are_refused_whatever_the_kernel(given):
    with pytest.raises(em.InvalidInput):
        samplers.audit("[1 0; 0 1]", [1, 1], **given)


def test_on_the_command_line(run):
    value = run("solve", "[.8 .2; .3 .7]", "audit_sampler", "target=3,2", "f=1,0", "samples=300", "--json").data[
        "value"
    ]
    assert (value["converges"], value["effective_sample_size"]) == (True, "100")
