"""Finding the state that a typed word means."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from exactmarkov.reading.spelling import plain_names
from exactmarkov.states import States

_MOST_SHORTENED = 26


def position_of(word: str, states: States) -> int | None:
    """Letter case, quotes and the way of writing a subscript may differ, if only one state is then meant."""
    position = states.find(word.strip())
    return _by_outline(states).get(_outline(word)) if position is None else position


def named_position(name: str, states: States) -> int | None:
    """The state in a name such as sun, π(sun), pi_sun, h2 or P(X = sun)."""
    positions = (position_of(word, states) for word in _words_in(name))
    return next((position for position in positions if position is not None), None)


def all_named(names: Sequence[str], states: States) -> list[int] | None:
    """The state in each name, if they name every state once. S or sunny may then stand for sun."""
    if len(names) != len(states):
        return None
    positions = [named_position(name, states) for name in names]
    if None in positions and len(states) <= _MOST_SHORTENED:
        positions = [by_start(name, states) for name in names]
    found = [position for position in positions if position is not None]
    return found if len(set(found)) == len(states) else None


def _words_in(name: str) -> list[str]:
    """The name itself, and then what may be a label in it."""
    forms = (r"(.*)", r"[^\W\d][^(\[]*[(\[](?:[^=|]*=)?([^=|]*)[)\]]", r"[^\W\d_]+_(.+)", r"(?:pi|[α-ω])(.+)")
    matches = (re.fullmatch(form, name.strip()) for form in (*forms, r"[A-Za-z]([0-9₀-₉]+)") if len(name) < 200)
    return [found[1] for found in matches if found]


def by_start(name: str, states: States) -> int | None:
    """The one state whose label starts with the word, or starts it, as sun does sunny."""
    word = _outline((_words_in(name) or [""])[-1])
    found = [
        position
        for label, position in _by_outline(states).items()
        if word.isalpha() and (label.startswith(word) or (label.isalpha() and word.startswith(label)))
    ]
    return found[0] if len(found) == 1 else None


def _outline(word: str) -> str:
    word = re.sub(r"(?i)^states? +", "", word.strip())
    word = unicodedata.normalize("NFKC", plain_names(word))
    return re.sub(r"""[_{}"']|(?<![0-9]) | (?![0-9])""", "", word).casefold()


@lru_cache(maxsize=8)
def _by_outline(states: States) -> dict[str, int | None]:
    found: dict[str, int | None] = {}
    for position, label in enumerate(states):
        outline = _outline(str(label))
        found[outline] = None if outline in found else position
    return found
