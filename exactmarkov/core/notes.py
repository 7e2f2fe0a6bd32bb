"""Notes on how an input was understood, on their way from a reader to the report."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_NOTES: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@contextmanager
def noting() -> Iterator[list[str]]:
    """Collect the notes made inside, which then go no further."""
    notes: list[str] = []
    token = _NOTES.set(notes)
    try:
        yield notes
    finally:
        _NOTES.reset(token)


def note(text: str, *, is_guess: bool = False) -> None:
    """If no report is being made, a guess becomes a warning."""
    if (notes := _NOTES.get()) is None:
        if is_guess:
            warnings.warn(text, stacklevel=2)
    elif text not in notes:
        notes.append(text)


def noted() -> tuple[str, ...]:
    """Those collected so far."""
    return tuple(_NOTES.get() or ())
