"""Asks about observations of a hidden Markov model.

Each takes `at`, values for the symbols, and `digits`. Finite alphabets give exact results unless `digits` is given.
Other results are mpmath floats in which that many digits, by default 30, are guaranteed.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Any, Protocol, cast, overload

from exactmarkov.algebra.numbers.arithmetic import Arithmetic, Number, Numbers
from exactmarkov.algebra.numbers.entries import Entry, brief
from exactmarkov.asks.table import Trait, ask, number_ask
from exactmarkov.asks.types import Assignments, Observations, StatesLike, Whole
from exactmarkov.asks.values import Matrix, Quantity, Vector
from exactmarkov.asks.verdicts import Verdict, fails, holds
from exactmarkov.chains.asks import arguments, results
from exactmarkov.core import limits
from exactmarkov.core.states import Label, States
from exactmarkov.errors import InvalidInput, located
from exactmarkov.hmm.asks.base import HasHiddenModel
from exactmarkov.hmm.exact import equations, evaluation, recursions, viterbi
from exactmarkov.hmm.exact.recursions import Trellis, trellis_of
from exactmarkov.hmm.exact.viterbi import best_paths, ties
from exactmarkov.hmm.stored import StoredHMM
from exactmarkov.io.paste.labels import path_in

Rows = Callable[[Trellis, range], Iterable[Numbers]]  # Those of a table, at some times.


class _Table(Protocol):
    """An ask that gives a row for each time, or row t."""

    @overload
    def __call__(
        self, observations: Observations, t: None = None, digits: Whole | None = ..., at: Assignments | None = ...
    ) -> Matrix: ...
    @overload
    def __call__(
        self, observations: Observations, t: Whole, digits: Whole | None = ..., at: Assignments | None = ...
    ) -> Vector: ...


def _by_time(method: Callable[..., Matrix | Vector]) -> _Table:
    return cast(_Table, method)


class InferenceAsks(HasHiddenModel):
    @number_ask(Trait.PRODUCT, derivation="trellis.forward", mistaken_for={"viterbi_probability": "sum_or_max"})
    def likelihood(
        self, observations: Observations, digits: Whole | None = None, at: Assignments | None = None
    ) -> Quantity:
        """The probability or density of the observations. Several sequences are independent, and multiply.

        >>> HMM(Chain("[.7 .3; .3 .7]"), "[.9 .1; .2 .8]", initial="[.5 .5]", alphabet="T F").likelihood("T F")
        Fraction(397, 2000)
        """
        model, sequences = self.stored_at(at), self.read_sequences(observations)
        value = evaluation.entry(model, *_likelihood(model, sequences), arguments.digits(digits))
        return Quantity((), (value,), model.region, equations.named("The likelihood"))

    @number_ask(derivation="trellis.forward", mistaken_for={"viterbi_log_probability": "sum_or_max"})
    def log_likelihood(
        self, observations: Observations, digits: Whole | None = None, at: Assignments | None = None
    ) -> Quantity:
        """The natural logarithm of the likelihood; -inf for impossible observations.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.log_likelihood([0, 1], digits=10)
        mpf('-1.652867470')
        """
        model, sequences = self.stored_at(at), self.read_sequences(observations)
        value = evaluation.logarithm(model, *_likelihood(model, sequences), arguments.digits(digits))
        return Quantity((), (value,), model.generic_region, equations.named("The log-likelihood"))

    @_by_time
    @ask(
        "numbers",
        Trait.PRODUCT | Trait.RECURSION,
        derivation="trellis.forward",
        mistaken_for={"filter": "normalized", "viterbi_table": "sum_or_max"},
    )
    def forward(
        self,
        observations: Observations,
        t: Whole | None = None,
        digits: Whole | None = None,
        at: Assignments | None = None,
    ) -> Matrix | Vector:
        """αₜ(j) = P(y₁..yₜ, Xₜ = j), unscaled: a row for each time, or row t, counted from 1.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.forward([0, 1])
        Matrix([9/20, 1/10; 71/2000, 39/250])
        """
        return self._table("α", recursions.forward, observations, t, digits, at)

    @_by_time
    @ask("numbers", Trait.PRODUCT | Trait.RECURSION, derivation="trellis.backward")
    def backward(
        self,
        observations: Observations,
        t: Whole | None = None,
        digits: Whole | None = None,
        at: Assignments | None = None,
    ) -> Matrix | Vector:
        """βₜ(i) = P(the observations after t | Xₜ = i), unscaled.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.backward([0, 1])
        Matrix([31/100, 13/25; 1, 1])
        """
        return self._table("β", recursions.backward, observations, t, digits, at)

    @_by_time
    @ask(
        "numbers",
        Trait.PRODUCT | Trait.LAW,
        derivation="trellis.filtering",
        mistaken_for={"smooth": "smoothed_for_filtered", "forward": "unnormalized"},
    )
    def filter(
        self,
        observations: Observations,
        t: Whole | None = None,
        digits: Whole | None = None,
        at: Assignments | None = None,
    ) -> Matrix | Vector:
        """P(Xₜ | y₁..yₜ).

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.filter([0, 1], t=1)
        Vector(0: 9/11, 1: 2/11)
        """
        return self._table("filter", recursions.filtered, observations, t, digits, at)

    @_by_time
    @ask(
        "numbers",
        Trait.PRODUCT | Trait.LAW,
        derivation="trellis.smoothing",
        mistaken_for={"filter": "filtered_for_smoothed"},
    )
    def smooth(
        self,
        observations: Observations,
        t: Whole | None = None,
        digits: Whole | None = None,
        at: Assignments | None = None,
    ) -> Matrix | Vector:
        """P(Xₜ | all the observations).

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.smooth([0, 1], t=1)
        Vector(0: 279/383, 1: 104/383)
        """
        return self._table("γ", recursions.smoothed, observations, t, digits, at)

    @ask("numbers", derivation="trellis.smoothing")
    def pairwise_posterior(
        self, observations: Observations, t: Whole, digits: Whole | None = None, at: Assignments | None = None
    ) -> Matrix:
        """P(Xₜ = i, Xₜ₊₁ = j | all the observations), as a matrix from i to j.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.pairwise_posterior([0, 1], t=1)
        Matrix([63/383, 216/383; 8/383, 96/383])
        """
        model = self.real_at(at)
        sequence, size = self._sequence(observations), len(model.chain)
        times = _one_time(t, len(sequence) - 1)

        def compute(arithmetic: Arithmetic) -> Numbers:
            trellis = trellis_of(model, arithmetic, sequence)
            return trellis.normalized(next(recursions.transition_flows(trellis, times)))

        values = evaluation.entries(model, compute, len(sequence), size * size, arguments.digits(digits))
        rows = [dict(enumerate(values[i * size : (i + 1) * size])) for i in range(size)]
        return results.matrix(model.chain, rows, model.generic_region, equations.named("ξ"))

    def _table(
        self, symbol: str, rows_at: Rows, observations: Any, t: Whole | None, digits: Whole | None, at: Any
    ) -> Matrix | Vector:
        return labelled_table(symbol, rows_at, self.stored_at(at), self._sequence(observations), t, digits)


def _likelihood(model: StoredHMM, sequences: list[list[Any]]) -> tuple[Callable[[Arithmetic], Number], int]:
    return partial(recursions.joint_likelihood, model, sequences=sequences), sum(map(len, sequences))


def _one_time(t: Any, last: int) -> range:
    time = arguments.whole_number(t, "t")
    if not 1 <= time <= last:
        raise InvalidInput(f"t: {time} is not a time from 1 to {last}")
    return range(time, time + 1)


def labelled_table(
    symbol: str, rows_at: Rows, model: StoredHMM, sequence: list[Any], t: Whole | None, digits: Whole | None
) -> Matrix | Vector:
    """A row for each time, or row t."""
    states, places = model.chain.states, arguments.digits(digits)

    def entries(times: range) -> tuple[Entry, ...]:
        def compute(arithmetic: Arithmetic) -> Numbers:
            return list(chain.from_iterable(rows_at(trellis_of(model, arithmetic, sequence), times)))

        results.check_size(len(times), len(states))
        return tuple(evaluation.entries(model, compute, len(sequence), len(times) * len(states), places))

    times = range(1, len(sequence) + 1) if t is None else _one_time(t, len(sequence))
    region = model.generic_region if symbol in ("filter", "γ") else model.region
    definition = equations.named(symbol)
    if evaluation.is_exact(model, places):
        definition = equations.for_table(symbol, model, sequence, lambda time: entries(range(time, time + 1)))
    if t is None:
        return Matrix((States(times), states), entries(times), region, definition, roles=("t", "state"))
    return Vector((states,), entries(times), region, definition, leading=(times[0],))


# Asks about the hidden path.


class BestPath(tuple[Label, ...]):
    """The labels along a most probable path. `is_optimal(path)` judges any other, since there may be ties."""

    is_optimal: Callable[[Any], Verdict]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | tuple) and tuple(self) == tuple(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)

    __hash__ = tuple.__hash__


class DecodingAsks(HasHiddenModel):
    @number_ask(Trait.PRODUCT, derivation="trellis.joint")
    def joint_probability(
        self, observations: Observations, path: StatesLike, digits: Whole | None = None, at: Assignments | None = None
    ) -> Quantity:
        """The probability of the observations together with one hidden state for each.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.joint_probability([0, 1], path=[0, 1])
        Fraction(27, 250)
        """
        model = self.real_at(at)
        sequence, states = self._sequence(observations), _path(model, path)
        if len(states) != len(sequence):
            raise InvalidInput(f"path: it has {len(states)} states, but there are {len(sequence)} observations")
        value = _joint(model, sequence, states, arguments.digits(digits))
        return Quantity((), (value,), model.region, equations.named("The joint probability"))

    @ask("path", Trait.PRODUCT, derivation="trellis.decoding")
    def viterbi_path(self, observations: Observations, at: Assignments | None = None) -> BestPath:
        """A most probable hidden path. Any other that ties with it is a right answer too.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.viterbi_path([0, 1])
        (0, 1)
        """
        model, sequence = self.real_at(at), self._sequence(observations)
        (best,) = best_paths(model, sequence, 1)

        def is_optimal(path: Any) -> Verdict:
            states = _path(model, path)
            if len(states) != len(sequence):
                return fails(f"It has {len(states)} states, but there are {len(sequence)} observations.", path=path)
            if states == best or ties(model, sequence, states, best):
                return holds("No path is more probable.", model.generic_region)
            claimed, top = (_joint(model, sequence, each, None) for each in (states, best))
            explanation = f"The path's joint probability is {brief(claimed)}, but the best is {brief(top)}."
            return fails(explanation, claimed=claimed, true=top)

        result = BestPath(model.chain.states.at(best))
        result.is_optimal = is_optimal
        return result

    @ask("paths", derivation="trellis.decoding")
    def viterbi_paths(self, observations: Observations, at: Assignments | None = None) -> tuple[tuple[Label, ...], ...]:
        """Every most probable hidden path.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.viterbi_paths([0, 1])
        ((0, 1),)
        """
        model, sequence = self.real_at(at), self._sequence(observations)
        paths = best_paths(model, sequence, limits.TIED_STATES.most // len(sequence) + 2)
        limits.TIED_STATES.check((len(paths) - 1) * len(sequence), "the list of tied paths")
        return tuple(model.chain.states.at(path).labels for path in sorted(paths))

    @number_ask(Trait.PRODUCT, derivation="trellis.decoding", mistaken_for={"likelihood": "sum_or_max"})
    def viterbi_probability(
        self, observations: Observations, digits: Whole | None = None, at: Assignments | None = None
    ) -> Quantity:
        """The joint probability of the observations and a most probable path.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.viterbi_probability([0, 1])
        Fraction(27, 250)
        """
        model, sequence = self.real_at(at), self._sequence(observations)
        value = evaluation.entry(model, _best_probability(model, sequence), len(sequence), arguments.digits(digits))
        return Quantity((), (value,), model.region, equations.named("The best path's probability"))

    @number_ask(derivation="trellis.decoding", mistaken_for={"log_likelihood": "sum_or_max"})
    def viterbi_log_probability(
        self, observations: Observations, digits: Whole | None = None, at: Assignments | None = None
    ) -> Quantity:
        """The natural logarithm of that probability.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.viterbi_log_probability([0, 1], digits=10)
        mpf('-2.225624052')
        """
        model, sequence = self.real_at(at), self._sequence(observations)
        value = evaluation.logarithm(model, _best_probability(model, sequence), len(sequence), arguments.digits(digits))
        return Quantity((), (value,), model.generic_region, equations.named("The best path's log-probability"))

    @_by_time
    @ask("numbers", Trait.PRODUCT, derivation="trellis.decoding", mistaken_for={"forward": "sum_or_max"})
    def viterbi_table(
        self,
        observations: Observations,
        t: Whole | None = None,
        digits: Whole | None = None,
        at: Assignments | None = None,
    ) -> Matrix | Vector:
        """δₜ(j): the largest joint probability of y₁..yₜ and a path that ends in j.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.viterbi_table([0, 1])
        Matrix([9/20, 1/10; 63/2000, 27/250])
        """
        model = self.real_at(at)
        return labelled_table("δ", partial(viterbi.table, model.region), model, self._sequence(observations), t, digits)


def _best_probability(model: StoredHMM, sequence: list[Any]) -> Callable[[Arithmetic], Number]:
    return lambda each: viterbi.decode(trellis_of(model, each, sequence), model.region).probability


def _joint(model: StoredHMM, sequence: list[Any], path: list[int], digits: int | None) -> Entry:
    def compute(arithmetic: Arithmetic) -> Number:
        return recursions.joint(trellis_of(model, arithmetic, sequence), path)

    return evaluation.entry(model, compute, len(sequence), digits)


def _path(model: StoredHMM, given: Any) -> list[int]:
    with located("path"):
        return path_in(given, model.chain.states)
