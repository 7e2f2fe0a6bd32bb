"""Why an answer is wrong: a hint, and the mistakes that it is consistent with."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from flint import fmpq

from exactmarkov.domains.conditions import Point
from exactmarkov.grading import hints, precision, slips
from exactmarkov.grading.asking import Asked
from exactmarkov.grading.mistakes import Mistake
from exactmarkov.problems.claimed import Claim, Figure
from exactmarkov.problems.claims import agrees
from exactmarkov.values import Array


class Diagnoser:
    """For the wrong answers to one question."""

    def __init__(self, asked: Asked, truth: Any, mistakes: Sequence[Mistake], laws: Sequence[slips.Law]) -> None:
        self._asked, self._truth, self._laws, self._tolerance = asked, truth, laws, asked.question.tolerance
        self._others = [each for each in mistakes if _first(each) is None]
        self._ranked = sorted((each for each in mistakes if _first(each) is not None), key=_first)
        self._firsts = list(map(_first, self._ranked))

    def of(self, claim: Claim, facts: Mapping[str, Any]) -> tuple[str, set[str]]:
        """`facts` are those of the verdict against the claim."""
        if isinstance(self._truth, Array) and "entry" in facts:
            return self.of_figures(claim, facts.get("at", {}))
        return hints.for_others(claim, facts), self._known(precision.sharpened(claim))

    def of_figures(self, claim: Claim, at: Point) -> tuple[str, set[str]]:
        """For figures of the right shape, one of which is wrong at that point."""
        if claim.unneeded and claim.is_complete:
            evident = {position: Figure(entry, fmpq(0), "") for position, entry in enumerate(self._truth.entries)}
            claim = replace(claim, figures=evident | dict(claim.figures), unneeded=0)
        truth, tolerance, meant = self._truth, self._tolerance, precision.sharpened(claim)
        wrong = [i for i in sorted(claim.figures) if not slips.fits(claim.figures[i], truth, i, tolerance)]
        tags = self._known(meant)
        if claim.is_complete:
            tags.update(slips.last_places(claim, truth, wrong))
        if claim.is_complete and truth.axes:
            tags.update(slips.scales(meant, truth, self._laws, wrong), slips.orders(meant, truth, wrong, tolerance))
        return hints.for_figures(self._asked, meant, truth, self._laws, wrong, at), tags

    def _known(self, claim: Claim) -> set[str]:
        """The mistakes whose value the claim gives. Only those whose first entry is near its own are tried."""
        if not claim.is_complete:
            return set()
        near, figure = self._ranked, claim.figures.get(0)
        if figure and type(figure.value) is fmpq and figure.span is None and self._tolerance is None:
            low, high = figure.value - figure.slack, figure.value + figure.slack
            near = near[bisect_left(self._firsts, low) : bisect_right(self._firsts, high)]
        return {tag for tag, value in (*near, *self._others) if self._gives(claim, value)}

    def _gives(self, claim: Claim, value: Any) -> bool:
        if claim.kind == "path" and not hasattr(value, "is_optimal"):
            return bool(claim.states.at(claim.value).labels == value)
        if claim.kind != "figures" or not isinstance(value, Array):
            return agrees(claim, value, self._tolerance)
        if len(claim.figures) != len(value.entries):
            return False
        is_alike = all(slips.fits(figure, value, i, self._tolerance) for i, figure in claim.figures.items())
        return is_alike and claim.fits(value.shape)


def _first(mistake: Mistake) -> Any:
    """The first entry of its value, if that is a rational number."""
    entries = mistake.value.entries if isinstance(mistake.value, Array) else ()
    return entries[0] if entries and type(entries[0]) is fmpq else None
