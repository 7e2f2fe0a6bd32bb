"""A document as Markdown, with its mathematics between dollar signs."""

import re
from collections.abc import Iterable

from exactmarkov.core.characters import printable
from exactmarkov.report.blocks import Block, Cell, Equations, Section, Table
from exactmarkov.report.formats import latex

_MARKUP = re.compile(r"[][\\`*<>&$|~#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^[0-9])[.)](?= )")


def render(blocks: Iterable[Block], depth: int = 0) -> str:
    return "\n\n".join(filter(None, (_block(block, depth) for block in blocks)))


def _block(block: Block, depth: int) -> str:
    if isinstance(block, str):
        return _prose(block)
    if isinstance(block, Section):
        title = _prose(block.heading)
        return f"{'#' * (depth + 2)} {title}\n\n{render(block.blocks, depth + 1)}"
    if isinstance(block, Table):
        header, *rows = (f"| {' | '.join(map(_cell, cells))} |" for cells in [block.header, *block.rows])
        return "\n".join([header, "|" + "---|" * len(block.header), *rows])
    if isinstance(block, Equations) and block.equations:
        return f"$$\n\\begin{{aligned}}\n{latex.aligned(block)}\n\\end{{aligned}}\n$$"
    return ""


def _cell(cell: Cell) -> str:
    return _prose(cell) if isinstance(cell, str) else f"${latex.formula(cell).strip()}$"


def _prose(text: str) -> str:
    """Markup becomes character references. MathJax reads the finished page, but not across an element."""

    def reference(found: re.Match[str]) -> str:
        return f"<span>&#{ord(found[0])};</span>" if found[0] in "$\\" else f"&#{ord(found[0])};"

    return _MARKUP.sub(reference, printable(text).strip())
