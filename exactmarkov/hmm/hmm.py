"""`HMM`: building one, its parts, and the models and samples that it gives rise to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, get_args, overload

from exactmarkov.algebra.numbers.entries import Special
from exactmarkov.algebra.regions.region import Exclusion
from exactmarkov.asks.model import Kind
from exactmarkov.asks.table import Ask, Trait, ask, asks_of
from exactmarkov.asks.types import (
    Assignments,
    Conditions,
    Convention,
    LawLike,
    MatrixLike,
    Observations,
    Repair,
    StatesLike,
    Whole,
)
from exactmarkov.asks.values import Matrix, Vector
from exactmarkov.chains import chain as chains
from exactmarkov.chains.asks import arguments, results
from exactmarkov.chains.chain import Chain
from exactmarkov.chains.maths.estimation import proportions
from exactmarkov.core import limits
from exactmarkov.core.states import Label
from exactmarkov.errors import InvalidInput, listed, located, unknown
from exactmarkov.hmm import building
from exactmarkov.hmm.asks.analyticity import AnalyticityAsks
from exactmarkov.hmm.asks.asymptotics import AsymptoticAsks
from exactmarkov.hmm.asks.inference import DecodingAsks, InferenceAsks
from exactmarkov.hmm.asks.learning import FittingAsks
from exactmarkov.hmm.asks.precision import PrecisionAsks
from exactmarkov.hmm.emissions.family import Categorical, Emissions
from exactmarkov.hmm.exact import baum_welch, evaluation
from exactmarkov.hmm.stored import StoredHMM

if TYPE_CHECKING:
    from exactmarkov.hmm.sampling import Sample

Part: TypeAlias = Literal["initial", "matrix", "emissions"]
PARTS = get_args(Part)


class HMM(PrecisionAsks, FittingAsks, AsymptoticAsks, AnalyticityAsks, DecodingAsks, InferenceAsks):
    """A hidden Markov model, held exactly.

    Args:
        chain: the hidden `Chain`.
        emissions: a matrix with a row for each state, under either convention, or a family such as `Gaussian`.
        initial: the law of the first state; one state; or "stationary". By default the chain's.
        alphabet: the symbols, for a matrix of emissions; 0..m-1 by default.
        parameters: conditions on the symbols, besides the chain's.
        initial_emits: if false, one transition comes before the first observation.
        rounded: "simplest" or "normalize", for emission rows and an initial law that miss 1 only by rounding.
    """

    overview = ("transition_matrix",)
    _notes: tuple[str, ...] = ()

    def __init__(
        self,
        chain: Chain,
        emissions: MatrixLike | Emissions,
        initial: LawLike | None = None,
        alphabet: StatesLike | None = None,
        parameters: Conditions | None = None,
        initial_emits: bool = True,
        rounded: Repair | None = None,
    ) -> None:
        if not isinstance(chain, Chain):
            raise InvalidInput("the first argument is the hidden chain; write HMM(Chain(matrix), emissions, initial)")
        with located("emissions"):
            family = building.family_of(emissions, alphabet)
        start = _start(chain, chain.default_initial if initial is None else initial)
        self.stored, repairs = building.build(
            chain.stored, family, start, parameters, rounded, initial_emits=initial_emits
        )
        self._notes = (*chain.notes, *(f"Repaired: {repair}." for repair in repairs))

    @classmethod
    def from_floats(
        cls,
        matrix: MatrixLike,
        emissions: MatrixLike | Emissions,
        initial: LawLike,
        states: StatesLike | None = None,
        alphabet: StatesLike | None = None,
        convention: Convention = "rows",
        initial_emits: bool = True,
    ) -> Self:
        """The model that a float64 program really has: every float, observations included, at its binary value.

        Rows may miss 1 by rounding, and are used as they are.
        """
        hidden = building.float_chain(matrix, states, convention)
        with located("emissions"):
            family = building.family_of(emissions, alphabet)
        with located("initial"):
            start = arguments.cells_by_state(initial, hidden.states)
        model, _ = building.build(hidden, family, start, None, None, initial_emits=initial_emits, binary=True)
        building.require_near_one(model)
        return cls.from_stored(model)

    @classmethod
    def from_hmmlearn(cls, model: Any) -> Self:
        """`from_floats` for a fitted CategoricalHMM, GaussianHMM, GMMHMM or PoissonHMM."""
        try:
            return cls.from_floats(model.transmat_, building.hmmlearn_emissions(model), model.startprob_)
        except AttributeError as error:
            raise InvalidInput(f"this is not an hmmlearn model with all its parameters set: {error}") from None

    @classmethod
    def from_stored(cls, model: StoredHMM, notes: tuple[str, ...] = ()) -> Self:
        hmm = cls.__new__(cls)
        hmm.stored, hmm._notes = model, notes
        return hmm

    @property
    def states(self) -> tuple[Label, ...]:
        return self.stored.chain.states.labels

    @property
    def notes(self) -> tuple[str, ...]:
        """What was inferred or repaired in reading the model."""
        return self._notes

    @property
    def graph_changes(self) -> tuple[Exclusion, ...]:
        """The allowed parameter values at which a probability vanishes, and so at which a posterior may not apply."""
        return self.stored.generic_region.exclusions

    @cached_property
    def chain(self) -> Chain:
        """The hidden chain. Rows of floats are divided by their sums here, so that it is exactly a chain."""
        model, hidden = self.stored, self.stored.chain
        rows = proportions([row or {} for row in hidden.rows]) if model.binary else hidden.rows
        chain = Chain.from_stored(replace(hidden, rows=rows))
        start = proportions([model.initial])[0] or {}
        chain.default_initial = {hidden.states[state]: weight for state, weight in start.items()}
        return chain

    @property
    def initial(self) -> Vector:
        return results.vector(self.stored.chain, self.stored.initial, self.stored.region)

    @property
    def matrix(self) -> Matrix:
        return results.matrix(self.stored.chain, self.stored.chain.rows, self.stored.region)

    @property
    def emissions(self) -> Any:
        """A matrix from states to symbols for a finite alphabet, and otherwise the family."""
        model, family = self.stored, self.stored.emissions
        if not isinstance(family, Categorical):
            return family
        entries = tuple(x for row in family.rows for x in row or [Special.UNDETERMINED] * len(family.alphabet))
        return Matrix((model.chain.states, family.alphabet), entries, model.region, roles=("state", "symbol"))

    @overload
    def baum_welch_step(self, observations: Observations, part: None = None, at: Assignments | None = ...) -> Self: ...
    @overload
    def baum_welch_step(
        self, observations: Observations, part: Part, at: Assignments | None = ...
    ) -> Matrix | Vector: ...
    @ask("parts", Trait.LAW, derivation="trellis.reestimation")
    def baum_welch_step(
        self,
        observations: Observations,
        part: Part | None = None,
        at: Assignments | None = None,
    ) -> Any:
        """The model after one exact re-estimation, or its `initial`, `matrix` or `emissions`.

        A row with no expected visits is undetermined. Several sequences are pooled.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> hmm.baum_welch_step([0, 1]).initial
        Vector(0: 279/383, 1: 104/383)
        """
        model = self.real_at(at)
        if part is not None and part not in PARTS:
            raise unknown("part", part, PARTS)
        sequences = self.read_sequences(observations) if model.is_finite else []
        if not any(sequences):
            raise InvalidInput("baum_welch_step needs a finite alphabet, and at least one observation")
        longest = max(map(len, sequences))
        arithmetic = evaluation.exact_arithmetic(model, longest, longest * len(model.chain))
        hmm = self.from_stored(baum_welch.reestimated(model, arithmetic, list(filter(None, sequences))), self._notes)
        return hmm if part is None else getattr(hmm, part)

    @ask("record")
    def sample(self, length: Whole, seed: Whole = 0, at: Assignments | None = None) -> Sample:
        """A simulated hidden `path` and its `observations`. The same seed gives the same sample.

        >>> hmm = HMM(Chain("[.7 .3; .4 .6]"), "[.9 .1; .2 .8]", initial=[0.5, 0.5])
        >>> len(hmm.sample(5).path)
        5
        """
        from exactmarkov.hmm.sampling import sample

        model, steps = self.real_at(at), arguments.whole_number(length, "length")
        evaluation.require_values(model)
        limits.SAMPLE_LENGTH.check(steps, "length")
        return sample(model, steps, arguments.whole_number(seed, "seed"))

    @classmethod
    def asks(cls) -> Mapping[str, Ask]:
        return asks_of(Chain) | asks_of(cls)

    def reported(self) -> dict[str, object]:
        return {part: getattr(self, part) for part in PARTS}

    def __repr__(self) -> str:
        family = type(self.stored.emissions).__name__
        return f"HMM(states=[{listed(self.states)}], emissions={family}{''.join(f', {note}' for note in self._notes)})"


def _start(chain: Chain, given: Any) -> dict[int, Any] | None:
    """The cells of the initial law by state, or None for a stationary start."""
    states = chain.stored.states
    if given is None:
        raise InvalidInput("an HMM needs `initial`: the law of the first state, one state, or 'stationary'")
    if (position := states.find(given)) is not None:
        return {position: 1}
    if isinstance(given, str) and given.isidentifier():
        if given != "stationary":
            raise unknown("start", given, ["stationary", *map(str, states)])
        return None
    with located("initial"):
        return arguments.cells_by_state(given, states)


def _from_table(**keys: Any) -> HMM:
    if "emissions" not in keys:
        raise InvalidInput("an hmm needs `emissions`: a matrix, or a table with a `family`")
    own = {key: keys.pop(key) for key in ("emissions", "initial", "alphabet", "initial_emits") if key in keys}
    return HMM(chains.from_table(**keys), rounded=keys.get("rounded"), **own)


KIND = Kind(
    HMM,
    _from_table,
    chains.KIND.sources,
    options=(*chains.KIND.options, "emissions", "alphabet", "initial_emits"),
    unchecked=chains.KIND.unchecked,
)
