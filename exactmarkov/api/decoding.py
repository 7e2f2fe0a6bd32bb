"""Asks about the hidden path. They take `at` and `digits` as those in `inference` do."""

from collections.abc import Callable
from functools import partial
from typing import Any

from exactmarkov import limits
from exactmarkov.api import arguments
from exactmarkov.api.hidden import Count, HasHiddenModel
from exactmarkov.api.inference import labelled_table
from exactmarkov.asks import ask, number_ask
from exactmarkov.domains.arithmetic import Arithmetic, Number
from exactmarkov.domains.scalars import Entry, brief
from exactmarkov.errors import InvalidInput, located
from exactmarkov.hmm import equations, evaluation, recursions, viterbi
from exactmarkov.hmm.best_paths import best_paths, ties
from exactmarkov.hmm.model import HiddenModel
from exactmarkov.hmm.recursions import trellis_of
from exactmarkov.reading.labels import path_in
from exactmarkov.states import Label
from exactmarkov.values import Array, Quantity
from exactmarkov.verdict import Verdict, fails, holds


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
    @number_ask
    def joint_probability(self, observations: Any, path: Any, digits: Count = None, at: Any = None) -> Array:
        """The probability of the observations together with one hidden state for each."""
        model = self._at(at)
        sequence, states = self._sequence(observations), _path(model, path)
        if len(states) != len(sequence):
            raise InvalidInput(f"path: it has {len(states)} states, but there are {len(sequence)} observations")
        value = _joint(model, sequence, states, arguments.digits(digits))
        return Quantity((), (value,), model.region, equations.named("The joint probability"))

    @ask("path")
    def viterbi_path(self, observations: Any, at: Any = None) -> BestPath:
        """A most probable hidden path. Any other that ties with it is a right answer too."""
        model, sequence = self._at(at), self._sequence(observations)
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

    @ask("paths")
    def viterbi_paths(self, observations: Any, at: Any = None) -> tuple[tuple[Label, ...], ...]:
        """Every most probable hidden path."""
        model, sequence = self._at(at), self._sequence(observations)
        paths = best_paths(model, sequence, limits.TIED_STATES.most // len(sequence) + 2)
        limits.TIED_STATES.check((len(paths) - 1) * len(sequence), "the list of tied paths")
        return tuple(model.chain.states.at(path).labels for path in sorted(paths))

    @number_ask
    def viterbi_probability(self, observations: Any, digits: Count = None, at: Any = None) -> Array:
        """The joint probability of the observations and a most probable path."""
        model, sequence = self._at(at), self._sequence(observations)
        value = evaluation.entry(model, _best_probability(model, sequence), len(sequence), arguments.digits(digits))
        return Quantity((), (value,), model.region, equations.named("The best path's probability"))

    @number_ask
    def viterbi_log_probability(self, observations: Any, digits: Count = None, at: Any = None) -> Array:
        """The natural logarithm of that probability."""
        model, sequence = self._at(at), self._sequence(observations)
        value = evaluation.logarithm(model, _best_probability(model, sequence), len(sequence), arguments.digits(digits))
        return Quantity((), (value,), model.generic_region, equations.named("The best path's log-probability"))

    @ask("numbers")
    def viterbi_table(self, observations: Any, t: Count = None, digits: Count = None, at: Any = None) -> Any:
        """δₜ(j): the largest joint probability of y₁..yₜ and a path that ends in j."""
        model = self._at(at)
        return labelled_table("δ", partial(viterbi.table, model.region), model, self._sequence(observations), t, digits)


def _best_probability(model: HiddenModel, sequence: list[Any]) -> Callable[[Arithmetic], Number]:
    return lambda each: viterbi.decode(trellis_of(model, each, sequence), model.region).probability


def _joint(model: HiddenModel, sequence: list[Any], path: list[int], digits: int | None) -> Entry:
    def compute(arithmetic: Arithmetic) -> Number:
        return recursions.joint(trellis_of(model, arithmetic, sequence), path)

    return evaluation.entry(model, compute, len(sequence), digits)


def _path(model: HiddenModel, given: Any) -> list[int]:
    with located("path"):
        return path_in(given, model.chain.states)
