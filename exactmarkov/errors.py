"""The errors that the package raises, and helpers for wording them."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class Error(Exception):
    """The base of every error raised by exactmarkov."""


class InvalidInput(Error, ValueError):
    """The input cannot be used. The message names the place and the fix."""


class Ambiguous(InvalidInput):
    """The text has more than one reading. The message shows them."""


class NoValue(InvalidInput):
    """A formula that was given is undefined at every parameter value in question."""


class Undefined(Error):
    """The object asked for does not exist. The message says why, and what to ask instead."""


class Undetermined(Undefined):
    """The answer needs a row of an estimate about which the data say nothing."""


class Varies(Undefined):
    """The answer differs from one allowed parameter value to another. `regions` are the parts to ask about instead."""

    def __init__(self, message: str, regions: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.regions = regions


class Undecided(Error):
    """A question about the parameters could be settled neither way."""


class LimitExceeded(Error):
    """The input, or the work that it asks for, is past a documented limit."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of any refusal raised inside."""
    try:
        yield
    except (InvalidInput, LimitExceeded) as error:
        raise type(error)(f"{place}: {error}") from None


def shortened(text: str, width: int = 60) -> str:
    """`text`, with its middle left out if it is too long for a message."""
    return text if len(text) <= width else f"{text[: width // 2]} … {text[-(width // 2) :]}"


def quoted(value: object) -> str:
    """Any input, however long or deeply nested, as it should appear in a message."""
    try:
        return repr(shortened(value)) if isinstance(value, str) else reprlib.repr(value)
    except ValueError:  # Python refuses to print very long integers.
        return "a very long number"


def listed(items: Iterable[object], most: int = 12) -> str:
    """The first few `items`, separated by commas."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f", … ({len(texts)} in all)" if len(texts) > most else "")


def unknown(kind: str, name: object, known: Iterable[str], also: Iterable[str] = ()) -> InvalidInput:
    """The error for a `name` that is not among the `known` ones, suggesting the nearest of those or of `also`."""
    from difflib import get_close_matches

    names = list(known)
    by_folded = {option.casefold(): option for option in (*names[:10_000], *also)}
    typed = name.casefold()[:100] if isinstance(name, str) else ""
    completions = [option for option in by_folded if len(typed) > 2 and option.startswith(typed)]
    nearest = completions or get_close_matches(typed, by_folded, n=1)
    if nearest:
        hint = f"did you mean {by_folded[nearest[0]]!r}?"
    else:
        hint = f"the choices are {listed(names)}" if names else f"no {kind} is expected here"
    return InvalidInput(f"unknown {kind} {quoted(name)}; {hint}")
