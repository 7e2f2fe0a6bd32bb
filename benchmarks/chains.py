"""Exact chains against Storm and SymPy: `python -m benchmarks.chains [SEED]`."""

import compileall
import random
import subprocess
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import stormpy
import sympy
from stormpy import developer, environments
from sympy.core.cache import clear_cache
from sympy.stats import DiscreteMarkovChain

import exactmarkov as em
from benchmarks.timing import compare, print_header

Transitions = list[tuple[int, int, Fraction]]

SYMPY_SCRIPT = """
from sympy import Matrix, Rational
from sympy.stats import DiscreteMarkovChain
matrix = Matrix([[Rational(8, 10), Rational(2, 10)], [Rational(3, 10), Rational(7, 10)]])
print(DiscreteMarkovChain("X", [0, 1], matrix).stationary_distribution())
"""


def random_rows(neighbours: list[list[int]], rng: random.Random) -> Transitions:
    """Random weights from 1 to 100 on the given edges, then two absorbing states."""
    transitions = []
    for source, ends in enumerate(neighbours):
        weights = [rng.randint(1, 100) for _ in ends]
        total = sum(weights)
        transitions += [(source, end, Fraction(weight, total)) for end, weight in zip(ends, weights, strict=True)]
    return transitions + [(state, state, Fraction(1)) for state in (len(neighbours), len(neighbours) + 1)]


def dense(size: int) -> list[list[int]]:
    return [list(range(size))] * (size - 2)


def sparse(size: int, rng: random.Random) -> list[list[int]]:
    return [sorted({state + 1, *rng.sample(range(size), 3)}) for state in range(size - 2)]


def birth_death(size: int) -> list[list[int]]:
    return [sorted([state - 1 if state else size - 1, state + 1]) for state in range(size - 2)]


def storm_solvers(transitions: Transitions, size: int) -> dict[str, Callable[[], Any]]:
    """Storm's probability of reaching the last state from state 0. The model is built beforehand, and not timed."""
    builder = stormpy.datastructures.SparseMatrixBuilder[stormpy.Rational](rows=size, columns=size)
    for source, end, probability in transitions:
        builder.add_next_value(source, end, stormpy.Rational(str(probability)))
    labels = stormpy.models.StateLabeling(size)
    for label, state in (("init", 0), ("goal", size - 1)):
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    parts = stormpy.models.SparseModelComponents[stormpy.Rational](builder.build(), labels)
    model = stormpy.models.SparseDtmc[stormpy.Rational](parts)
    (question,) = stormpy.parse_properties('P=? [F "goal"]')

    def solve(method: Any) -> Any:
        environment = environments.exact()
        environment.solver().set_linear_equation_solver_type(method)
        return stormpy.model_checking(model, question, only_initial_states=True, environment=environment)[0].value

    methods = environments.EquationSolverType.EIGEN, environments.EquationSolverType.ELIMINATION
    return {f"Storm exact ({method.name.lower()})": partial(solve, method) for method in methods}


def hitting(name: str, neighbours: list[list[int]], rng: random.Random, *, with_building: bool = False) -> None:
    size, transitions = len(neighbours) + 2, random_rows(neighbours, rng)
    build = partial(em.Chain.from_transitions, transitions)
    chain = build()
    compare(
        f"hitting probability, {name}, {size:,} states" + ", with building our chain" * with_building,
        lambda: (build() if with_building else chain).hitting_probability([size - 1], start=0),
        storm_solvers(transitions, size),
        lambda ours, theirs: str(ours) == str(theirs),
    )


def symbolic_stationary(size: int, rng: random.Random) -> None:
    """Every entry off the diagonal is its own symbol. Both sides go from a SymPy matrix to SymPy expressions."""
    matrix = sympy.Matrix(size, size, lambda i, j: 0 if i == j else sympy.Symbol(f"p{i}{j}", positive=True))
    matrix += sympy.diag(*(1 - sum(matrix.row(i)) for i in range(size)))
    point = {symbol: sympy.Rational(rng.randint(1, 10**6), 10**7) for symbol in matrix.free_symbols}

    def uncached(task: Callable[[], Any]) -> Callable[[], Any]:
        return lambda: clear_cache() or list(task())

    compare(
        f"stationary law, fully symbolic, {size} states",
        uncached(lambda: em.Chain(matrix).stationary_distribution()),
        {"sympy.stats": uncached(lambda: DiscreteMarkovChain("X", [*range(size)], matrix).stationary_distribution())},
        lambda ours, theirs: [x.xreplace(point) for x in ours] == [x.xreplace(point) for x in theirs],
    )


def whole_process() -> None:
    def output(*command: str) -> Callable[[], str]:
        return lambda: subprocess.run(command, capture_output=True, text=True, check=True).stdout

    compileall.compile_dir(Path(em.__file__).parent, quiet=1)  # As pip does when it installs, and did for SymPy.
    program = str(Path(sys.executable).with_name("exactmarkov"))
    compare(
        "`exactmarkov solve '[.8 .2; .3 .7]' stationary_distribution`, whole process",
        output(program, "solve", "[.8 .2; .3 .7]", "stationary_distribution"),
        {"SymPy script": output(sys.executable, "-c", SYMPY_SCRIPT)},
        lambda *texts: all(0 < text.find("3/5") < text.find("2/5") for text in texts),
    )


def main() -> None:
    sys.set_int_max_str_digits(0)
    developer.set_log_level(developer.LogLevel.ERR)
    seed = int(sys.argv[1]) if sys.argv[1:] else random.randrange(10**6)
    rng = random.Random(seed)
    print(f"Seed {seed}.\n")
    print_header()
    for size in (10, 30, 100):
        hitting("dense", dense(size), rng)
    hitting("dense", dense(100), rng, with_building=True)
    hitting("random sparse", sparse(200, rng), rng)
    hitting("birth–death", birth_death(2000), rng)
    for size in (3, 4, 5):
        symbolic_stationary(size, rng)
    whole_process()


if __name__ == "__main__":
    main()
