"""What every kind of model provides, and how a problem file describes one."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from exactmarkov.asks.parts import Parametric
from exactmarkov.asks.showing import Shown, explanation
from exactmarkov.asks.table import Ask, asks_of, find_ask
from exactmarkov.asks.types import Assignments, NumberLike
from exactmarkov.asks.verdicts import Verdict

if TYPE_CHECKING:
    from exactmarkov.report.derivations import Derivation


class Model(Shown, Parametric):
    """A model that answers asks. A new kind gives its `region`, `on` and `_at`, and marks its methods with `@ask`."""

    overview: ClassVar[tuple[str, ...]] = ()  # What `analyze` asks of it, before the asks of any finite chain.

    @classmethod
    def asks(cls) -> Mapping[str, Ask]:
        """Everything that can be asked of it, by name."""
        return asks_of(cls)

    def ask(self, question: str, /, **given: object) -> Any:
        """Any ask by its name, or a query such as "P(X2 = rain | X0 = sun)". The type depends on the question.

        With `digits`, numbers come as mpmath floats with so many guaranteed, which on a large chain is far quicker.

        >>> Chain("[.8 .2; .3 .7]").ask("transition_probability", n=1000, start=0, end=1, digits=6)
        mpf('0.400000')
        """
        is_own = isinstance(question, str) and question in self.asks() and "digits" in self.asks()[question].arguments
        digits = None if is_own else given.pop("digits", None)
        found, checked = find_ask(self.asks(), question, given)
        model = self.answering(found)
        if digits is None or found.kind not in ("numbers", "multiset"):
            return getattr(model, found.name)(**checked)
        return found.in_digits(model, digits, **checked)

    def answered(self, ask: Ask, given: Mapping[str, Any]) -> Any:
        # Any ask's result, with a single number still a `Quantity`.
        return ask.function(self, **given)

    def explain(self, question: str, /, **given: object) -> Derivation:
        """The `Derivation` of any ask by its name, or of a query, as a textbook would write it."""
        return explanation(self, question, **given)

    def substitute(self, at: Assignments | None = None, /, **values: NumberLike) -> Self:
        """The model at given values of some or all of its symbols, which must be allowed ones.

        >>> Chain("[1-a a; b 1-b]").substitute(a="1/4", b=0.5).matrix
        Matrix([3/4, 1/4; 1/2, 1/2])
        """
        model = self._at(values if at is None else at)
        return model._at(values) if values and at is not None else model

    @property
    def parameters(self) -> tuple[str, ...]:
        """The conditions on the symbols, whether stated or assumed."""
        return self.region.descriptions

    @property
    def notes(self) -> tuple[str, ...]:
        """What was inferred or repaired in reading the model. Every report shows these."""
        return ()

    def answering(self, ask: Ask) -> Model:
        # The model that has this ask as a method: itself, or the chain that it stands for.
        return self

    def reported(self) -> object:
        # What a report shows if the model is an ask's result.
        return self

    @abstractmethod
    def _at(self, at: Assignments) -> Self: ...


class Kind(NamedTuple):
    """A `kind` of problem files: the keys of its [model] table, and how the model is built from those given."""

    model: type[Model]
    build: Callable[..., Model]
    sources: tuple[str, ...]  # Exactly one of these keys is needed.
    options: tuple[str, ...]
    unchecked: Mapping[str, Callable[..., Verdict]] = {}  # The asks that its `matrix` need not be valid for.
