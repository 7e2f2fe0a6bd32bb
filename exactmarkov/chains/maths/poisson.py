"""Fluctuations in equilibrium, through Poisson's equation (I - P)g = f - πf, for a chain with one stationary law."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, cast

from flint import arb

from exactmarkov.algebra.linear.solver import inner, solve_vector
from exactmarkov.algebra.linear.sparse import Palette, Row
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.formulas import ZERO, Scalar, symbols_in
from exactmarkov.algebra.numbers.reals import ROUGH_BITS, Deferred, Real, Ways
from exactmarkov.chains.maths import hitting, stationary
from exactmarkov.chains.maths.steps import CentredPowers, in_floats, is_long_work, is_short, step
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits
from exactmarkov.errors import LimitExceeded

if TYPE_CHECKING:
    from exactmarkov.algebra.floats.equilibrium import Equilibrium


class InEquilibrium:
    """Values that rest on the one stationary law. On a large chain of fractions, each is first sought in floats."""

    def __init__(self, model: StoredChain) -> None:
        self._model = model
        is_large = len(model) > limits.EXACT_STATES and None not in model.rows and model.packed.values.is_rational
        self.is_deferred = is_large and len(model.recurrent_classes) == 1

    def value(self, exactly: Callable[[], Scalar | Real], roughly: Callable[[Equilibrium], arb]) -> Scalar | Real:
        return Deferred.before(exactly, lambda: self.rough(roughly)) if self.is_deferred else exactly()

    def rough(self, roughly: Callable[[Equilibrium], arb]) -> arb | None:
        if self._floats is None:
            return None
        import numpy

        with balls(ROUGH_BITS), numpy.errstate(all="ignore"):
            return roughly(self._floats)

    @cached_property
    def _floats(self) -> Equilibrium | None:
        if (matrix := in_floats(self._model)) is None:
            return None
        from exactmarkov.algebra.floats.equilibrium import Equilibrium

        return Equilibrium.of(matrix)

    def kemeny_constant(self, extra: int) -> Scalar | Real:
        def exactly() -> Scalar:
            """The trace of (I - P + 1π)⁻¹, less 1, from the visits G before one state: Σ G(i, i) − Σ π(i) G(i, j)."""
            model, everyone = self._model, range(len(self._model))
            others = [i for i in everyone if i != _base(model)]
            visits, waits = hitting.visiting(model, others, {}), hitting.times(model, everyone, [_base(model)], {})
            returns = sum((visits.value(i, side) for side, i in enumerate(others)), ZERO)
            return returns - inner(stationary.unique_law(model), hitting.finite(waits)) + extra

        return self.value(exactly, lambda found: found.kemeny_constant() + extra)

    def fundamental_rows(self) -> Sequence[Mapping[int, Scalar | Real]]:
        if not self.is_deferred:
            return ergodic_fundamental_rows(self._model)
        rows, everyone = cache(lambda: ergodic_fundamental_rows(self._model)), range(len(self._model))

        def exact(place: tuple[int, int]) -> Scalar:
            return rows()[place[0]][place[1]]

        ways = Ways(
            lambda place: None if self._floats is None else self._floats.fundamental[place].total(),
            lambda place, bits: Real.of(exact(place)).enclose(bits),
            exact,
            exact,
        )
        return [{j: Deferred(ways, (i, j)) for j in everyone} for i in everyone]


def ergodic_fundamental_rows(model: StoredChain) -> list[Row]:
    """(I - P + 1π)⁻¹ = (I - 1π) G (I - 1π) + 1π, where G counts the visits before one recurrent state."""
    law, everyone = stationary.unique_law(model), range(len(model))
    visits = hitting.visits(model, [i for i in everyone if i != _base(model)], {})
    visits[_base(model)] = {}
    totals = {i: sum(row.values(), ZERO) for i, row in visits.items()}
    centred = {i: {j: visits[i].get(j, ZERO) - totals[i] * law.get(j, ZERO) for j in everyone} for i in everyone}
    shift = {j: law.get(j, ZERO) - sum((weight * centred[i][j] for i, weight in law.items()), ZERO) for j in everyone}
    return [{j: centred[i][j] + shift[j] for j in everyone} for i in everyone]


def _base(model: StoredChain) -> int:
    return model.recurrent_classes[0][0]


class Estimand:
    """f(Xₙ) along the stationary chain."""

    def __init__(self, model: StoredChain, values: Row) -> None:
        self._model, self._values = model, values

    def figure(self, of: Callable[[Any], Any]) -> Scalar | Real:
        """`of(self)`, which may be put off, so a `RoughEstimand` must do as well for `of`."""
        if not Palette(self._values.values()).is_rational:
            return cast("Scalar | Real", of(self))
        return InEquilibrium(self._model).value(lambda: of(self), lambda found: of(RoughEstimand(found, self._values)))

    @property
    def plainly_varies(self) -> bool:
        """Whether its variance is positive, as seen without the law."""
        members, *others = self._model.recurrent_classes
        if others or self._model.formulas or not Palette(self._values.values()).is_rational:
            return False
        return any(self._values.get(i, ZERO) != self._values.get(members[0], ZERO) for i in members)

    @cached_property
    def _law(self) -> Row:
        return stationary.unique_law(self._model)

    @cached_property
    def _centred(self) -> Row:
        return self._less_its_mean(self._values)

    @cached_property
    def weighted(self) -> Row:
        return {i: weight * self._centred[i] for i, weight in self._law.items()}

    @cached_property
    def variance(self) -> Scalar:
        return self.against(self.weighted)

    def autocorrelation(self, lag: int) -> Scalar | Real:
        return self._lagged(lag, {i: value / self.variance for i, value in self._centred.items()}, ZERO)

    def against(self, weights: Row) -> Scalar:
        """The sum of f, less its mean, with those weights."""
        return inner(weights, self._centred)

    @cached_property
    def asymptotic_variance(self) -> Scalar:
        return 2 * inner(self.weighted, self._solved(self._centred)) - self.variance

    def variance_of_mean(self, count: int) -> Scalar | Real:
        """σ²/N, less the correction that solving Poisson's equation twice gives."""
        twice = {i: 2 * value / count**2 for i, value in self._solved(self._solved(self._centred)).items()}
        near = inner(step(self._model, self.weighted, 1), twice)
        return self._lagged(count + 1, twice, self.asymptotic_variance / count - near)

    def _lagged(self, lag: int, values: Row, constant: Scalar) -> Scalar | Real:
        """The constant plus the covariance of f(X₀) and values(X_lag): exactly or, if that is too long, enclosed."""
        exactly = cache(lambda: constant + inner(step(self._model, self.weighted, lag), values))
        try:
            if (
                not is_long_work(self._model, [self.weighted], lag)
                or is_short(self._model, [self.weighted], lag)
                or self._has_symbols
            ):
                return exactly()
        except LimitExceeded:
            if self._has_symbols:
                raise
        powers = CentredPowers(self._model, self._law, [self.weighted])

        def enclose(bits: int) -> Any:
            (row,) = powers.after(lag, bits + 8 * lag.bit_length())
            with balls(bits) as arithmetic:
                return sum((row[i] * arithmetic.lift(value) for i, value in values.items()), arithmetic.lift(constant))

        return Real(enclose, exact=exactly)

    @property
    def _has_symbols(self) -> bool:
        return bool(symbols_in([*self._model.formulas, *self._centred.values()]))

    def _less_its_mean(self, values: Row) -> Row:
        mean = inner(self._law, values)
        return {i: values.get(i, ZERO) - mean for i in self._law}

    def _solved(self, centred: Row) -> Row:
        _, *others = self._law
        return self._less_its_mean(solve_vector({i: self._model.row(i) for i in others}, centred))


class RoughEstimand:
    """The same values as enclosures from floats."""

    def __init__(self, found: Equilibrium, values: Row) -> None:
        self._found, self._centred = found, found.centred(values)
        self.variance = found.covariance(self._centred, self._centred)

    def autocorrelation(self, lag: int) -> arb:
        return self._found.covariance(self._centred, self._centred, lag) / self.variance

    @property
    def asymptotic_variance(self) -> arb:
        return 2 * self._found.covariance(self._centred, self._found.solved(self._centred)) - self.variance

    def variance_of_mean(self, count: int) -> arb:
        twice = self._found.solved(self._found.solved(self._centred))
        near, far = (self._found.covariance(self._centred, twice, lag) for lag in (1, count + 1))
        return self.asymptotic_variance / count + 2 * (far - near) / count**2
