"""A document as lines of plain text. The other formats break long equations where this one does."""

from collections.abc import Iterable, Iterator

from exactmarkov.core.characters import printable
from exactmarkov.report.blocks import Block, Cell, Equation, Equations, Section, Table
from exactmarkov.report.maths import IMPLIED_TIMES, Maths, operator, row
from exactmarkov.report.text import aligned, indented, wrapped

_WIDTH = 84
_SIGNS = {IMPLIED_TIMES: "·", "·": "·", ",": ", "}
_SCRIPTS = {
    "power": str.maketrans("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"),
    "subscript": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
}
_IMPLIES = operator("⇒")
_FRACTIONS = ("fraction", "rational")


def render(blocks: Iterable[Block]) -> str:
    return "\n".join(lines(blocks))


def lines(blocks: Iterable[Block]) -> list[str]:
    return [line for found in map(_block, blocks) if found for line in ["", *found]][1:]


def broken(equations: Equations) -> list[tuple[Maths, Maths]]:
    """Each line's part before the aligned sign, and its part from that sign on."""
    found = []
    for equation in (part for whole in equations.equations for part in _inferences(whole)):
        left, line = equation[0], list[Maths]()
        for piece in _pieces(equation):
            if line and _width(row(equation[0], *line, *piece)) > _WIDTH:
                found.append((left, row(*line)))
                left, line = row(), []
            line += piece
        found.append((left, row(*line)))
    return found


def _inferences(equation: Equation) -> list[Equation]:
    """What follows ⇒ is an equation of its own, so it gets a line of its own unless both fit on one."""
    if _IMPLIES not in equation or _width(row(*equation)) <= _WIDTH:
        return [equation]
    cut = equation.index(_IMPLIES)
    return [equation[:cut], (row(_IMPLIES, equation[cut + 1]), *equation[cut + 2 :])]


def _pieces(equation: Equation) -> Iterator[tuple[Maths, ...]]:
    """What stays on one line: a sign with the side after it or, if that is a long sum, with one term."""
    for sign, side in zip(equation[1::2], equation[2::2], strict=True):
        is_long = side.kind == "sum" and _width(row(equation[0], sign, side)) > _WIDTH
        parts = (sign, *side.parts) if is_long else (sign, side)
        yield from zip(parts[::2], parts[1::2], strict=True)


def _block(block: Block) -> list[str]:
    if isinstance(block, str):
        return wrapped(printable(block))
    if isinstance(block, Section):
        return [printable(block.heading), "", *lines(block.blocks)]
    if isinstance(block, Table):
        return indented(aligned([list(map(_cell, cells)) for cells in [block.header, *block.rows]]))
    if isinstance(block, Equations):
        pairs = broken(block)
        margin = max((_width(left) for left, _ in pairs), default=0)
        boxes = [_beside([" " * (margin - _width(left))], _box(left), _box(right)) for left, right in pairs]
        gap = [""] if any(len(box) > 1 for box in boxes) else []
        return indented([line.rstrip() for box in boxes for line in [*gap, *box]][len(gap) :])
    return []


def _cell(cell: Cell) -> str:
    return printable(cell) if isinstance(cell, str) else _box(cell)[0].strip()


def _width(maths: Maths) -> int:
    return len(_box(maths)[0])


def _box(maths: Maths) -> list[str]:
    """Lines of equal length. Only a matrix takes more than one."""
    match maths:
        case Maths("operator", sign):
            return [_SIGNS.get(sign, f" {sign} ")]
        case Maths(_, text, ()):
            return [printable(text)]
        case Maths("grid", _, rows):
            cells = [list(map(_cell, each.parts)) for each in rows]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            ends = ["[]"] if len(rows) == 1 else ["⎡⎤", *["⎢⎥"] * (len(rows) - 2), "⎣⎦"]
            return ["  ".join(map(str.rjust, line, widths)).join(pair) for line, pair in zip(cells, ends, strict=True)]
        case Maths("brackets", pair, (inside,)):
            return _beside([pair[0]], _box(inside), [pair[1]])
        case Maths("negative", _, (inside,)):
            return _beside(["−"], _box(inside))
        case Maths("root", _, (inside,)):
            return _beside(["√"], _operand(inside, is_simple=not inside.parts))
        case Maths("fraction" | "rational", _, (top, bottom)):
            above = _operand(top, is_simple=top.kind not in ("sum", *_FRACTIONS))
            below = _operand(bottom, is_simple=bottom.kind not in ("sum", "product", "negative", *_FRACTIONS))
            return _beside(above, ["/"], below)
        case Maths("power" | "subscript" as kind, _, (base, script)):
            if _cell(script).removeprefix("−").isdecimal():
                return _beside(_box(base), [_cell(script).translate(_SCRIPTS[kind])])
            return _beside(_box(base), ["^" if kind == "power" else "_"], _operand(script, is_simple=not script.parts))
    is_product = maths.kind == "product"
    return _beside(*(_operand(part, is_simple=not is_product or part.kind not in _FRACTIONS) for part in maths.parts))


def _operand(maths: Maths, *, is_simple: bool) -> list[str]:
    return _box(maths) if is_simple else _beside(["("], _box(maths), [")"])


def _beside(*boxes: list[str]) -> list[str]:
    height = max(map(len, boxes))
    if height == 1:
        return ["".join(box[0] for box in boxes)]

    def padded(box: list[str]) -> list[str]:
        blank, above = [" " * len(box[0])], (height - len(box)) // 2
        return blank * above + box + blank * (height - len(box) - above)

    return ["".join(pieces) for pieces in zip(*map(padded, boxes), strict=True)]
