"""The table of asks. Marking a method with `@ask` makes it one in Python, in problem files and on the command line."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cache, partial, wraps
from typing import Any, Literal, ParamSpec, Protocol, TypeAlias, TypeVar, overload

from exactmarkov.algebra.linear.enclosing import FEWEST_STATES
from exactmarkov.algebra.numbers.entries import with_digits
from exactmarkov.asks.arguments import with_arguments
from exactmarkov.asks.parts import Part, by_parts, copied, everywhere, with_recipe
from exactmarkov.asks.showing import ShownResult
from exactmarkov.asks.types import Value
from exactmarkov.asks.values import Array, Quantity, Vector
from exactmarkov.core import limits
from exactmarkov.errors import InvalidInput, listed, unknown

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

AnswerKind: TypeAlias = Literal[  # What a claimed answer is compared with.
    "yes/no",
    "numbers",  # In a fixed shape.
    "multiset",
    "polynomial",  # Up to its sign.
    "states",
    "classes",  # Sets of states, in any order.
    "vectors",  # In any order.
    "path",  # Any best one.
    "paths",
    "parts",  # One part of a model.
    "word",  # One of a few names for a property.
    "record",  # Nothing: its named parts are only reported.
]


class Trait(Flag):
    """What marking and derivations need to know about an ask."""

    NONE = 0
    PROBABILITY = auto()  # Each entry is one, so a student may give its complement.
    SUMS_TO_ONE = auto()
    LAW = PROBABILITY | SUMS_TO_ONE  # The value is a law, or has one for each source or time.
    IN_THE_LONG_RUN = auto()
    STATIONARY = LAW | IN_THE_LONG_RUN
    PRODUCT = auto()  # A sum of products of entries, which has a value even if a student's matrix is no chain.
    OF_A_POWER = auto()
    POWER = PRODUCT | OF_A_POWER  # It is read from a power of the matrix.
    MEAN_TIME = auto()  # A student may count one step too many or too few.
    ONE_SYSTEM = auto()  # One linear system gives it, so on a small chain it needs no time budget.
    ENCLOSED = auto()  # Its code works as well on the solver's enclosures, so its digits need no exact solve.
    RECURSION = auto()  # Each entry comes from others, which a student may have rounded.
    STEPS_SHOW_ABSENCE = auto()  # If there is no value, its derivation shows why.


@dataclass(frozen=True, eq=False)
class Ask:
    name: str
    kind: AnswerKind
    function: Callable[..., Any]  # Takes the model first, and leaves a single number as a `Quantity`.
    traits: Trait
    derivation: str | None  # The function in `report.derivations` that writes its steps, as "module.name".
    mistaken_for: Mapping[str, str]  # Asks that students answer in its place, each with the tag of that mistake.

    def has(self, trait: Trait) -> bool:
        return trait in self.traits

    @property
    def arguments(self) -> dict[str, bool]:
        """Each argument's name, and whether it is required."""
        return _arguments_of(self.function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _declared_at, (f"{self.function.__module__}:{self.function.__qualname__}",)

    @property
    def is_formula(self) -> bool:
        """Whether its value may have exceptions. A yes or no, a set of states and a word have none."""
        return self.kind not in ("yes/no", "states", "classes", "word")

    def parts(self, model: Any, /, **given: Any) -> list[Part]:
        """Its result on each part of the model's region."""
        return by_parts(model, lambda there: self.function(there, **given), is_formula=self.is_formula)

    def deferring(self, model: Any, patience: float, /, **given: Any) -> Any:
        """Its result, with the entries that would take more seconds than that to solve for left `Deferred`."""
        work = partial(self.function, model, **given)
        if not self.may_defer(model):
            return work()
        from exactmarkov.asks.deferring import deferred

        return deferred(work, patience)

    def may_defer(self, model: Any) -> bool:
        is_own = self.has(Trait.ENCLOSED) and asks_of(type(model)).get(self.name) is self
        return is_own and len(model) >= FEWEST_STATES and not model.region.free_symbols

    def in_digits(self, model: Any, digits: object, /, **given: Any) -> Any:
        """Its result for Python callers, with each number as so many guaranteed digits."""
        if not isinstance(digits, int) or isinstance(digits, bool) or digits < 1:
            raise InvalidInput("digits: give a whole number, at least 1")
        limits.SHOWN_DIGITS.check(digits, "digits")
        given = {key: _kept(each) for key, each in given.items()}
        result = everywhere(model, lambda there: self.deferring(there, 0, **given), is_formula=self.is_formula)
        if isinstance(result, Array) and not result.region.free_symbols:
            result = replace(result, entries=tuple(with_digits(entry, digits) for entry in result.entries))
        return result.to_list() if isinstance(result, Quantity) else result

    @property
    def usage(self) -> str:
        return " ".join(name if required else f"[{name}]" for name, required in self.arguments.items())

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())


def ask(
    kind: AnswerKind,
    traits: Trait = Trait.NONE,
    *,
    derivation: str | None = None,
    mistaken_for: Mapping[str, str] = {},
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Marks a model's method as an ask. The arguments are the fields of `Ask`."""

    def mark(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        declared = method.__dict__["ask"] = Ask(method.__name__, kind, method, traits, derivation, mistaken_for)
        code = method.__code__  # `Ask.arguments` is too slow to work out for every ask at start-up.
        names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]

        @wraps(method)
        def asked(model: Any, /, *arguments: Any, **named: Any) -> Any:
            arguments, named = tuple(map(_kept, arguments)), {key: _kept(each) for key, each in named.items()}
            work = partial(with_recipe, partial(_undecorated, declared.name))
            result = everywhere(model, lambda there: work(there, *arguments, **named), is_formula=declared.is_formula)
            if isinstance(result, Quantity):
                return result.to_list()
            result = result.settled() if isinstance(result, Array) else result
            if isinstance(result, ShownResult):
                result.remember(model, declared.name, copied(dict(zip(names, arguments, strict=False)) | named))
            return result

        asked.__doc__ = with_arguments(method.__doc__ or "", declared.name, names)
        return asked  # type: ignore[return-value]

    return mark


class _GivingValues(Protocol):
    @overload
    def __call__(self, method: Callable[Arguments, Quantity], /) -> Callable[Arguments, Value]: ...
    @overload
    def __call__(self, method: Callable[Arguments, Array], /) -> Callable[Arguments, Value | Vector]: ...


def number_ask(
    traits: Trait = Trait.NONE,
    *,
    kind: AnswerKind = "numbers",
    derivation: str | None = None,
    mistaken_for: Mapping[str, str] = {},
) -> _GivingValues:
    """`ask` for a method that may answer with one number or formula, which Python callers get as a plain value."""
    return ask(kind, traits, derivation=derivation, mistaken_for=mistaken_for)  # type: ignore[return-value]


@cache
def _arguments_of(method: Callable[..., Any]) -> dict[str, bool]:
    parameters = list(inspect.signature(method).parameters.values())[1:]
    return {parameter.name: parameter.default is parameter.empty for parameter in parameters}


def _declared_at(place: str) -> Ask:
    from pkgutil import resolve_name

    declared: Ask = resolve_name(place).ask
    return declared


def _undecorated(name: str, model: Any, /, *arguments: Any, **named: Any) -> Any:
    """Unlike the function itself, a call by its name can be pickled."""
    return asks_of(type(model))[name].function(model, *arguments, **named)


def _kept(argument: Any) -> Any:
    """An argument may be read once for each part of the region."""
    return list(argument) if isinstance(argument, Iterator) else argument


def asks_of(model_type: type) -> dict[str, Ask]:
    return _collected(model_type)


@cache
def _collected(model_type: type) -> dict[str, Ask]:
    members = (member for owner in model_type.__mro__[::-1] for member in vars(owner).values())
    return {member.ask.name: member.ask for member in members if inspect.isfunction(member) and hasattr(member, "ask")}


def find_ask(
    asks: Mapping[str, Ask], name: Any, given: Mapping[str, Any], also: Iterable[str] = ()
) -> tuple[Ask, dict[str, Any]]:
    """The ask with that name, or the `query` for text such as P(X1 = a), and its checked arguments.

    A misspelt argument is compared with the ask's own, and with the names in `also`.
    """
    if isinstance(name, str) and re.match(r"[\s${\\]*\w[\w\\-]*\s*[(\[{]", name):
        name, given = "query", {**given, "text": name}
    if not isinstance(name, str) or name not in asks:
        from exactmarkov.asks.words import unknown_ask

        raise unknown_ask(name, asks)
    arguments = asks[name].arguments
    for key in sorted(given.keys() - arguments.keys()):
        raise unknown(f"argument of {name}", key, arguments, also)
    if missing := [key for key, required in arguments.items() if required and key not in given]:
        raise InvalidInput(f"{name} needs {listed(missing)}; its arguments are {listed(arguments)}")
    return asks[name], dict(given)
