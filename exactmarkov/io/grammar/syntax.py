"""From text to a syntax tree, by the grammar in grammar.lark."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Set
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from exactmarkov.algebra.numbers.polynomials import free_name
from exactmarkov.algebra.regions.conditions import RELATIONS
from exactmarkov.core import limits
from exactmarkov.errors import Ambiguous, InvalidInput, quoted
from exactmarkov.io.grammar.numbers import read_plain
from exactmarkov.io.spelling.brackets import check_nesting
from exactmarkov.io.spelling.names import spaced
from exactmarkov.io.spelling.signs import plain

if TYPE_CHECKING:
    from lark import Lark


FOLDS = {"sum over": "sum", "product over": "product"}  # Their parts are a term, its index, and the two ends.
_EXAMPLES = {"query": "P(X2 = a | X0 = b)", "rule": "P(i, i+1) = p if i < N"}
_ARGUMENTS = {"binomial": 2, "mod": 2}


class Node(NamedTuple):
    """`kind` applied to `parts`.

    The leaves `number`, `name` and `label` hold one value. The other kinds hold nodes: `sum`, `product`, `negative`,
    `reciprocal`, `power`, a function such as `exp`, `and`, `or`, `not`, a relation such as `<=`,
    `cases` (a value, its condition, and any other value), a `span` a..b, the `FOLDS`, and the name of a query or of a
    rule's line, such as `P`. A tuple is an `and`.
    """

    kind: str
    parts: tuple[Any, ...]
    depth: int = 0


def node(kind: str, *parts: Node) -> Node:
    depth = 1 + max(part.depth for part in parts)
    limits.NESTING.check(depth, "the formula")
    return Node(kind, parts, depth)


def is_condition(tree: Node) -> bool:
    return all(map(is_condition, tree.parts)) if tree.kind in ("and", "or", "not") else tree.kind in RELATIONS


def names_in(tree: Node) -> set[str]:
    """The letters that it uses, apart from the indices of its sums and products."""
    if tree.kind in ("number", "name", "label"):
        return {tree.parts[0]} if tree.kind == "name" else set()
    if tree.kind in FOLDS:
        term, index, *ends = map(names_in, tree.parts)
        return (term - index).union(*ends)
    return set().union(*map(names_in, tree.parts))


def rewritten(tree: Node, change: Callable[[Node], Node | None]) -> Node:
    """With the outermost parts for which `change` gives a tree replaced by that."""
    if (found := change(tree)) is not None or tree.kind in ("number", "name", "label"):
        return found or tree
    return node(tree.kind, *(rewritten(part, change) for part in tree.parts))


def renamed(tree: Node, by: Mapping[str, Node]) -> Node:
    """With trees in place of some letters."""
    if tree.kind in ("number", "name", "label"):
        return by.get(tree.parts[0], tree) if tree.kind == "name" else tree
    if tree.kind not in FOLDS:
        return node(tree.kind, *(renamed(part, by) for part in tree.parts))
    term, index, *ends = tree.parts
    taken = names_in(term).union(*map(names_in, by.values()))
    name = index.parts[0]
    if any(name in names_in(each) for each in by.values()):
        index = Node("name", (free_name(taken, name),))
    return node(tree.kind, renamed(term, {**by, name: index}), index, *(renamed(end, by) for end in ends))


def parse(text: str, start: str = "expression", shown: str = "", symbols: Set[str] = frozenset()) -> Node:
    """The tree of `text`. Messages quote `shown` instead, if the text is a rewriting of that.

    A name that is some of the `symbols` run together, such as pq, is their product.
    """
    limits.FORMULA_LENGTH.check(len(text), quoted(text))
    check_nesting(text)
    if re.search(r"\.[0-9]*\([0-9]+\)", text):
        raise Ambiguous(f"{quoted(text)} may be a repeating decimal or a product; write a fraction, or use *")
    spelled = plain(text)
    if start != "query" and spelled.count("|") > 1:  # In a query a bar starts the condition.
        spelled = re.sub(r"\|([^|]+)\|", r" abs(\1)", spelled)
    spelled = spaced(spelled, symbols)
    from lark import UnexpectedInput

    try:
        tree: Any = _parsed(spelled, start)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        rest = spelled[error.pos_in_stream :].partition("§")[0].strip() or "a state"
        problem = "it ends too early" if ended else f"{quoted(rest)} was not expected"
        example = _EXAMPLES.get(start, "0.25, 1/3 or p*(1 - q)^2")
        raise InvalidInput(f"cannot read {quoted(shown or text)}: {problem}; write it like {example}") from None
    return Node(*tree)


@lru_cache(maxsize=256)
def _parsed(text: str, start: str) -> Any:
    """The variants of a problem put the same queries to many models."""
    return _parser(start).parse(text, start)


@cache
def _parser(start: str) -> Lark:
    from lark import Lark

    builder: Any = _Builder()
    tables = Path(__file__).with_name("__pycache__") / f"grammar.{start}.tables"  # Beside the bytecode, and as trusted.
    return Lark.open("grammar.lark", __file__, parser="lalr", start=[start], transformer=builder, cache=str(tables))


class _Loose(Node):
    """A product without a sign, an `or` or a `mod`, not in brackets.

    After a slash, beside a comma, or in a sum, it has two readings.
    """


def _joined(kind: str, parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else node(kind, *parts)


def _by_coordinates(link: Node) -> Node:
    """An equation between tuples, as one for each coordinate."""
    left, right = link.parts
    if link.kind not in ("=", "!=") or not left.kind == right.kind == "and" or len(left.parts) != len(right.parts):
        return link
    return node("and" if link.kind == "=" else "or", *map(partial(node, link.kind), left.parts, right.parts))


def as_loop(tree: Node) -> tuple[Node, Node, Node] | None:
    """The letter and the ends, if this is `k in a..b` or, which is the same, `a <= k <= b`."""
    match tree:
        case Node("and", (Node("<=", (low, Node("name") as index)), Node("<=", (same, high)))) if same == index:
            return index, low, high
    return None


class _Builder:
    """A method for each rule of the grammar, called by the parser with the rule's children."""

    def query(self, children: list[Any]) -> Node:
        return node(str(children[0]), children[1])

    def rule(self, children: list[Any]) -> Node:
        letter, source, end, relation, value, *clauses = children
        if relation != "=":
            raise InvalidInput(f"a line of a rule is an equation, such as {_EXAMPLES['rule']}")
        return node(str(letter), source, end, value, *clauses)

    def clause(self, children: list[Node]) -> Node:
        return children[0]

    def cases(self, children: list[Any]) -> Node:
        if children[1] is not None and not is_condition(children[1]):
            raise InvalidInput("`if` is followed by a condition, such as 0 < i < N")
        return _joined("cases", [part for part in children if part is not None])

    def span(self, children: list[Node]) -> Node:
        return node("span", *children)

    def within(self, children: list[Node]) -> Node:
        value, (_, (low, high), _) = children
        return node("and", node("<=", low, value), node("<=", value, high))

    def fold(self, children: list[Any]) -> Node:
        kind, term, clause = children
        if clause.kind == "cases" and len(clause.parts) == 2:
            neutral = Node("number", (read_plain("0" if kind == "sum" else "1"),))
            term, clause = node("cases", term, clause.parts[1], neutral), clause.parts[0]
        if (loop := as_loop(clause)) is None:
            raise InvalidInput(f"write a {kind} like {kind}(p^k for k in 0..N)")
        return node(f"{kind} over", term, *loop)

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
        return _joined("and", list(map(_by_coordinates, links)) or children)

    def members(self, children: list[Node]) -> list[Node]:
        return children

    def membership(self, children: list[Any]) -> Node:
        return _joined("or", [_by_coordinates(node("=", children[0], member)) for member in children[1]])

    def exclusion(self, children: list[Any]) -> Node:
        return node("not", self.membership(children))

    def sum(self, children: list[Any]) -> Node:
        if children[1:] and any(isinstance(term, _Loose) and term.kind == "mod" for term in children[::2]):
            raise Ambiguous("`mod` beside + or - has two readings; use brackets, as in (i + 1) mod m")
        terms = [self.signed([sign, term]) for sign, term in zip(children[1::2], children[2::2], strict=True)]
        return _joined("sum", [children[0], *terms])

    def product(self, children: list[Any]) -> Node:
        factors = [children[0]]
        for operator, factor in zip(children[1::2], children[2::2], strict=True):
            if operator == "mod":
                factors = [_Loose(*node("mod", _joined("product", factors), factor))]
                continue
            if isinstance(factors[0], _Loose) and factors[0].kind == "mod":
                raise Ambiguous("a product after `mod` has two readings; use brackets, as in i mod (2*m)")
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
        return self.power([Node("number", (read_plain(str(children[0])),)), *children[1:]])

    def power(self, children: list[Any]) -> Node:
        base, factorial, exponent = children
        base = base if factorial is None else node("factorial", base)
        return base if exponent is None else node("power", base, exponent)

    def call(self, children: list[Any]) -> Node:
        function, argument = str(children[0]), Node(*children[1])
        if function in ("min", "max", *_ARGUMENTS):
            if argument.kind != "and" or len(argument.parts) != _ARGUMENTS.get(function, len(argument.parts)):
                raise InvalidInput(f"{function} takes two arguments, as in {function}(n, k)")
            return node(function, *argument.parts)
        if function in ("sinh", "cosh", "tanh"):
            up, down = node("exp", argument), node("exp", node("negative", argument))
            odd, even = node("sum", up, node("negative", down)), node("sum", up, down)
            divisor = even if function == "tanh" else Node("number", (read_plain("2"),))
            return node("product", even if function == "cosh" else odd, node("reciprocal", divisor))
        if function == "tan":
            return node("product", node("sin", argument), node("reciprocal", node("cos", argument)))
        return node("log" if function == "ln" else function.replace("arc", "a"), argument)

    def function(self, children: list[Any]) -> Node:
        return node("function", self.name(children), *(Node(*child) for child in children[1:]))

    def name(self, children: list[str]) -> Node:
        return Node("name", (str(children[0]),))

    def label(self, children: list[str]) -> Node:
        return Node("label", (str(children[0]),))

    def bracket(self, children: list[Node]) -> Node:
        return Node(*children[0])
