"""From text to a syntax tree, by the grammar in grammar.lark."""

from __future__ import annotations

import re
from collections.abc import Set
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from exactmarkov.core import limits
from exactmarkov.errors import Ambiguous, InvalidInput, quoted
from exactmarkov.io.grammar.numbers import read_plain
from exactmarkov.io.spelling.brackets import check_nesting
from exactmarkov.io.spelling.names import spaced
from exactmarkov.io.spelling.signs import plain

if TYPE_CHECKING:
    from lark import Lark


class Node(NamedTuple):
    """`kind` applied to `parts`.

    The leaves `number`, `name` and `label` hold one value. The other kinds hold nodes: `sum`, `product`, `negative`,
    `reciprocal`, `power`, a function such as `exp`, `and`, `or`, `not`, a relation such as `<=`,
    and the name of a query such as `P`.
    """

    kind: str
    parts: tuple[Any, ...]
    depth: int = 0


def node(kind: str, *parts: Node) -> Node:
    depth = 1 + max(part.depth for part in parts)
    limits.NESTING.check(depth, "the formula")
    return Node(kind, parts, depth)


def parse(text: str, start: str = "expression", shown: str = "", symbols: Set[str] = frozenset()) -> Node:
    """The tree of `text`. Messages quote `shown` instead, if the text is a rewriting of that.

    A name that is some of the `symbols` run together, such as pq, is their product.
    """
    limits.FORMULA_LENGTH.check(len(text), quoted(text))
    check_nesting(text)
    if re.search(r"\.[0-9]*\([0-9]+\)", text):
        raise Ambiguous(f"{quoted(text)} may be a repeating decimal or a product; write a fraction, or use *")
    from lark import UnexpectedInput

    spelled = spaced(plain(text), symbols)
    try:
        tree: Any = _parser().parse(spelled, start)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        rest = spelled[error.pos_in_stream :].partition("§")[0].strip() or "a state"
        problem = "it ends too early" if ended else f"{quoted(rest)} was not expected"
        example = "P(X2 = a | X0 = b)" if start == "query" else "0.25, 1/3 or p*(1 - q)^2"
        raise InvalidInput(f"cannot read {quoted(shown or text)}: {problem}; write it like {example}") from None
    return Node(*tree)


@cache
def _parser() -> Lark:
    from lark import Lark

    builder: Any = _Builder()
    return Lark.open("grammar.lark", __file__, parser="lalr", start=["expression", "query"], transformer=builder)


class _Loose(Node):
    """A product without a sign, or an `or`, not in brackets. After a slash, or beside a comma, it has two readings."""


def _joined(kind: str, parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else node(kind, *parts)


class _Builder:
    """A method for each rule of the grammar, called by the parser with the rule's children."""

    def query(self, children: list[Any]) -> Node:
        return node(str(children[0]), *(part for part in children[1:] if part is not None))

    def listing(self, children: list[Node]) -> Node:
        if len(children) > 1 and any(isinstance(child, _Loose) and child.kind == "or" for child in children):
            raise Ambiguous("a comma beside `or` has two readings; use brackets, as in (A or B), C")
        return _joined("and", children)

    def any_of(self, children: list[Node]) -> Node:
        return children[0] if len(children) == 1 else _Loose(*node("or", *children))

    def all_of(self, children: list[Node]) -> Node:
        return _joined("and", children)

    def negation(self, children: list[Node]) -> Node:
        return node("not", *children)

    def comparison(self, children: list[Any]) -> Node:
        triples = zip(children[1::2], children[::2], children[2::2], strict=False)
        links = [node(relation.replace("==", "="), left, right) for relation, left, right in triples]
        return _joined("and", links or children)

    def members(self, children: list[Node]) -> list[Node]:
        return children

    def membership(self, children: list[Any]) -> Node:
        return _joined("or", [node("=", children[0], member) for member in children[1]])

    def exclusion(self, children: list[Any]) -> Node:
        return node("not", self.membership(children))

    def sum(self, children: list[Any]) -> Node:
        terms = [self.signed([sign, term]) for sign, term in zip(children[1::2], children[2::2], strict=True)]
        return _joined("sum", [children[0], *terms])

    def product(self, children: list[Any]) -> Node:
        factors = [children[0]]
        for operator, factor in zip(children[1::2], children[2::2], strict=True):
            if operator == "/" and isinstance(factor, _Loose):
                raise Ambiguous("a product after a slash, as in 1/2p, has two readings; write (1/2)p or 1/(2p)")
            factors.append(node("reciprocal", factor) if operator == "/" else factor)
        return _joined("product", factors)

    def signed(self, children: list[Any]) -> Node:
        operand: Node = children[1]
        return type(operand)(*node("negative", operand)) if children[0] == "-" else operand

    def juxtaposition(self, children: list[Node]) -> Node:
        return children[0] if len(children) == 1 else _Loose(*node("product", *children))

    def number(self, children: list[Any]) -> Node:
        return self.power([Node("number", (read_plain(str(children[0])),)), children[1]])

    def power(self, children: list[Any]) -> Node:
        return _joined("power", [part for part in children if part is not None])

    def call(self, children: list[Any]) -> Node:
        function, argument = str(children[0]), Node(*children[1])
        if function in ("sinh", "cosh", "tanh"):
            up, down = node("exp", argument), node("exp", node("negative", argument))
            odd, even = node("sum", up, node("negative", down)), node("sum", up, down)
            divisor = even if function == "tanh" else Node("number", (read_plain("2"),))
            return node("product", even if function == "cosh" else odd, node("reciprocal", divisor))
        if function == "tan":
            return node("product", node("sin", argument), node("reciprocal", node("cos", argument)))
        return node("log" if function == "ln" else function.replace("arc", "a"), argument)

    def name(self, children: list[str]) -> Node:
        return Node("name", (str(children[0]),))

    def label(self, children: list[str]) -> Node:
        return Node("label", (str(children[0]),))

    def bracket(self, children: list[Node]) -> Node:
        return Node(*children[0])
