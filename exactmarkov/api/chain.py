"""`Chain`: building one, deriving others from it, and asking by name. The asks come from a class for each topic."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from exactmarkov import exchange
from exactmarkov.api import arguments, results
from exactmarkov.api.checks import CheckAsks
from exactmarkov.api.facade import Facade
from exactmarkov.api.long_run import LongRunAsks
from exactmarkov.api.sampling import SamplingAsks
from exactmarkov.api.solutions import SolutionAsks
from exactmarkov.api.steps import StepAsks
from exactmarkov.api.structure import PeriodAsks
from exactmarkov.asks import ask
from exactmarkov.chains import drafts, equations, lumping, reordering, stationary, stochastic, structure
from exactmarkov.chains.cases import in_every_case
from exactmarkov.chains.model import Model
from exactmarkov.chains.validation import IN_PERCENT, validated
from exactmarkov.errors import InvalidInput, Undefined, located
from exactmarkov.parts import everywhere
from exactmarkov.reading.files import read_saved_matrix
from exactmarkov.states import Label
from exactmarkov.values import Definition, Matrix, Vector


class Chain(LongRunAsks, SolutionAsks, StepAsks, CheckAsks, SamplingAsks, PeriodAsks, Facade):
    """A finite Markov chain in discrete time, held exactly.

    Args:
        matrix: nested lists, a NumPy or SymPy matrix, or text such as "[0.8 0.2; 0.3 0.7]".
        states: the labels, 0..n-1 by default.
        convention: "rows" for matrix[from][to], "columns" for matrix[to][from]. Inferred if only one can be meant.
        parameters: conditions on the symbols. A symbol without any keeps every non-zero entry positive.
        rounded: "simplest" or "normalize", to repair rows that miss 1 only by rounding.
        initial: the starting law for asks that are given none.

    >>> weather = Chain("[0.8 0.2; 0.3 0.7]", states=["sun", "rain"])
    >>> weather.stationary_distribution()["sun"]
    Fraction(3, 5)
    >>> weather.ask("P(X2 = rain | X0 = sun)")
    Fraction(3, 10)
    """

    _repairs: tuple[str, ...] = ()
    _definition: Definition | None = None  # Of the entries, if they were computed.

    def __init__(
        self,
        matrix: Any,
        states: Any = None,
        convention: str | None = None,
        parameters: Any = None,
        rounded: str | None = None,
        initial: Any = None,
    ) -> None:
        if isinstance(matrix, Matrix):
            states, convention = matrix.row_states if states is None else states, convention or matrix.convention
            parameters = matrix.region.descriptions if parameters is None else parameters
        draft = drafts.from_matrix(matrix, states, parameters)
        self._model, self._repairs, _ = validated(draft, convention, rounded)
        self._inferred = convention is None and not draft.is_oriented
        marked = self._model.named_sets.get("init", ())
        self._start_from(marked[0] if initial is None and len(marked) == 1 else initial)

    @classmethod
    def from_transitions(
        cls,
        transitions: Any,
        states: Any = None,
        parameters: Any = None,
        rounded: str | None = None,
        initial: Any = None,
    ) -> Self:
        """A chain from (source, destination, probability) triples. The states default to the sorted labels seen.

        >>> Chain.from_transitions([("a", "b", 1), ("b", "a", "1/2"), ("b", "b", "1/2")]).matrix
        Matrix([0, 1; 1/2, 1/2])
        """
        draft = drafts.from_transitions(transitions, states, parameters)
        model, repairs, _ = validated(draft, "rows", rounded)
        chain = cls._of(model, repairs)
        chain._start_from(initial)
        return chain

    @classmethod
    def from_file(
        cls, path: str | PathLike[str], states: Any = None, *, encoding: str | None = None, **options: Any
    ) -> Self:
        """A chain from a saved matrix, or from PRISM's .tra or .pexp or Storm's .drn, which may be gzipped.

        `options` are those of the constructor.
        """
        with located(str(path)):
            if exchange.is_model_file(Path(path)):
                return cls(exchange.read(Path(path)), states, **options)
            table = read_saved_matrix(Path(path), encoding)
            return cls(table.rows, table.labelled(states), **options)

    def to_file(self, path: str | PathLike[str], *, overwrite: bool = False) -> tuple[Path, ...]:
        """Save the chain as .tra, .pexp or .drn, gzipped if the name ends in .gz. Returns the files written."""
        with located(str(path)):
            return exchange.write(self._model, list(self._initial or ()), Path(path), overwrite=overwrite)

    @classmethod
    def _of(cls, model: Model, repairs: tuple[str, ...] = ()) -> Self:
        chain = cls.__new__(cls)
        chain._model, chain._initial, chain._repairs = model, None, repairs
        return chain

    @property
    def labels(self) -> dict[str, tuple[Label, ...]]:
        """The sets of states that its model file names. A name can stand for its states in an ask."""
        return dict(self._model.named_sets)

    @property
    def rewards(self) -> dict[str, Vector]:
        """The mean reward for leaving each state, under each name in its model file."""
        model = self._model
        return {
            name: results.vector(model, *arguments.rewards(model, name, model.region)) for name in model.named_rewards
        }

    @property
    def matrix(self) -> Matrix:
        """The transition matrix, in the chain's convention."""
        matrix: Matrix = (
            everywhere(self, Chain._usual_matrix, is_formula=True) if self._recipe else self._usual_matrix()
        )
        return matrix

    def _usual_matrix(self) -> Matrix:
        return results.matrix(self._model, self._model.rows, self._model.region, self._definition)

    @property
    def repairs(self) -> tuple[str, ...]:
        """What `rounded` changed."""
        return tuple(repair for repair in self._repairs if repair != IN_PERCENT)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was inferred or repaired in reading the chain. Every report shows these."""
        total = 100 if IN_PERCENT in self._repairs else 1
        inferred = [f"The convention was inferred: {self.convention} sum to {total}."] if self._inferred else []
        return (*inferred, *(f"{each}." if each == IN_PERCENT else f"Repaired: {each}." for each in self._repairs))

    @ask("numbers")
    def reorder(self, order: Any) -> Self:
        """The same chain with its states listed in another order: S P Sᵀ."""
        return self._derived(reordering.reorder(self._model, arguments.order(self._model, order)))

    @ask("numbers")
    def canonical_form(self) -> Self:
        """The chain reordered with its transient states first, then each recurrent class."""
        order = in_every_case(self._model, structure.canonical_order, self._model.states.named)
        return self._derived(reordering.reorder(self._model, order))

    @ask("numbers")
    def reverse(self) -> Self:
        """The chain run backwards in equilibrium. Raises `Undefined` if it has transient states."""
        chain = self._derived(stationary.reverse(self._model))
        chain._definition = equations.reversal(self._model)
        return chain

    @ask("numbers")
    def lump(self, partition: Any) -> Self:
        """The chain on the blocks of a lumpable partition, labelled like `a+b`."""
        blocks = arguments.partition(self._model, partition)
        if not (verdict := self.is_lumpable(partition)):
            for flaw in lumping.flaws(self._model, blocks) if verdict.extent != "nowhere" else ():
                self._model.region.meets(flaw.when, "the partition is not lumpable")
            raise Undefined(f"the partition is not lumpable. {verdict.explanation[:-1]}")
        return self._of(lumping.lumped(self._model, blocks), self._repairs)

    @ask("numbers")
    def to_convention(self, convention: str) -> Self:
        """The same chain, with its matrices by `rows` or by `columns`."""
        chain = self._derived(replace(self._model, convention=drafts.check_convention(convention)))
        chain._inferred = False
        return chain

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_definition": None}

    def _require_valid(self, model: Model) -> None:
        if not (verdict := stochastic.is_stochastic(model)):
            raise InvalidInput(f"those values give no chain. {verdict.explanation}")
