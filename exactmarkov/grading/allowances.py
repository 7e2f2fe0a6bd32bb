"""Reading a student's answer: as any claim is read, but with care where students write otherwise than teachers."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from exactmarkov.api import results
from exactmarkov.domains.region import Region
from exactmarkov.errors import Ambiguous, InvalidInput, quoted
from exactmarkov.grading import precision
from exactmarkov.grading.asking import Asked
from exactmarkov.problems.claimed import Claim, FigureReader, read_claim, read_figures
from exactmarkov.problems.entries import require_one_value
from exactmarkov.values import Array, Vector


class AnswerReader:
    """`like` gives the shape, the labels and the symbols of the true value; its entries play no part."""

    def __init__(self, asked: Asked, like: Any) -> None:
        self._asked, self._like = asked, like
        self._figures = FigureReader(like) if isinstance(like, Array) else None

    def read(self, answer: Any) -> Claim:
        asked, is_text = self._asked, isinstance(answer, str)
        claim = self._with_absorbing_states(answer) if asked.name == "absorption_time" else None
        claim = claim or read_claim(asked.question._replace(claim=answer), self._like, asked.subject, self._figures)
        if is_text and claim.kind in ("states", "classes"):
            _check_sets(answer, claim)
        for figure in precision.figures_in(claim):
            if figure.others:
                require_one_value(figure, self._like.region if isinstance(self._like, Array) else Region())
        return precision.as_computed(claim, is_text=is_text)

    def _with_absorbing_states(self, answer: Any) -> Claim | None:
        """Times for the transient states, from a vector that also has a 0 for each absorbing one."""
        if not isinstance(self._like, Vector) or (model := self._asked.model) is None:
            return None
        with suppress(InvalidInput):
            whole = read_figures(answer, results.vector(model, {}, self._like.region))
            kept = list(map(model.states.position, self._like.states))
            rest = [whole.figures.get(position) for position in set(range(len(model))).difference(kept)]
            if whole.fits((len(model),)) and all(figure and figure.value == 0 for figure in rest):
                figures = {k: whole.figures[position] for k, position in enumerate(kept) if position in whole.figures}
                return replace(whole, figures=figures, lengths=(len(kept),))
        return None


def _check_sets(text: str, claim: Claim) -> None:
    is_flat = claim.kind == "classes" and len(claim.value) == 1 and len(claim.value[0]) > 1
    if is_flat and re.search(r"[,&]|\band\b", text) and not re.search(r"[(\[{]", text):
        raise Ambiguous(f"{quoted(text)} may be one class or several; put each in braces")
