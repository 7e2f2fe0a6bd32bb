"""Asks about the long run: limits, the ergodic fundamental matrix, and what averages along a path are worth."""

from dataclasses import replace
from math import lcm
from typing import Any

from exactmarkov.api import arguments, clocks, results
from exactmarkov.api.convergence import ConvergenceAsks
from exactmarkov.asks import ask, number_ask
from exactmarkov.chains import equations, limiting, poisson, structure
from exactmarkov.domains.conditions import Condition
from exactmarkov.domains.functions import ONE, ZERO, Scalar
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import Entry, Special
from exactmarkov.errors import InvalidInput, Undefined, unknown
from exactmarkov.linalg.solver import Row
from exactmarkov.states import Label, States
from exactmarkov.values import Array, Matrix, Quantity, Vector


class LongRunAsks(ConvergenceAsks):
    @ask("numbers")
    def limiting_distribution(self, start: Label = None, initial: Any = None) -> Vector:
        """The limit of the law from a start or an initial law. There is none if mass keeps circling a periodic class.

        >>> Chain("[1 0 0; 1/3 0 2/3; 0 0 1]").limiting_distribution(start=1)
        Vector(0: 1/3, 1: 0, 2: 2/3)
        """
        model, (found, region) = self._model, self._destinations(start, initial, by_phase=True)
        gaps = [(each, mass - each.masses[0]) for each in found for mass in each.masses]
        for each, gap in gaps:
            if not region.is_zero(gap):
                if region.find(*(Condition(other, "=") for _, other in gaps)) is not None:
                    region.meets(Condition(gap, "="), "the law settles")
                raise Undefined(
                    f"the class {model.states.named(sorted(each.law))} has period {len(each.masses)} and is entered "
                    "unevenly, so the law keeps cycling; ask limit_cycle or long_run_average"
                )
        law = limiting.law_at(found, 0)
        return results.vector(model, law, region, equations.stationary(model, law))

    @ask("numbers")
    def long_run_average(self, start: Label = None, initial: Any = None) -> Vector:
        """The Cesàro limit of the law: the mean share of time in each state. It always exists."""
        found, region = self._destinations(start, initial, by_phase=False)
        law = limiting.law_at(found, 0)
        return results.vector(self._model, law, region, equations.stationary(self._model, law))

    @ask("numbers")
    def limit_cycle(self, start: Label = None, initial: Any = None) -> Matrix:
        """The laws that the chain approaches in turn: row r is the limit along the times r, r + d, r + 2d and so on."""
        found, region = self._destinations(start, initial, by_phase=True)
        states, length = self._model.states, lcm(*(len(each.masses) for each in found))
        results.check_size(length, len(states))
        laws = (limiting.law_at(found, time) for time in range(length))
        entries = tuple(law.get(state, ZERO) for law in laws for state in range(len(states)))
        return Matrix((States(range(length)), states), entries, region, roles=(f"n mod {length}", "state"))

    @ask("numbers")
    def ergodic_fundamental_matrix(self) -> Matrix:
        """(I − P + 1π)⁻¹, for a chain with one stationary law."""
        region = self._model.generic_region
        return results.matrix(self._model, poisson.ergodic_fundamental_rows(self._model), region)

    @number_ask
    def kemeny_constant(self, diagonal: str = "zero") -> Array:
        """The mean time to reach a state drawn from π, from any start. `diagonal` is as for mean_first_passage_time."""
        if diagonal not in ("zero", "return"):
            raise unknown("diagonal", diagonal, ["zero", "return"])
        model, region = self._model, self._model.generic_region
        if len(model.classes) > 1:
            raise Undefined("the chain is not irreducible, so that time depends on the start; ask hitting_time")
        trace = sum((row[i] for i, row in enumerate(poisson.ergodic_fundamental_rows(model))), ZERO)
        return _number(trace - int(diagonal == "zero"), region)

    @number_ask
    def autocorrelation(self, f: Any, lag: int | str) -> Array:
        """The correlation of f(X₀) and f(X_lag) under π, where f has a value for each state. `lag` may be a letter."""
        estimand, variance, region = self._varying(f)
        if forms := clocks.evolution(self._model, [estimand.weighted], lag, region):
            form = forms.observed(lambda law: estimand.against(law) / variance)
            return clocks.named(_number(form, forms.region), f"ρ({lag})")
        return _number(estimand.autocorrelation(arguments.whole_number(lag, "lag")), region)

    @number_ask
    def integrated_autocorrelation_time(self, f: Any) -> Array:
        """1 + 2Σρₖ under π; for a periodic chain, as a Cesàro sum."""
        estimand, variance, region = self._varying(f)
        return _number(estimand.asymptotic_variance / variance, region)

    @number_ask
    def effective_sample_size(self, f: Any, samples: int | str) -> Array:
        """`samples` divided by the integrated autocorrelation time; infinite if that is 0."""
        (estimand, variance, region), count = self._varying(f), _count(samples)
        if region.is_zero(estimand.asymptotic_variance):
            return _number(Special.INFINITE, region)
        region = region.excluding_zeros([estimand.asymptotic_variance], "it is infinite")
        return _number(count * variance / estimand.asymptotic_variance, region)

    @number_ask
    def asymptotic_variance(self, f: Any) -> Array:
        """The limit of N times the variance of the mean of f over N steps."""
        estimand, region = self._estimand(f)
        return _number(estimand.asymptotic_variance, region)

    @number_ask
    def variance_of_mean(self, f: Any, samples: int | str) -> Array:
        """The exact variance of the mean of f over that many steps, under π."""
        estimand, region = self._estimand(f)
        return _number(estimand.variance_of_mean(_count(samples)), region)

    def _destinations(self, start: Label, initial: Any, *, by_phase: bool) -> tuple[list[limiting.Destination], Region]:
        model = replace(self._model, region=self._model.generic_region)
        if start is not None and initial is not None:
            raise InvalidInput("give `start` or `initial`, not both")
        law: Row
        given = self._initial if initial is None else initial
        if start is not None:
            law, region = {arguments.state(model, start, "start"): ONE}, model.region
        elif given is not None:
            law, region = arguments.weights(model, given, "initial", counts=True)
        else:
            if len(model.recurrent_classes) > 1 or (by_phase and any(structure.aperiodicity_flaws(model))):
                raise InvalidInput("this depends on where the chain starts; give `start` or `initial`")
            law, region = {0: ONE}, model.region
        return list(limiting.destinations(model, law, by_phase=by_phase)), region

    def _estimand(self, f: Any) -> tuple[poisson.Estimand, Region]:
        cells = list(map(f, self._model.states)) if callable(f) else f
        values, region = arguments.vector(self._model, cells, "f", self._model.generic_region, positive=False)
        return poisson.Estimand(self._model, values), region

    def _varying(self, f: Any) -> tuple[poisson.Estimand, Scalar, Region]:
        estimand, region = self._estimand(f)
        variance = estimand.variance
        if region.is_zero(variance):
            raise Undefined("f is constant under π, so it has no autocorrelation; its asymptotic_variance is 0")
        return estimand, variance, region.excluding_zeros([variance], "f is constant")


def _number(value: Entry, region: Region) -> Quantity:
    return Quantity((), (value,), region)


def _count(samples: Any) -> int:
    return arguments.whole_number(samples, "samples", least=1)
