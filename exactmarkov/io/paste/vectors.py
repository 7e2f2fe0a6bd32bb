"""Vectors whose entries are given by label."""

import re
from collections.abc import Iterable, Mapping, Set
from itertools import pairwise
from typing import Any
from unicodedata import normalize

from exactmarkov.core.states import States
from exactmarkov.errors import Ambiguous, InvalidInput, listed, quoted
from exactmarkov.io.grammar.numbers import read_plain
from exactmarkov.io.paste.margins import trimmed
from exactmarkov.io.paste.rows import GAP, cells_of, is_list, split, text_rows
from exactmarkov.io.paste.tables import grids, may_have_margins
from exactmarkov.io.prose.statements import EQUALS, bare, restatements
from exactmarkov.io.prose.states import all_named, named_position
from exactmarkov.io.spelling.brackets import cut, masked, unwrapped

_SIGN = rf"{EQUALS}|:|->|→"
_BETWEEN_WORDS = r"(?: - |[;\s]|,(?![0-9])|\b(?:and|for|in)\b)+"
_SEPARATOR = r"(?:(?:[,;&|\n]|\band\b)\s*)+"


def by_position(pairs: Iterable[tuple[int, Any]]) -> dict[int, Any]:
    listing = list(pairs)
    cells = dict(listing)
    if len(cells) < len(listing):
        raise InvalidInput("a state is given twice; give each one value")
    return {position: cells[position] for position in sorted(cells)}


def by_label(given: Mapping[Any, Any], states: States) -> dict[int, Any]:
    return by_position((states.position(label), cell) for label, cell in given.items())


def labelled_cells(text: str, states: States, symbols: Set[str]) -> dict[int, str] | None:
    """The cells by position, if the text names its states: "B = 0.4, A = 0.6", "60% sun, 40% rain", or a table."""
    if not re.search(r"[^-0-9.,;/%()\[\] ]", text):
        return None
    pairs = (
        assigned(text.removeprefix("Vector"), states, symbols)
        or _tabled(text, states)
        or _paired(text, states, symbols)
    )
    return by_position(pairs) if pairs else None


def order_named(name: str, states: States) -> list[int] | None:
    """The order that the left of "(π_B, π_A) = (0.4, 0.6)" gives; None if it is no list."""
    is_bracketed = name.startswith(("(", "["))
    names = text_rows(name, (len(states),)) if re.search(r"[^\W\d]", name) and re.search(r"[\s,;&]", name) else []
    flat = [each for row in names for each in row]
    if len(flat) < 2 or not all(re.fullmatch(r"[^\W\d][^-+*/]*", each) for each in flat):
        return None
    if named := all_named(flat, states):
        return sorted(range(len(flat)), key=named.__getitem__)
    if not is_bracketed and "," not in masked(name):
        return None
    if len(flat) != len(states):
        raise InvalidInput(f"{quoted(name)} has {len(flat)} names, but the states are {listed(states)}")
    if (order := _in_order(flat, states)) is None:
        raise InvalidInput(f"{quoted(name)} does not name the states {listed(states)}")
    return order


def _in_order(names: list[str], states: States) -> list[int] | None:
    """Names of the writer's own, such as x, y or π_1, π_2, leave the order as it is, if they are in order."""
    everyone = list(range(len(states)))
    counted = [re.sub(r"[^0-9]", "", normalize("NFKC", each)) for each in names] == [str(k + 1) for k in everyone]
    has_a_state = any(named_position(each, states) is not None for each in names)
    is_lettered = names == sorted(set(names)) and len(names) == len(states) and len(set(map(len, names))) == 1
    return everyone if counted or (is_lettered and not has_a_state) else None


def check_names(cells: Mapping[int, str], states: States) -> None:
    """In a list that is only partly labelled, as (B = 0.6, 0.4) is, a label has to stand in its own place."""
    for position, cell in cells.items():
        name, *values = cut(cell, _SIGN) if re.match(r"[^\W\d]", cell) else [cell]
        if values and named_position(name, states) not in (None, position):
            raise Ambiguous(f"{quoted(cell)} stands in another state's place; label every entry")


def assigned(text: str, states: States, symbols: Set[str]) -> list[tuple[int, str]]:
    """Positions and values from text such as "A = 1/2 = 0.5, B = C = 1/4".

    Each piece between two signs is a value, a name that shares the next value, or a value and then a name.
    """
    first, *rest = (piece.strip() for piece in cut(unwrapped(text), _SIGN))
    if not rest:
        return []
    pieces = [_value_and_name(piece, states, symbols) for piece in rest[:-1]]
    position = named_position(first, states)
    if not any(name for _, name in pieces):
        is_list = any(len(row) > 1 for row in split(rest[-1])) or len(split(rest[-1])) > 1
        return [] if position is None or is_list else [(position, " = ".join(rest))]
    names, values, pairs = [first], [], []
    for value, name in [*pieces, (rest[-1].rstrip(",;"), "end")]:
        values += [bare(value)] if value else []
        if name and values:
            pairs += [(each, " = ".join(values)) for each in names]
            names, values = [], []
        names += [name] if name else []
    if names != ["end"]:
        raise InvalidInput(f"{quoted(names[0])} is given no value")
    names = [name for name, _ in pairs]
    positions = all_named(names, states) or _in_order(names, states) or [_position(name, states) for name in names]
    return [(position, value) for position, (_, value) in zip(positions, pairs, strict=True)]


def _value_and_name(piece: str, states: States, symbols: Set[str]) -> tuple[str, str]:
    mask = masked(piece)
    if read_plain(piece) is None and piece not in symbols and named_position(piece, states) is not None:
        return "", piece
    marks = [found.span() for found in re.finditer(_SEPARATOR, mask)][-3:]
    for start, end in reversed([*[found.span() for found in GAP.finditer(mask)][-4:], *marks]):
        if named_position(piece[end:], states) is not None:
            return piece[:start].strip(), piece[end:]
    if marks and re.fullmatch(r"[^\W\d][^-+*/]*", piece[marks[-1][1] :]):
        return piece[: marks[-1][0]].strip(), piece[marks[-1][1] :]  # A name, though of no state.
    if found := re.fullmatch(r"([0-9./%]+) +([^\W\d]{1,2}_?[0-9]?)", piece):
        return (piece, "") if found[2] in symbols else (found[1], found[2])
    return piece, ""


def _position(name: str, states: States) -> int:
    position = named_position(name, states)
    if position is None:
        raise InvalidInput(f"{quoted(name)} names none of the states {listed(states)}")
    return position


def _tabled(text: str, states: States) -> list[tuple[int, str]]:
    """Labels above the entries, as R prints them, or beside them, as pandas does."""
    if not may_have_margins(text):
        return []
    for grid in grids(text):
        rows = trimmed(grid)
        beside = rows[1:] if len(rows) == len(states) + 1 else rows  # Below a heading.
        lines = ([rows] if len(rows) == 2 else []) + (
            [list(map(list, zip(*beside, strict=False)))] if set(map(len, beside)) == {2} else []
        )
        readings = []
        for labels, cells in lines:
            positions = [named_position(label, states) for label in labels[-len(states) :]]
            if set(positions) == set(range(len(states))) and len(states) <= len(cells) <= len(states) + 1:
                readings.append(sorted(zip([each or 0 for each in positions], cells[-len(states) :], strict=True)))
        if any(one != other for one, other in pairwise(readings)):
            raise Ambiguous(f"{quoted(text)} may have its labels above or beside its entries; write it like (0.6, 0.4)")
        if readings and len(states) > 1:
            return readings[0]
    return []


def _paired(text: str, states: States, symbols: Set[str]) -> list[tuple[int, str]]:
    """Words and values in turn. Only a label that is neither a number nor a symbol can be told from a value."""
    if not re.search(r"[^\W\d]", text):
        return []
    words = list(map(unwrapped, filter(None, cut(unwrapped(text), _BETWEEN_WORDS))))
    is_word = [word not in symbols and word[:1].isalpha() for word in words]
    for start in (0, 1) if len(words) == 2 * len(states) else ():
        values = words[1 - start :: 2]
        if all(is_word[start::2]) and (positions := all_named(words[start::2], states)):
            if not start and all(value.startswith("-") for value in values):
                raise Ambiguous(f"in {quoted(text)}, a dash may be a minus sign; write = after each state")
            return list(zip(positions, values, strict=True))
    return []


# A list of eigenvalues, in which one entry may stand for several.

_EITHER_SIGN = r"±|\\pm(?![a-z])|\+/-"
_NAMES = r"(?:^|(?<=[,;])|(?<=[^\s=≈] ))\s?((?:[^\W\d][\w{}]{0,20} *= *)+)(.*?)(?=$|[,;]| [^\W\d][\w{}]{0,20} *=)"
_SHARED_NAME = r"[^\W\d_]{1,9}_?\{[0-9, ]{1,99}\} *= *+"
_SEVERAL_VALUES = rf"[^,;]*(?:{_EITHER_SIGN})|[^,;=]*[,;][^,;=]*(?:[,;]|$)"
_COUNTS = {"once": 1, "simple": 1, "twice": 2, "double": 2, "triple": 3}
_COUNT = rf"(?:with )?(?:(?:algebraic )?multiplicity ([0-9]{{1,3}})|([0-9]{{1,3}}) times|({'|'.join(_COUNTS)}))"
_TIMES = "\ue000"  # Stands after an entry for each further time that it counts.


def members_of(claim: Any) -> list[Any]:
    """The cells of a claimed multiset, where a ± b, "a (twice)" and "λ₂ = λ₃ = a" each stand for two."""
    if isinstance(claim, str):
        text = re.sub(r",? (?:or|and) ", ", ", bare(claim))
        text = re.sub(r"^\([^\W\d][^()]*\) *=|^[^\W\d]+ *∈", "", text).strip()
        text = re.sub(rf"{_SHARED_NAME}(?={_SEVERAL_VALUES})", "", text)  # λ_{1,2} = 1, 0 is two; λ_{1,2} = 0 is too.
        text = re.sub(_SHARED_NAME, lambda found: "x = " * (found[0].count(",") + 1), text)
        text = re.sub(rf" ?\({_COUNT}\)| {_COUNT}\b", _counted, text)
        text = re.sub(_NAMES, lambda found: found[2].rstrip() + _TIMES * (found[1].count("=") - 1), text)
        text = re.sub(rf"(?<=[^\s,])\s*(?:{_EITHER_SIGN})\s*", "±", text)
        text = re.sub(r"(?<=\S) ?([=≈]) ?", r"\1", text)
        claim = cells_of(text if re.search("[,;=≈]", text) else restatements(text)[-1])
    cells = cells_of(claim) if is_list(claim) else [claim]
    return [each for cell in cells for each in (_each(cell) if isinstance(cell, str) else [cell])]


def _counted(found: re.Match[str]) -> str:
    word = next(filter(None, found.groups()))
    return _TIMES * ((_COUNTS.get(word) or int(word)) - 1) if word.strip("0") else found[0]


def _each(cell: str) -> list[str]:
    count, cell = 1 + cell.count(_TIMES), cell.replace(_TIMES, "")
    return count * ([re.sub(_EITHER_SIGN, sign, cell) for sign in "+-"] if re.search(_EITHER_SIGN, cell) else [cell])
