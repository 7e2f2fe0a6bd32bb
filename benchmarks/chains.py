"""Exact chains from a random seed against Storm, QuantEcon, FLINT and SymPy."""

import re
import resource
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from math import lcm
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from flint import fmpz_mat

import exactmarkov as em
from benchmarks import families
from benchmarks.families import birth_death, dense, even, grid, random_weights, sparse, two_parameters
from benchmarks.questions import Question, exact
from benchmarks.timing import best_time, compare, output, print_header, print_row
from exactmarkov.core.budget import each_within

SYMPY_SCRIPT = """
from sympy import Matrix, Rational
from sympy.stats import DiscreteMarkovChain
matrix = Matrix([[Rational(8, 10), Rational(2, 10)], [Rational(3, 10), Rational(7, 10)]])
print(DiscreteMarkovChain("X", [0, 1], matrix).stationary_distribution())
"""


def biased(count: int, rng: Random) -> list[Fraction]:
    return [Fraction(3, 5), Fraction(2, 5)]


def against_storm(ask: str, shape: Any, size: int, weigh: Any, work: str, rng: Random) -> None:
    start = size * (size // 2) + size // 3 if shape is grid else None
    ends = shape(size, rng, 0) if ask == "stationary_distribution" else shape(size, rng)
    transitions, start, absorbing = families.sample(ends, weigh, rng, start)
    given = {"targets": absorbing[ask == "hitting_probability" :], "start": start} if absorbing else {}
    with TemporaryDirectory() as folder:
        Question(work, partial(em.Chain.from_transitions, transitions), ask, given, Path(folder)).solving()


def against_flint(size: int, work: str, rng: Random) -> None:
    """The peer is handed the integer system, ready made."""
    rows = [random_weights(size, rng) for _ in range(size - 2)]
    scales = [lcm(*(entry.denominator for entry in row)) for row in rows]
    table = [
        [int(scale * ((i == j) - x)) for j, x in enumerate(row)]
        for i, (row, scale) in enumerate(zip(rows, scales, strict=True))
    ]
    matrix, right = fmpz_mat([row[:-2] for row in table]), fmpz_mat([[-row[-1]] for row in table])
    build = partial(
        em.Chain, [*rows, *([int(i == j) for j in range(size)] for i in (size - 2, size - 1))], convention="rows"
    )
    seconds, ours = best_time(lambda chain: chain.hitting_probability([size - 1], start=0), build)
    theirs, solution = best_time(lambda: matrix.solve(right))
    if exact(ours) != solution[0, 0]:
        raise SystemExit(f"{work}: the answer differs from FLINT's")
    print_row(work, seconds, "`fmpz_mat.solve`", theirs)


def against_quantecon(size: int, work: str, rng: Random) -> None:
    """A chain of period 2, with three transitions from each state."""
    import quantecon
    import scipy.sparse

    shape = [[(i + 1 + 2 * k) % size for k in (0, *rng.sample(range(1, size // 2), 2))] for i in range(size)]
    transitions = families.sample(shape, lambda *_: ["1/2", "1/4", "1/4"], rng).transitions
    sources, ends, cells = zip(*transitions, strict=True)
    matrix = scipy.sparse.csr_matrix(([0.5 if cell == "1/2" else 0.25 for cell in cells], (sources, ends)))
    build = partial(em.Chain.from_transitions, transitions)
    seconds, ours = best_time(lambda chain: (chain.communicating_classes(), chain.period()), build)
    theirs, found = best_time(
        lambda peer: (peer.communication_classes, peer.period), partial(quantecon.MarkovChain, matrix)
    )
    if ours != (tuple(tuple(map(int, members)) for members in found[0]), found[1]):
        raise SystemExit(f"{work}: the answer differs from QuantEcon's")
    print_row(work, seconds, "QuantEcon, floats", theirs)


def against_sympy(size: int, work: str, rng: Random) -> None:
    """Every entry off the diagonal is its own symbol. Both sides go from a SymPy matrix to SymPy expressions."""
    import sympy
    from sympy.core.cache import clear_cache
    from sympy.stats import DiscreteMarkovChain

    matrix = sympy.Matrix(size, size, lambda i, j: 0 if i == j else sympy.Symbol(f"p{i}{j}", positive=True))
    matrix += sympy.diag(*(1 - sum(matrix.row(i)) for i in range(size)))
    point = {symbol: sympy.Rational(rng.randint(1, 10**6), 10**7) for symbol in matrix.free_symbols}

    def uncached(task: Callable[[], Any]) -> Callable[[], Any]:
        return lambda: clear_cache() or list(task())

    compare(
        work,
        uncached(lambda: em.Chain(matrix).stationary_distribution()),
        {"sympy.stats": uncached(lambda: DiscreteMarkovChain("X", [*range(size)], matrix).stationary_distribution())},
        lambda ours, theirs: [x.xreplace(point) for x in ours] == [x.xreplace(point) for x in theirs],
    )


def whole_process(work: str, rng: Random) -> None:
    compare(
        work,
        output("-m", "exactmarkov", "solve", "[.8 .2; .3 .7]", "stationary_distribution"),
        {"SymPy script": output("-c", SYMPY_SCRIPT)},
        lambda *texts: all(0 < text.find("3/5") < text.find("2/5") for text in texts),
    )


def hub_and_cycle(size: int, work: str, rng: Random) -> None:
    """The peer is the same question on a quarter of the states, so linear growth is a ratio of 0.25."""

    def peak(count: int) -> float:
        moves = [(i, end, "1/2") for i in range(count) for end in ((i + 1) % count, count)]
        chain = em.Chain.from_transitions([*moves, *((count, i, Fraction(1, count)) for i in range(count))])
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        chain.hitting_time([count // 2], start=0)
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before  # In kB, on Linux.

    counts = size // 4, size // 4, size  # Each in a process of its own. The first may have to compile.
    _, small, large = (next(each_within(0, peak, [count], lambda *_: 0.0)) for count in counts)
    print(f"| {work} | {large / 1e3:.0f} MB | a quarter of the states | {small / 1e3:.0f} MB | {small / large:.2f} |")


def analysis(size: int, work: str, rng: Random) -> None:
    """The peer is the command that prints everything."""
    up = rng.randint(20, 40)
    rule = f"P(i, min(i+1, {size - 1})) = {up}/100; P(i, max(i-1, 0)) = {100 - up}/100"
    words = ["-m", "exactmarkov", "analyze", rule, "--states", f"0..{size - 1}"]
    (seconds, summary), (theirs, full) = best_time(output(*words)), best_time(output(*words, "--full"))
    print_row(f"{work}, {len(summary.splitlines())} lines", seconds, f"`--full`, {len(full) / 1e6:.1f} MB", theirs)


def rows() -> Iterator[tuple[str, Callable[[str, Random], None]]]:
    # It comes first, since memory that other rows have freed would hide its own.
    yield "memory for a hitting time, hub and cycle, 80,000 states", partial(hub_and_cycle, 80_000)
    probability, time, law = "hitting_probability", "hitting_time", "stationary_distribution"
    for ask, name, shape, weigh, sizes in [
        (probability, "dense", dense, random_weights, (10, 30, 100, 200)),
        (probability, "even grid", grid, even, (20, 30)),
        (time, "random grid", grid, random_weights, (20,)),
        (probability, "random sparse", sparse, random_weights, (200,)),
        (probability, "fair birth–death", birth_death, even, (5_000,)),
        (probability, "biased birth–death", birth_death, biased, (5_000,)),
        (probability, "random birth–death", birth_death, random_weights, (2_000, 5_000, 20_000)),
        (time, "random birth–death", birth_death, random_weights, (5_000,)),
        (probability, "sparse with 2 parameters", sparse, two_parameters, (16,)),
        (law, "dense", dense, random_weights, (100,)),
        (law, "random sparse", sparse, random_weights, (200, 400)),
    ]:
        for size in sizes:
            extent = f"{size} × {size}" if shape is grid else f"{size:,} states"
            yield f"{ask.replace('_', ' ')}, {name}, {extent}", partial(against_storm, ask, shape, size, weigh)
    yield "hitting probability, dense, 1,000 states", partial(against_flint, 1000)
    for size in (10**4, 10**5, 10**6):
        yield f"classes and period, {size:,} states", partial(against_quantecon, size)
    for size in (3, 4, 5):
        yield f"stationary distribution, fully symbolic, {size} states", partial(against_sympy, size)
    for size in (200, 1000):
        yield f"`exactmarkov analyze`, queue, {size:,} states", partial(analysis, size)
    yield "`exactmarkov solve '[.8 .2; .3 .7]' stationary_distribution`, whole process", whole_process


def main(seed: int, only: str) -> None:
    print(f"Seed {seed}.\n")
    print_header()
    transitions, start, absorbing = families.sample(dense(200, Random(0)), random_weights, Random(0))
    em.Chain.from_transitions(transitions).hitting_probability(absorbing[1:], start)  # The kernels are now loaded.
    for work, measure in rows():
        if re.search(only, work):
            measure(work, Random(f"{seed} {work}"))
