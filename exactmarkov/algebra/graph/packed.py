"""Graphs in flat arrays, for any size: strong components, what each can reach, and periods."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from exactmarkov.algebra.graph import kernels
from exactmarkov.algebra.native.loader import Ints, filled, ints


class Graph(NamedTuple):
    """The edges of node i lead to ends[starts[i] : starts[i + 1]]."""

    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, successors: Sequence[Collection[int]]) -> Graph:
        return cls(ints([0, *accumulate(map(len, successors))]), ints([*chain.from_iterable(successors)]))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def work(self) -> int:
        """Of one pass over it."""
        return len(self.starts) + len(self.ends)

    def sources(self) -> Ints:
        """The node that each edge leaves."""
        sources = filled(len(self.ends))
        kernels.list_sources.for_work(self.work)(self.starts, self.size, sources)
        return sources


def grouped(keys: Ints, count: int) -> Graph:
    """For each key from 0 to count - 1, the positions that hold it, in order. Negative keys are left out."""
    groups = Graph(filled(count + 2), filled(len(keys)))
    kernels.group.for_work(len(keys) + count)(keys, len(keys), count, *groups)
    del groups.ends[groups.starts.pop() :]
    return groups


def gathered(values: Ints, positions: Ints) -> Ints:
    found = filled(len(positions))
    kernels.gather.for_work(len(positions))(values, positions, len(positions), found)
    return found


class Components:
    """The strong components that can be reached from `roots`, by default all, ignoring the edges that leave `stops`.

    Component c is order[bounds[c] : bounds[c + 1]], and comes after all those that it can reach. Its nodes are in
    the order in which a depth-first search finished with them, so the node by which it was entered comes last.
    """

    def __init__(self, graph: Graph, roots: Iterable[int] | None = None, stops: Iterable[int] = ()) -> None:
        size, first = graph.size, None if roots is None else ints(roots)
        self.graph, self.limits = graph, graph.starts[1:]  # Where each node's edges end.
        for stop in stops:
            self.limits[stop] = graph.starts[stop]
        self.of, self.order, self.bounds = filled(size, -1), filled(size), filled(size + 1)
        scratch = filled(3 * size), filled(size)
        self.count = kernels.find_components.for_work(graph.work)(
            *graph, self.limits, size, first or ints(), -1 if first is None else len(first),
            self.of, self.order, self.bounds, *scratch,
        )  # fmt: skip

    def members(self) -> list[list[int]]:
        """Each component's nodes, sorted."""
        starts, nodes = grouped(self.of, self.count)
        listed = nodes.tolist()
        return [listed] if self.count == 1 else [listed[first:last] for first, last in pairwise(starts)]

    def spread(self, marks: Ints, trapped: int = 0) -> Ints:
        """Give each node, in place, the bits of all the nodes that it can reach.

        A closed component without any first gets `trapped`. Its own nodes, and only they, also get CLOSED.
        """
        spread = kernels.spread_marks.for_work(self.graph.work)
        spread(*self.graph, self.limits, self.of, self.order, self.bounds, self.count, marks, trapped)
        return marks

    def period(self, node: int) -> int:
        """Of the node's component; 0 if it has no cycle."""
        return self._cycles[0][self.of[node]]

    def cyclic_classes(self, members: Sequence[int]) -> list[list[int]]:
        """The classes that a component visits in turn, starting with that of the first member."""
        period, levels = self.period(members[0]), self._cycles[1]
        if period < 2:
            return [list(members)] * period
        classes: list[list[int]] = [[] for _ in range(period)]
        first = levels[members[0]]
        for node in members:
            classes[(levels[node] - first) % period].append(node)
        return classes

    @cached_property
    def _cycles(self) -> tuple[Ints, Ints]:
        periods, levels, queue = filled(self.count), filled(self.graph.size), filled(self.graph.size)
        find = kernels.find_periods.for_work(self.graph.work)
        find(*self.graph, self.limits, self.of, self.order, self.bounds, self.count, periods, levels, queue)
        return periods, levels
