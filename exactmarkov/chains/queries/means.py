"""The mean of a quantity: a sweep through the fixed times that it mentions, then one linear system for the rest.

The unknowns of that system are the means of what is left of the quantity, from each site. So the system is the product
of the chain with the quantity's automaton. Where the product can never be left, the mean is the value at infinity.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeAlias

from flint import fmpq

from exactmarkov.algebra import graph
from exactmarkov.algebra.graph.kernels import CLOSED
from exactmarkov.algebra.linear.merging import AT_ONE, AT_ZERO, UNKNOWN, assign
from exactmarkov.algebra.linear.solver import System, add_multiple, solve_vector
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.native.loader import filled, ints
from exactmarkov.algebra.numbers.entries import Special
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar, atoms_in, denominator_of, symbols_in
from exactmarkov.algebra.regions.conditions import Condition, sign
from exactmarkov.algebra.regions.region import Region
from exactmarkov.chains.maths.steps import step_all
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.chains.queries import quantities
from exactmarkov.chains.queries.quantities import FALSE, INFINITY, NO_VALUE, STAY, TRUE, Table, advanced, terms
from exactmarkov.core import limits
from exactmarkov.errors import InvalidInput, Undecided
from exactmarkov.io.grammar.syntax import Node

Mean: TypeAlias = Scalar | Special
Signs: TypeAlias = frozenset[int]  # Those of the infinite terms in a mean. 0 stands for a sign that is not known.
Flow: TypeAlias = Callable[[Sequence[Row], fmpq], list[Row]]  # Some laws, a given time later.

_LARGE = 40
_ZERO, _ONE, _GAIN = 2, 4, 8  # What a site can reach: a stop with that value, or a gain on the way.
_DEEPEST = 100  # A tree that is nested more deeply than this is taken to grow for ever.
_NOT_FINITE = (
    "this query has to remember too much of the path; bound its times, as in hit(a) <= 20, or make them smaller"
)
_OUT_OF_TIME = (
    "in continuous time, a query may compare stopping times with each other or with one given time, "
    "and may take their moments, but this does more"
)


class Product:
    """The part of the product that has been explored. Given exit `rates`, the model is a jump chain."""

    def __init__(self, model: StoredChain, region: Region, rates: Sequence[Scalar] | None = None) -> None:
        self.model, self.region, self._rates = model, region, rates
        self.trees: list[Node] = []
        self.nodes: list[tuple[int, int]] = []  # Each is a tree's number and a site.
        self.rows: list[Row] = []
        self.gains: list[Scalar] = []
        self.values: Row = {}  # The means that are solved, and finite.
        self.endless: dict[int, Signs] = {}
        self.settled: set[int] = set()  # The nodes whose mean is the value at infinity.
        self.rests_on_graph = False  # Whether a mean may be wrong where an entry of the chain vanishes.
        self._unexplored: dict[int, Callable[[], System | None]] = {}
        self._tree_numbers: dict[Node, int] = {}
        self._node_numbers: dict[tuple[int, int], int] = {}
        self._sets: list[list[Table] | None] = []  # Those that each tree looks at, if it looks at nothing else.
        self._steps: dict[object, tuple[Scalar, list[tuple[int, Scalar]]]] = {}

    def weights(self, found: Mapping[Node, Scalar], law: Row) -> tuple[Scalar, Row]:
        """The mean of some terms under a law: a constant, and a weight for each of some nodes."""
        constant = found.get(TRUE, ZERO) * sum(law.values(), ZERO)
        numbered = [(self._tree(tree), factor) for tree, factor in found.items() if tree != TRUE]
        row = {self._node(tree, site): factor * weight for tree, factor in numbered for site, weight in law.items()}
        while len(self.rows) < len(self.nodes):
            self._explore(*self.nodes[len(self.rows)])
        return constant, row

    def solve(self, wanted: Iterable[int]) -> None:
        def is_open(node: int) -> bool:
            return node not in self.values and node not in self.endless

        nodes = list(graph.search(filter(is_open, wanted), lambda node: filter(is_open, self.rows[node])))
        place = {node: position for position, node in enumerate(nodes)}
        unknown: dict[int, Row] = {}
        for block in graph.components([[place[j] for j in self.rows[node] if j in place] for node in nodes]):
            members = {nodes[position] for position in block}
            if self._is_closed(members):
                tree, _ = self.nodes[nodes[block[0]]]
                self._settle(members, self.trees[tree], {self.nodes[node][1] for node in members})
            elif signs := self._infinite_signs(members):
                self.endless |= dict.fromkeys(members, signs)
            else:
                unknown |= {node: self.rows[node] for node in sorted(members)}
        if unknown:
            constants = {node: self.known_part(node) for node in unknown}
            self.values |= solve_vector(unknown, {node: value for node, value in constants.items() if value})

    def unexplored(self, tree: Node, starts: Collection[int]) -> System | None:
        """The means of a tree that each step either ends or leaves as it is, as it does hit(a) or hit(a) < hit(b).

        Its product is the chain itself, with some states to stop at. None if the tree is not so, or may be infinite.
        """
        if (number := self._tree(tree)) not in self._unexplored:  # A second start is taken as a sign of more.
            self._unexplored[number] = cache(partial(self._on_the_chain, number, None))
            return self._on_the_chain(number, list(starts))
        return self._unexplored[number]()

    def _on_the_chain(self, number: int, starts: list[int] | None) -> System | None:
        model, tree = self.model, self.trees[number]
        gains: Row = {}
        stops: Row = {}
        for site in range(len(model)):
            gain, onward = self._step(number, site)
            if self._rates is not None:
                if not self._rates[site]:
                    return None
                gain = _mean_over_stay(gain, self._rates[site])
            if onward and onward != [(number, ONE)]:
                return None
            (gains if onward else stops)[site] = gain
        components = model.explored(starts, stops)
        is_closed = components.spread(filled(len(model)))
        for members in components.members() if sum(is_closed) > sum(map(is_closed.__getitem__, stops)) else ():
            if is_closed[members[0]] and members[0] not in stops:
                if INFINITY in (found := self._in_the_end(tree, members)):
                    return None
                stops |= dict.fromkeys(members, found.get(TRUE, ZERO))
        if any(value and value != ONE for value in stops.values()):
            return None
        marks = filled(len(model))
        for site, value in (gains | stops).items():
            marks[site] = (_ONE if value else _ZERO) if site in stops else _GAIN * bool(value)
        settled = {_ONE: AT_ONE, _ZERO: AT_ZERO}
        known = ints([settled.get(mark & ~CLOSED, UNKNOWN) for mark in components.spread(marks)])
        return System(model.packed, assign(model.packed, components, known), [gains.get], wanted=starts)

    def known_part(self, node: int) -> Scalar:
        return sum((x * self.values[j] for j, x in self.rows[node].items() if j in self.values), self.gains[node])

    def sign_of(self, value: Scalar) -> int:
        """0 if it is not one sign throughout the region."""
        if isinstance(value, fmpq):
            return sign(value)
        return next((side for side in (1, -1) if not self.region.may_allow(Condition(side * value, "<="))), 0)

    def _tree(self, tree: Node) -> int:
        if (found := self._tree_numbers.setdefault(tree, len(self.trees))) == len(self.trees):
            if len(self.trees) >= limits.EVENT_BRANCHES.most or quantities.depth_of(tree) > _DEEPEST:
                raise Undecided(_NOT_FINITE)
            self.trees.append(tree)
            self._sets.append(_sets_in(tree))
        return found

    def _node(self, tree: int, site: int) -> int:
        if (found := self._node_numbers.setdefault((tree, site), len(self.nodes))) == len(self.nodes):
            limits.PRODUCT_STATES.check(len(self.nodes), "the query")
            self.nodes.append((tree, site))
        return found

    def _explore(self, tree: int, site: int) -> None:
        row: Row = {}
        if self._rates is not None and not self._rates[site]:
            self.rests_on_graph = True
            self._settle([len(self.rows)], advanced(self.trees[tree], site, quantities.stay()), [])
            gain: Scalar = ZERO
        else:
            gain, onward = self._step(tree, site)
            if self._rates is not None:
                mean = partial(_mean_over_stay, rate=self._rates[site])
                gain, onward = mean(gain), [(each, mean(factor)) for each, factor in onward]
            for following, factor in onward:
                is_plain = factor == ONE
                for end, entry in self.model.row(site).items():
                    row[self._node(following, end)] = entry if is_plain else factor * entry
        self.rows.append(row)
        self.gains.append(gain)

    def _step(self, tree: int, site: int) -> tuple[Scalar, list[tuple[int, Scalar]]]:
        """The automaton's move. Sites that lie in the same sets share one."""
        sets = self._sets[tree]
        key = tree, site if sets is None else tuple(site in each.members for each in sets)
        if key not in self._steps:
            found = terms(advanced(self.trees[tree], site, ONE if self._rates is None else quantities.stay()))
            gain = found.pop(TRUE, ZERO)
            if self._rates and any(quantities.has_stay(x) for each in found for x in quantities.nodes_in(each)):
                raise Undecided(_OUT_OF_TIME)
            self._steps[key] = gain, [(self._tree(each), factor) for each, factor in found.items()]
        return self._steps[key]

    def _is_closed(self, members: set[int]) -> bool:
        """Whether the automaton stays among these nodes whatever the chain does. Their sums must converge."""
        if len(members) == 1 and members.isdisjoint(self.rows[min(members)]):
            return False
        self.rests_on_graph = True
        is_closed, factors = True, set()
        for node in members:
            moves = self.model.row(self.nodes[node][1])
            inside = {self.nodes[j][1]: entry for j, entry in self.rows[node].items() if j in members}
            is_closed = is_closed and len(inside) == len(moves)
            factors |= {entry / moves[end] for end, entry in inside.items() if entry is not moves[end]}
        for factor in factors - {ONE}:
            if self.region.may_allow(Condition(factor**2 - 1, ">=" if is_closed else ">")):
                raise Undecided("the mean of a power such as z^hit(a) is found only where -1 < z < 1")
        return is_closed

    def _settle(self, members: Collection[int], tree: Node, sites: Collection[int]) -> None:
        found = self._in_the_end(tree, sites)
        self.settled.update(members)
        if INFINITY in found:
            self.endless |= dict.fromkeys(members, frozenset([self.sign_of(found[INFINITY])]))
        else:
            self.values |= dict.fromkeys(members, found.get(TRUE, ZERO))

    def _in_the_end(self, tree: Node, sites: Collection[int]) -> Mapping[Node, Scalar]:
        """The tree's terms if the chain moves among those sites for ever, and never settles it."""

        def growth(table: Table) -> Node:
            signs = {self.sign_of(value) for site in sites if (value := table.value(site))}
            if 0 in signs or len(signs) > 1:
                raise Undecided("the sum goes on for ever, with terms that may have either sign")
            return quantities.times([quantities.number(fmpq(*signs)), INFINITY]) if signs else FALSE

        found = terms(quantities.in_the_end(tree, growth))
        if NO_VALUE in found:
            raise InvalidInput(
                "the query has no value on some paths, as when it divides by zero or needs a time that never comes; "
                "add a condition that leaves them out, such as hit(a) < inf"
            )
        if not found.keys() <= {TRUE, INFINITY} or STAY in symbols_in(found.values()):
            raise Undecided("on some paths a time or a count is infinite, and the query's value there is not plain")
        return found

    def _infinite_signs(self, members: set[int]) -> Signs:
        signs: set[int] = set()
        for node in members if self.endless else ():
            for j in self.rows[node].keys() & self.endless.keys():
                signs |= {self._sign_of_move(node, j) * each for each in self.endless[j]}
        if signs and any(self._sign_of_move(i, j) < 1 for i in members for j in self.rows[i].keys() & members):
            signs.add(0)
        return frozenset(signs)

    def _sign_of_move(self, node: int, end: int) -> int:
        return self.sign_of(self.rows[node][end] / self.model.row(self.nodes[node][1])[self.nodes[end][1]])


def _sets_in(tree: Node) -> list[Table] | None:
    found = [part for each in quantities.nodes_in(tree) for part in each.parts if isinstance(part, Table)]
    found += [table for each in quantities.nodes_in(tree) if each.kind == "wait" for table in each.parts[0]]
    return list(dict.fromkeys(found)) if all(table.meaning == "set" for table in found) else None


def _mean_over_stay(value: Scalar, rate: Scalar) -> Scalar:
    if STAY in symbols_in([denominator_of(value), *(atom.argument for atom in atoms_in([value]).values())]):
        raise Undecided(_OUT_OF_TIME)
    return quantities.mean_over_stay(value, rate)


def mean(
    product: Product, tree: Node, law: Row, flow: Flow | None = None, lift: Callable[[Scalar], Any] = lambda x: x
) -> Mean:
    """Paths that leave the same tree are merged, so the work follows the query's shape and not the number of paths.

    If the `flow` gives weights of another kind, such as balls, `lift` turns an exact number into one.
    """
    flow = flow or (lambda laws, time: step_all(product.model, laws, int(time)))
    is_unbounded = cache(quantities.is_unbounded)
    # Terms that may be infinite are kept apart by sign, so that they never cancel.
    branches: dict[tuple[Node, int], Row] = {}

    def add(found: Mapping[Node, Scalar], side: int, weights: Row) -> None:
        for term, factor in found.items():
            key = term, side * product.sign_of(factor) if is_unbounded(term) else 1
            add_multiple(branches.setdefault(key, {}), lift(factor), weights)

    add(terms(tree), 1, law)
    total: Scalar = ZERO
    ends: list[tuple[int, Row]] = []
    swept = 0
    while branches:
        timed = {}
        for (term, side), weights in branches.items():
            if _is_timed(term):
                timed[term, side] = weights
            else:
                constant, row = product.weights({term: ONE}, weights)
                total += constant
                ends.append((side, row))
        tick = min((time for term, _ in timed for time in quantities.looks(term) if time), default=ONE)
        branches = {}
        for (term, side), weights in timed.items():
            for site, weight in weights.items():
                found = terms(advanced(term, site, tick))
                total += weight * lift(found.pop(TRUE, ZERO))
                add(found, side, {site: weight})
            limits.EVENT_BRANCHES.check(len(branches), "the event")
            limits.PRODUCT_STATES.check(swept := swept + len(weights), "the query")
        branches = dict(zip(branches, flow(list(branches.values()), tick), strict=True)) if branches else {}
    product.solve(node for _, row in ends for node in row)
    signs = {side * each for side, row in ends for node in row for each in product.endless.get(node, ())}
    if 0 in signs or len(signs) > 1:
        raise Undecided("the mean has infinite terms that may be of either sign")
    if signs:
        return Special.INFINITE if 1 in signs else Special.MINUS_INFINITE
    return sum((weight * lift(product.values[node]) for _, row in ends for node, weight in row.items()), total)


def mean_on_the_chain(product: Product, tree: Node, law: Row) -> Scalar | None:
    """As `mean`, without a step in Python for each transition of a large chain. None if the tree needs the product."""
    model, found = product.model, terms(tree)
    constant = found.pop(TRUE, ZERO) * sum(law.values(), ZERO)
    is_plain = len(model) >= _LARGE and not product.region.free_symbols and None not in model.rows
    if not is_plain or len(found) != 1 or _is_timed(tree):
        return None
    ((term, factor),) = found.items()
    with suppress(InvalidInput, Undecided):  # They may be about a site that is never reached.
        if system := product.unexplored(term, law):
            return constant + factor * sum((weight * system.value(site) for site, weight in law.items()), ZERO)
    return None


def _is_timed(tree: Node) -> bool:
    """Whether it looks at a fixed time, or waits for one."""
    fixed = (x for x in quantities.nodes_in(tree) if x.kind in ("at", "hit", "total") and x.parts[1].kind == "number")
    counters = any(each.kind in quantities.COUNTERS for each in quantities.nodes_in(tree))
    return any(leaf.parts[1] != FALSE or not counters for leaf in fixed)
