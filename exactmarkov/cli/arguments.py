"""The name=value words that follow an ask or a picture."""

import re
from pathlib import Path

from exactmarkov.errors import InvalidInput, quoted


def named(words: list[str]) -> dict[str, str | Path]:
    """
    >>> named(["n", "=", "3", "start=a"])
    {'n': '3', 'start': 'a'}
    """
    found: dict[str, str | Path] = {}
    for word in _joined(words):
        name, equals, value = word.partition("=")
        if not equals:
            raise InvalidInput(f"{quoted(word)}: write each argument as name=value, in quotes if it has spaces")
        if (name := name.strip()) in found:
            raise InvalidInput(f"{quoted(word)}: give each argument once")
        is_file = name == "observations" and re.fullmatch(r"@.+|.*\.(txt|csv|tsv|xlsx|npy)", value, re.IGNORECASE)
        found[name] = Path(value.removeprefix("@")) if is_file else value
    return found


def _joined(words: list[str]) -> list[str]:
    """The shell makes three words of n = 3."""
    joined: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        if joined and "=" in (before, word):
            joined[-1] += word
        else:
            joined.append(word)
    return joined
