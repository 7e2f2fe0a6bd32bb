"""A claim that is written as an equation, such as "p = (1 + √5)/4 ≈ 0.809"."""

import re
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

from exactmarkov.errors import InvalidInput
from exactmarkov.io.grammar.numbers import as_rounded
from exactmarkov.io.prose.statements import QUALIFIER, bare, restatements
from exactmarkov.io.spelling.brackets import masked
from exactmarkov.io.spelling.numerals import numeral
from exactmarkov.io.spelling.signs import plain

Side = TypeVar("Side")


def read_sides(cell: Any, read: Callable[[Any], Side]) -> list[Side]:
    """All the sides are claimed, but for one that speaks of other things, as det(xI - P) does, and a formula that is
    only said to be near an earlier one."""
    *working, last = map(numeral, restatements(bare(cell))) if isinstance(cell, str) else [cell]
    found = []
    for side in working:
        may_be_other = re.search(r"[^\W\d]", side) and not re.search(rf"[,;]|{QUALIFIER}", masked(side))
        with suppress(InvalidInput) if may_be_other else nullcontext():
            found.append(read(side))
    if found and re.search("[≈~]", plain(cell)) and not as_rounded(last):
        return found
    return [*found, read(last)]
