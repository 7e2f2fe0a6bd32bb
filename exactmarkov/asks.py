"""The table of asks. Marking a method with `@ask` makes it one in Python, in problem files and on the command line."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from functools import cache, partial, wraps
from typing import Any, Literal, NamedTuple, ParamSpec, TypeAlias, TypeVar

from exactmarkov.domains.region import Region
from exactmarkov.errors import InvalidInput, listed, unknown
from exactmarkov.parts import Part, by_parts, everywhere
from exactmarkov.showing import remembered
from exactmarkov.values import Array, Quantity

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

Kind: TypeAlias = Literal[  # What a claimed answer is compared with.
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


class Ask(NamedTuple):
    name: str
    kind: Kind
    function: Callable[..., Any]  # Takes the model first, and leaves a single number as a `Quantity`.

    @property
    def arguments(self) -> dict[str, bool]:
        """Each argument's name, and whether it is required."""
        parameters = list(inspect.signature(self.function).parameters.values())[1:]
        return {parameter.name: parameter.default is parameter.empty for parameter in parameters}

    def __reduce__(self) -> tuple[Any, ...]:
        return _declared_at, (f"{self.function.__module__}:{self.function.__qualname__}",)

    @property
    def is_formula(self) -> bool:
        """Whether its value may have exceptions. A yes or no, a set of states and a word have none."""
        return self.kind not in ("yes/no", "states", "classes", "word")

    def parts(self, model: Any, /, **given: Any) -> list[Part]:
        """Its result on each part of the model's region."""
        return by_parts(model, lambda there: self.function(there, **given), is_formula=self.is_formula)

    @property
    def usage(self) -> str:
        return " ".join(name if required else f"[{name}]" for name, required in self.arguments.items())

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())


def ask(kind: Kind) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    def mark(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        declared = method.__dict__["ask"] = Ask(method.__name__, kind, method)

        @wraps(method)
        def asked(model: Any, /, *arguments: Any, **named: Any) -> Any:

            arguments, named = tuple(map(_kept, arguments)), {key: _kept(each) for key, each in named.items()}
            work = partial(with_recipe, partial(_undecorated, declared.name))
            return everywhere(model, lambda there: work(there, *arguments, **named), is_formula=declared.is_formula)

        return remembered(asked)  # type: ignore[arg-type]

    return mark


def _declared_at(place: str) -> Ask:
    from pkgutil import resolve_name

    declared: Ask = resolve_name(place).ask
    return declared


def with_recipe(make: Callable[..., Result], /, *arguments: Any, **named: Any) -> Result:
    """What `make` gives. A chain whose formulas have exceptions remembers how to make itself there."""
    made = make(*arguments, **named)
    if hasattr(made, "_recipe") and made._region.exclusions:  # type: ignore[attr-defined]
        made._recipe = partial(
            _made_on, make, tuple(map(_copied, arguments)), {k: _copied(x) for k, x in named.items()}
        )
    return made


def _made_on(make: Callable[..., Result], arguments: tuple[Any, ...], named: dict[str, Any], region: Region) -> Result:
    def there(argument: Any) -> Any:
        return argument._on(region) if hasattr(argument, "_recipe") else argument

    return with_recipe(make, *map(there, arguments), **{key: there(each) for key, each in named.items()})


def _undecorated(name: str, model: Any, /, *arguments: Any, **named: Any) -> Any:
    """Unlike the function itself, a call by its name can be pickled."""
    return asks_of(type(model))[name].function(model, *arguments, **named)


def _copied(argument: Any) -> Any:
    return deepcopy(argument) if isinstance(argument, list | dict) else argument


def _kept(argument: Any) -> Any:
    """An argument may be read once for each part of the region."""
    return list(argument) if isinstance(argument, Iterator) else argument


def number_ask(method: Callable[Arguments, Array], kind: Kind = "numbers") -> Callable[Arguments, Any]:
    """`@ask` for a method that may answer with one number or formula, which Python callers get as a plain value."""

    asked = ask(kind)(method)

    @wraps(asked)
    def public(*arguments: Arguments.args, **named: Arguments.kwargs) -> Any:
        result = asked(*arguments, **named)
        return result.to_list() if isinstance(result, Quantity) else result

    return public


def polynomial_ask(method: Callable[Arguments, Array]) -> Callable[Arguments, Any]:
    return number_ask(method, "polynomial")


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
    if isinstance(name, str) and re.match(r"\s*\w+\s*[(\[{]", name):
        name, given = "query", {**given, "text": name}
    if not isinstance(name, str) or name not in asks:
        raise unknown("ask", name, asks)
    arguments = asks[name].arguments
    for key in sorted(given.keys() - arguments.keys()):
        raise unknown(f"argument of {name}", key, arguments, also)
    if missing := [key for key, required in arguments.items() if required and key not in given]:
        raise InvalidInput(f"{name} needs {listed(missing)}; its arguments are {listed(arguments)}")
    return asks[name], dict(given)
