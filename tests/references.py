"""Slow, obvious implementations on lists of Fractions. They share no code with the package."""

from fractions import Fraction
from functools import reduce
from itertools import pairwise, permutations, product
from math import gcd, inf, prod


def times(left, right):
    return [
        [sum(a * b for a, b in zip(row, column, strict=True)) for column in zip(*right, strict=True)] for row in left
    ]


def identity(size):
    return [[Fraction(i == j) for j in range(size)] for i in range(size)]


def transpose(matrix):
    return [list(column) for column in zip(*matrix, strict=True)]


def powers(matrix, last):
    found = [identity(len(matrix))]
    for _ in range(last):
        found.append(times(found[-1], matrix))
    return found


def reachable(matrix):
    all_powers = powers(matrix, len(matrix))
    states = range(len(matrix))
    return [{j for j in states if any(power[i][j] for power in all_powers)} for i in states]


def classes(matrix):
    reach = reachable(matrix)
    return {frozenset(j for j in reach[i] if i in reach[j]) for i in range(len(matrix))}


def recurrent_classes(matrix):
    reach = reachable(matrix)
    return {members for members in classes(matrix) if reach[min(members)] == members}


def period(matrix, state):
    """0 if the state cannot return."""
    return reduce(gcd, (n for n, power in enumerate(powers(matrix, 3 * len(matrix))) if power[state][state]), 0)


def solve(matrix, constants):
    """Gauss–Jordan elimination with row exchanges."""
    rows = [[*row, constant] for row, constant in zip(matrix, constants, strict=True)]
    for k in range(len(rows)):
        pivot = rows.pop(next(i for i in range(k, len(rows)) if rows[i][k]))
        pivot = [Fraction(x) / pivot[k] for x in pivot]
        rows = [[x - row[k] * y for x, y in zip(row, pivot, strict=True)] for row in rows]
        rows.insert(k, pivot)
    return [row[-1] for row in rows]


def first_step(matrix, unknown, gain):
    system = [[(i == j) - matrix[i][j] for j in unknown] for i in unknown]
    return dict(zip(unknown, solve(system, [gain(i) for i in unknown]), strict=True))


def hitting_probabilities(matrix, targets, avoid=()):
    stopped = [identity(len(matrix))[i] if i in {*targets, *avoid} else row for i, row in enumerate(matrix)]
    unknown = [i for i, reach in enumerate(reachable(stopped)) if i not in targets and reach & set(targets)]
    found = first_step(matrix, unknown, lambda i: sum(matrix[i][j] for j in targets))
    return [found.get(i, int(i in targets)) for i in range(len(matrix))]


def totals(matrix, targets, gain):
    """Expected sums of positive gains before the targets."""
    certain = [i for i, h in enumerate(hitting_probabilities(matrix, targets)) if h == 1 and i not in targets]
    found = first_step(matrix, certain, gain)
    return [found.get(i, 0 if i in targets else inf) for i in range(len(matrix))]


def hitting_times(matrix, targets):
    return totals(matrix, targets, lambda _: 1)


def is_reversible(matrix):
    """Kolmogorov's criterion, on every simple cycle of every recurrent class."""

    def weight(cycle):
        return prod(matrix[i][j] for i, j in pairwise([*cycle, cycle[0]]))

    cycles = (c for members in recurrent_classes(matrix) for n in range(3, 7) for c in permutations(members, n))
    return all(weight(cycle) == weight(cycle[::-1]) for cycle in cycles)


def paths(matrix, initial, steps):
    """Every path with its probability."""
    for path in product(range(len(matrix)), repeat=steps + 1):
        yield path, initial[path[0]] * prod(matrix[i][j] for i, j in pairwise(path))
