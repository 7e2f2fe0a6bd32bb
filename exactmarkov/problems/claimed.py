"""A claimed answer as it was read. Reading uses the shape, labels and symbols of the true value, never its entries."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, islice
from math import prod
from typing import Any, Literal, TypeAlias

from exactmarkov.domains.conditions import Condition
from exactmarkov.domains.functions import ZERO, symbols_in
from exactmarkov.domains.reals import Complex
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import Special, to_text
from exactmarkov.errors import InvalidInput, Undefined, listed, located, shortened
from exactmarkov.problems.entries import Figure, figure_agrees, read_figure
from exactmarkov.problems.problem import Question
from exactmarkov.problems.rearranging import canonical_cells, rearranged, turned_cells
from exactmarkov.problems.subject import Subject
from exactmarkov.reading.labels import classes_in, path_in, paths_in, positions_in
from exactmarkov.reading.layout import count_of, fits
from exactmarkov.reading.reader import Reader
from exactmarkov.reading.shapes import laid_out, vectors_in
from exactmarkov.reading.statements import bare, is_name, last_stated, special
from exactmarkov.reading.yes_no import recurrence_class, yes_or_no
from exactmarkov.states import States
from exactmarkov.values import Array, Matrix, Vector
from exactmarkov.verdict import Verdict, fails

__all__ = [
    "Claim",
    "Figure",
    "FigureReader",
    "cells_of",
    "place",
    "read_claim",
    "read_figures",
    "special",
    "wrong_shape",
]

ClaimKind: TypeAlias = Literal["figures", "vectors", "yes/no", "word", "states", "classes", "path", "paths", "absence"]

_OF_STATES = ("states", "classes", "path", "paths")
_MOST_GAPS_TRIED = 20
_NUMBER = Array((), (ZERO,), Region())


@dataclass(frozen=True)
class Claim:
    """What an answer says. States are given by their positions in `states`.

    | kind | where it is |
    |---|---|
    | figures | `figures`, by position in the true value's entries; one marked `?` is left out |
    | vectors | `value`: a tuple of claims of the kind `figures` |
    | yes/no | `value`: a bool |
    | word | `value`: the word |
    | states, path | `value`: a tuple of positions |
    | classes, paths | `value`: a tuple of those |
    | absence | `value`: `Special.NONEXISTENT`, or `UNDETERMINED` where the true value is missing too |
    """

    kind: ClaimKind
    value: Any = None
    figures: Mapping[int, Figure] = field(default_factory=dict)
    lengths: tuple[int, ...] = ()  # Of the rows of figures, which need not have the right shape.
    undefined: tuple[Condition, ...] = ()  # Where a formula among the figures has no value.
    order: tuple[int, ...] | None = None  # If labels placed the rows of a matrix, those in the order written.
    unneeded: int = 0  # How many of the entries left out go without saying.
    states: States = field(default=States(()), compare=False)

    def fits(self, shape: Sequence[int]) -> bool:
        """Whether the figures have that shape. A row may stand for a column."""
        return fits(self.lengths, shape)

    @property
    def is_complete(self) -> bool:
        """Whether no figure is left out."""
        if self.kind == "vectors":
            return all(each.is_complete for each in self.value)
        return len(self.figures) + self.unneeded == sum(self.lengths)

    @cached_property
    def shown(self) -> str:
        """The answer in a standard spelling, to show how it was read."""
        match self.kind:
            case "absence" | "word":
                return str(self.value)
            case "yes/no":
                return "yes" if self.value else "no"
            case "states":
                return self._set(self.value)
            case "classes":
                return ", ".join(map(self._set, self.value)) or "none"
            case "path" | "paths":
                paths = [self.value] if self.kind == "path" else self.value
                return "; ".join(" → ".join(map(str, self.states.at(path))) for path in paths)
            case "vectors":
                return ", ".join(each.shown for each in self.value)
        if self.lengths == (1,) and self.figures:
            return self.figures[0].shown
        cells = (self.figures[i].shown if i in self.figures else "?" for i in range(sum(self.lengths)))
        rows = [", ".join(next(cells) for _ in range(length)) for length in self.lengths]
        return f"[{'; '.join(rows)}]" if len(rows) != 1 else rows[0] if self.lengths == (1,) else f"({rows[0]})"

    def _set(self, positions: Sequence[int]) -> str:
        return "{" + ", ".join(map(str, self.states.at(sorted(positions)))) + "}"


def read_claim(question: Question, truth: Any, subject: Subject, reader: "FigureReader | None" = None) -> Claim:
    """The question's `claim`. Raises `Ambiguous` if it has two readings, and `InvalidInput` if it has none.

    Many answers to one question may share a `reader` that was made for its true value.
    """
    given, kind, is_absent = question.claim, question.ask.kind, isinstance(truth, Undefined)
    name, _, rest = given.rpartition("=") if isinstance(given, str) else ("", "", given)
    word = special(rest)  # As in π = does not exist.
    word = word if word and (not name.strip() or is_name(bare(name))) else None
    if word is Special.NONEXISTENT or (is_absent and word is Special.UNDETERMINED):
        return Claim("absence", word)
    if kind == "yes/no":
        return Claim(kind, yes_or_no(given, question.ask.name))
    if kind == "word":
        return Claim(kind, recurrence_class(given))
    if isinstance(truth, Mapping) or kind == "record":
        raise InvalidInput("there is no one value to compare it with; name a `part`, or leave the answer out")
    if is_absent and kind not in _OF_STATES:
        return Claim("absence", shortened(str(given)))
    if kind == "vectors":
        return Claim(kind, tuple(read_figures(each, truth[0]) for each in vectors_in(given, len(truth[0]))))
    if kind not in _OF_STATES:
        claim = (reader or FigureReader(truth if isinstance(truth, Array) else _NUMBER)).read(given)
        if isinstance(truth, Vector) and claim.unneeded:
            return _with_right_gaps(claim, question, truth)
        return _in_true_layout(claim, question, truth) if isinstance(truth, Matrix) else claim
    states = States(subject.chain.states)
    if kind == "states":
        return Claim(kind, tuple(sorted(set(positions_in(given, states)))), states=states)
    if kind == "classes":
        return Claim(kind, tuple(map(tuple, classes_in(given, states))), states=states)
    if kind == "path":
        return Claim(kind, tuple(path_in(given, states)), states=states)
    return Claim("paths", tuple(map(tuple, paths_in(given, states))), states=states)


def _with_right_gaps(claim: Claim, question: Question, truth: Vector) -> Claim:
    """A list that is too short may leave out the targets, or as many other states at which the chain stops."""
    if re.search("[=:]", str(question.claim)) or isinstance(question.claim, Mapping):
        return claim
    figures, size = list(claim.figures.values()), len(truth)
    evident = [k for k, label in enumerate(truth.states) if any(label in each for each in truth.evident)]
    for gaps in islice(combinations(evident, size - len(figures)), _MOST_GAPS_TRIED):
        placed = dict(zip((k for k in range(size) if k not in gaps), figures, strict=True))
        if all(figure_agrees(x, truth.entries[k], question.tolerance, truth.region) for k, x in placed.items()):
            return replace(claim, figures=placed)
    return claim


def _in_true_layout(claim: Claim, question: Question, truth: Matrix) -> Claim:
    """If several layouts are right and the figures are in one of them, they are moved into that of the true value."""
    if not claim.fits(truth.shape):
        return claim

    def is_right(written: int, true: int) -> bool:
        figure = claim.figures.get(written)
        return figure is None or figure_agrees(figure, truth.entries[true], question.tolerance, truth.region)

    cells = None
    if question.ask.name == "canonical_form":
        cells = canonical_cells(truth, claim.order, is_right)
    elif truth.roles[0] == "t" and claim.order is None:
        cells = turned_cells(truth, is_right)
    if cells is None:
        return claim
    return replace(claim, figures={cells[position]: figure for position, figure in claim.figures.items()})


def read_figures(given: Any, like: Array) -> Claim:
    """Numbers or formulas that are meant to have the axes and symbols of `like`."""
    return FigureReader(like).read(given)


class FigureReader:
    """As `read_figures`, for many answers. Each different cell is read once."""

    def __init__(self, like: Array) -> None:
        units = {"i", "I"} if any(isinstance(entry, Complex) for entry in like.entries) else set()
        self._like, self._symbols = like, like.region.symbols | symbols_in(like.entries) | units
        evident = frozenset().union(*like.evident) if isinstance(like, Vector) else frozenset()
        self._evident = {position for position, label in enumerate(like.axes[0] if evident else ()) if label in evident}
        self._cells: dict[str, tuple[Figure, list[Condition]]] = {}

    def read(self, given: Any) -> Claim:
        cells, lengths, order = rearranged(laid_out(_unwrapped(given), self._like.axes, self._symbols), self._like)
        figures, undefined = {}, []
        for position, cell in cells.items():
            is_text = isinstance(cell, str)
            if is_text and cell.strip() == "?":
                continue
            found = (is_text and self._cells.get(cell)) or self._read_cell(cell, position)
            figures[position] = found[0]
            undefined += found[1]
        unneeded = len(self._evident - figures.keys()) if self._evident and fits(lengths, self._like.shape) else 0
        return Claim("figures", None, figures, lengths, tuple(undefined), order, unneeded)

    def _read_cell(self, cell: Any, position: int) -> tuple[Figure, list[Condition]]:
        reader = Reader(self._like.region, known=self._symbols)
        try:
            found = read_figure(cell, reader, self._symbols), reader.undefined
        except Exception:
            with located(place(self._like.shape, position)):
                raise
        if isinstance(cell, str):
            self._cells[cell] = found
        return found


def cells_of(claim: Any, truth: Array) -> tuple[dict[int, Any], Verdict | None]:
    """The claim's unread cells by position, and the verdict on it if it has the wrong shape."""
    cells, lengths, _ = laid_out(_unwrapped(claim), truth.axes, truth.region.symbols)
    cells = {position: last_stated(cell) for position, cell in cells.items()}
    return cells, None if fits(lengths, truth.shape) else wrong_shape(lengths, truth.shape)


def wrong_shape(lengths: Sequence[int], shape: tuple[int, ...]) -> Verdict:
    found = count_of(lengths[0]) if len(lengths) == 1 else f"rows of {listed(lengths)} entries"
    expected = f"is {shape[0]} × {shape[1]}" if len(shape) == 2 else f"has {count_of(prod(shape))}"
    return fails(f"The claim has {found}, but the true value {expected}.", shape=shape)


def place(shape: Sequence[int], position: int) -> str:
    if len(shape) == 2:
        return "row {}, column {}".format(*(index + 1 for index in divmod(position, shape[1])))
    return f"entry {position + 1}" if shape else "the value"


def _unwrapped(given: Any) -> Any:
    """One of the package's own results, by its labels."""
    if isinstance(given, Matrix):
        return {label: _unwrapped(given[label]) for label in given.row_states}
    return dict(zip(given.states, map(to_text, given.entries), strict=True)) if isinstance(given, Vector) else given
