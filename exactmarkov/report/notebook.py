"""What `showing` asks for: any of the package's objects rendered, or explained."""

from collections.abc import Callable
from functools import partial
from typing import Any

from exactmarkov.algebra.numbers.entries import Entry
from exactmarkov.asks.model import Model
from exactmarkov.asks.values import Array
from exactmarkov.asks.verdicts import Verdict
from exactmarkov.problems.answers import Answer, Answers
from exactmarkov.report import maths
from exactmarkov.report.blocks import MOST_ROWS, Block
from exactmarkov.report.derivations import Derivation, derive, explain
from exactmarkov.report.formats import html, latex, markdown
from exactmarkov.report.pages import answer_section, model_blocks
from exactmarkov.report.results import array_blocks, verdict_section
from exactmarkov.report.text import tally

_DEPTH = 2  # A result's heading is smaller than the notebook's own.
_RENDERERS: dict[str, Callable[[list[Block]], str]] = {
    "html": partial(html.render, depth=_DEPTH),
    "markdown": partial(markdown.render, depth=_DEPTH),
    "latex": latex.render,
}


def rendered(thing: Any, form: str) -> str:
    return _RENDERERS[form](_blocks(thing))


def as_latex(entry: Entry) -> str:
    return latex.formula(maths.in_full(entry))


def explanation(thing: Any, /, *ask: str, **given: Any) -> Derivation:
    return derive(thing) if isinstance(thing, Answer) else explain(thing, *ask, **given)


def _blocks(thing: Any) -> list[Block]:
    """Anything from a layer above this one brings its own `blocks`."""
    if isinstance(thing, Array):
        return [*array_blocks(thing), *([f"Except where {' or '.join(thing.exceptions)}."] if thing.exceptions else [])]
    if isinstance(thing, Verdict):
        return [verdict_section(thing)]
    if isinstance(thing, Answer):
        return [answer_section(thing, "none")]
    if isinstance(thing, Answers):
        more = [f"The first {MOST_ROWS} of {len(thing):,} answers are shown."] if len(thing) > MOST_ROWS else []
        return [*(answer_section(x, "none") for x in thing[:MOST_ROWS]), *more, tally(x.status for x in thing)]
    return list(model_blocks(thing) if isinstance(thing, Model) else thing.blocks)
