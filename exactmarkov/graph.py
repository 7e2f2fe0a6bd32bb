"""Directed graphs on the nodes 0..n-1, given by each node's successors. Nothing here recurses."""

from collections.abc import Callable, Collection, Iterable, Sequence
from math import gcd
from typing import TypeAlias

import rustworkx

Successors: TypeAlias = Callable[[int], Iterable[int]]


def components(successors: Sequence[Collection[int]]) -> list[list[int]]:
    """The strongly connected components, each after all those that it can reach."""
    graph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from([None] * len(successors))
    graph.extend_from_edge_list([(node, end) for node, ends in enumerate(successors) for end in ends])
    return [sorted(component) for component in rustworkx.strongly_connected_components(graph)]


def is_closed(nodes: Collection[int], successors: Successors) -> bool:
    inside = set(nodes)
    return all(inside.issuperset(successors(node)) for node in nodes)


def search(starts: Iterable[int], successors: Successors) -> dict[int, int]:
    """Every node reachable from `starts`, in breadth-first order, with its parent. A start is its own parent."""
    parents = {start: start for start in starts}
    queue = list(parents)
    for node in queue:
        for end in successors(node):
            if end not in parents:
                parents[end] = node
                queue.append(end)
    return parents


def path_to(node: int, parents: dict[int, int]) -> list[int]:
    """The path of a search from its start to `node`."""
    path = [node]
    while parents[path[-1]] != path[-1]:
        path.append(parents[path[-1]])
    return path[::-1]


def predecessors(nodes: Iterable[int], successors: Successors) -> Successors:
    """The reversal of the edges that leave `nodes`."""
    sources: dict[int, list[int]] = {}
    for node in nodes:
        for end in successors(node):
            sources.setdefault(end, []).append(node)
    return lambda node: sources.get(node, ())


def cyclic_classes(component: Sequence[int], successors: Successors) -> list[list[int]]:
    """The classes that a strongly connected component visits in turn; none if it has no cycle.

    Their number, the period, is the gcd over all edges of the amount by which the edge is out of step
    with the breadth-first levels.
    """
    inside = set(component)
    levels = {component[0]: 0}
    queue, period = [component[0]], 0
    for node in queue:
        following = levels[node] + 1
        for end in successors(node):
            if end in levels:
                period = gcd(period, following - levels[end])
                if period == 1:
                    return [list(component)]
            elif end in inside:
                levels[end] = following
                queue.append(end)
    classes: list[list[int]] = [[] for _ in range(period)]
    for node in component if period else ():
        classes[levels[node] % period].append(node)
    return classes
