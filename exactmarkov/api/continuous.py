"""`ContinuousChain`: building one, its checks, and the chains in discrete time that it gives."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from exactmarkov.api import arguments, results
from exactmarkov.api.chain import Chain
from exactmarkov.api.facade import Facade
from exactmarkov.api.spectrum import SpectrumAsks
from exactmarkov.api.structure import StructureAsks
from exactmarkov.api.times import TimeAsks
from exactmarkov.api.waiting import WaitingAsks
from exactmarkov.asks import ask
from exactmarkov.chains import balance, generators, rates
from exactmarkov.chains.cases import decide_by_cases
from exactmarkov.chains.model import Model
from exactmarkov.domains.conditions import Condition, describe
from exactmarkov.domains.functions import ONE, ZERO, Scalar
from exactmarkov.domains.radicals import largest
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import brief
from exactmarkov.errors import InvalidInput, located
from exactmarkov.reading.files import read_saved_matrix
from exactmarkov.reading.reader import Reader
from exactmarkov.values import Matrix
from exactmarkov.verdict import Verdict, best_of, decide


class ContinuousChain(WaitingAsks, TimeAsks, SpectrumAsks, StructureAsks, Facade):
    """A finite Markov chain in continuous time, held exactly. The arguments are as for `Chain`.

    >>> queue = ContinuousChain("[-2 2 0; 1 -3 2; 0 1 -1]")
    >>> queue.stationary_distribution()
    Vector(0: 1/7, 1: 2/7, 2: 4/7)
    >>> ContinuousChain("[-2 2; 1 -1]").distribution("t", initial=0)
    Vector(0: 1/3 + 2/3*exp(-3*t), 1: 2/3 - 2/3*exp(-3*t))
    """

    _leading, _by_modulus = ZERO, False

    repairs: tuple[str, ...] = ()  # What `rounded` changed.

    def __init__(
        self,
        generator: Any,
        states: Any = None,
        convention: Any = None,
        parameters: Any = None,
        initial: Any = None,
        rounded: str | None = None,
    ) -> None:
        if isinstance(generator, Matrix):
            states, convention = generator.row_states if states is None else states, convention or generator.convention
            parameters = generator.region.descriptions if parameters is None else parameters
        self._model, self.repairs, _ = rates.from_matrix(generator, states, convention, parameters, rounded)
        self._inferred = convention is None
        self._start_from(initial)

    @classmethod
    def from_transitions(
        cls, transitions: Any, states: Any = None, parameters: Any = None, initial: Any = None
    ) -> Self:
        """A chain from (source, destination, rate) triples between different states."""
        chain = cls.__new__(cls)
        chain._model = rates.from_transitions(transitions, states, parameters)
        chain._start_from(initial)
        return chain

    @classmethod
    def from_file(
        cls, path: str | PathLike[str], states: Any = None, *, encoding: str | None = None, **options: Any
    ) -> Self:
        """A chain from a saved generator, with or without labels. `options` are those of the constructor."""
        with located(str(path)):
            table = read_saved_matrix(Path(path), encoding)
            return cls(table.rows, table.labelled(states), **options)

    @property
    def matrix(self) -> Matrix:
        return self.generator()

    @property
    def notes(self) -> tuple[str, ...]:
        inferred = [f"The convention was inferred: {self.convention} sum to 0."] if self._inferred else []
        return (*inferred, *(f"Repaired: {repair}." for repair in self.repairs))

    @ask("numbers")
    def generator(self) -> Matrix:
        """Q, in the chain's convention."""
        return results.matrix(self._model, self._square.rows, self._model.region)

    @ask("numbers")
    def jump_chain(self) -> Chain:
        """The chain of the states visited. An absorbing state keeps a 1 on the diagonal."""
        return self._jumps

    @ask("numbers")
    def uniformization(self, rate: Any = None) -> Chain:
        """The chain I + Q/rate, whose steps come at that rate: by default the largest at which a state is left,
        or the sum of those rates if which is the largest depends on the parameters."""
        region, exits = self._model.region, generators.exit_rates(self._model)
        with located("rate"):
            reader = Reader(region, region.symbols)
            speed = _fast_enough(region, exits) if rate is None else reader.scalar(rate)
            region = region.excluding_zeros([speed], "the rate is 0")
            for flaw in (Condition(speed, "<="), *(Condition(speed - each, "<") for each in exits if rate is not None)):
                if (point := region.find(flaw)) is not None:
                    place = f" at {describe(point)}" * bool(point)
                    raise InvalidInput(f"{brief(speed)} is too small{place}; give at least every exit rate")
        return Chain._of(generators.uniformized(replace(self._model, region=region), speed))

    @ask("yes/no")
    def is_generator(self) -> Verdict:
        """Whether no rate is negative and the entries from each state sum to 0."""
        return generators.is_generator(self._model, [-rate for rate in generators.exit_rates(self._model)])

    @ask("yes/no")
    def is_stationary(self, distribution: Any) -> Verdict:
        """Whether this is a distribution with πQ = 0."""
        law, region = arguments.vector(self._model, distribution, "distribution", self._model.region)
        return decide(region, generators.stationarity_flaws(self._model, law), "πQ = 0 at every state.")

    @ask("yes/no")
    def has_detailed_balance(self, distribution: Any) -> Verdict:
        """Whether this is a distribution with π(i)·Q(i → j) = π(j)·Q(j → i) for every pair."""
        law, region = arguments.vector(self._model, distribution, "distribution", self._model.region)
        flaws = balance.detailed_balance_flaws(self._model, law, letter="Q")
        return decide(region, flaws, "Every pair of states exchanges equal flows.")

    @ask("yes/no")
    def is_reversible(self) -> Verdict:
        """Whether every recurrent class is in detailed balance with its stationary law."""
        return decide_by_cases(
            self._model,
            lambda model: balance.reversibility_flaws(model, weight="the rate product"),
            "Every cycle in a recurrent class has the same product of rates one way round as the other.",
        )

    @property
    def _square(self) -> Model:
        return generators.generator(self._model)

    def _require_valid(self, model: Model) -> None:
        rates.require_valid(model)


def _fast_enough(region: Region, exits: list[Scalar]) -> Scalar:
    top = largest(region, exits)
    return (top or ONE) if top in exits else sum(dict.fromkeys(exits), ZERO)


def is_generator(
    matrix: Any, convention: str | None = None, states: Any = None, parameters: Any = None, at: Any = None
) -> Verdict:
    """Whether any square matrix is a generator: in the given convention or, without one, in either.

    >>> is_generator("[-1 1; 2 -1]", convention="rows")
    fails: Row 2 (state 1) sums to 1, not 0.
    """
    return best_of(each.verdict for each in rates.readings(matrix, states, convention, parameters, at))
