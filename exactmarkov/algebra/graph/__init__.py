"""Directed graphs on the nodes 0..n-1, given by each node's successors. Nothing here recurses."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeAlias

from exactmarkov.algebra.graph.packed import Components, Graph

Successors: TypeAlias = Callable[[int], Iterable[int]]


def components(successors: Sequence[Collection[int]]) -> list[list[int]]:
    """The strongly connected components, each after all those that it can reach."""
    return Components(Graph.of(successors)).members()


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
    """The classes that a strongly connected component visits in turn, from its first node; none without a cycle."""
    place = {node: position for position, node in enumerate(component)}
    inside = Graph.of([[place[end] for end in successors(node) if end in place] for node in component])
    return [[component[i] for i in each] for each in Components(inside).cyclic_classes(range(len(component)))]
