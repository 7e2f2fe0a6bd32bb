import random
import sys
from fractions import Fraction

import pytest
from flint import fmpq, fmpq_mat, fmpz

from exactmarkov.algebra.linear import elimination, lifting, methods, modular, solver
from exactmarkov.algebra.linear.solver import solve, solve_vector
from exactmarkov.algebra.numbers.formulas import substitute, symbol
from exactmarkov.algebra.numbers.rationals import denominator_modulo
from exactmarkov.core import budget
from tests import references


def path(size, rng):
    return [{max(i - 1, 0), min(i + 1, size - 1), *[i][: rng.randrange(2)]} for i in range(size)]


def ring(size, rng):
    return [{(i + 1) % size, 0} for i in range(size)]


def scattered(size, rng):
    return [set(rng.sample(range(size), min(size, rng.randint(1, 4)))) for _ in range(size)]


def interlinked(size, rng):
    return [{(i + 1) % size, *rng.sample(range(size), min(size, 4))} for i in range(size)]


def full(size, rng):
    return [set(range(size))] * size


SHAPES = [path, ring, scattered, interlinked, full]


def random_rows(shape, size, rng, bits=6):
    """Leaking rows, under shuffled names and in a shuffled order."""
    names, rows = rng.sample(range(size), size), {}
    for name, ends in zip(names, shape(size, rng), strict=True):
        weights = {names[j]: 1 + rng.getrandbits(bits) for j in ends}
        total = sum(weights.values()) + rng.randint(1, 5)
        rows[name] = {j: fmpq(weight, total) for j, weight in weights.items()}
    return dict(sorted(rows.items()))


def assert_solves(rows, constants, solution, transpose):
    totals = {i: constants.get(i, 0) for i in rows}
    for i, row in rows.items():
        for j, entry in row.items():
            totals[j if transpose else i] += entry * solution[i if transpose else j]
    assert totals == solution


def assert_solves_at(at, rows, constants, transpose):
    def numbers(row):
        return {j: substitute(x, at) for j, x in row.items()}

    solution = solve_vector(rows, constants, transpose=transpose)
    assert_solves({i: numbers(row) for i, row in rows.items()}, numbers(constants), numbers(solution), transpose)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [1, 12])
def test_small_systems_against_gauss(size, shape, transpose):
    rng = random.Random(size)
    rows = random_rows(shape, size, rng)
    constants = {i: {side: fmpq(rng.randint(-9, 9), rng.randint(1, 9)) for side in "xy"} for i in range(size)}
    solution = solve(rows, constants, transpose=transpose)

    matrix = [[(i == j) - Fraction(str(rows[i].get(j, 0))) for j in rows] for i in rows]
    for side in "xy":
        right = [Fraction(str(constants[i][side])) for i in rows]
        expected = references.solve(references.transpose(matrix) if transpose else matrix, right)
        assert [Fraction(str(solution[i].get(side, 0))) for i in rows] == expected


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("bits", [3, 29, 59, 150])
@pytest.mark.parametrize("shape", SHAPES[:4])
def test_the_methods_for_large_blocks(monkeypatch, shape, bits, transpose):
    monkeypatch.setattr(methods, "_LARGE", 2)
    monkeypatch.setattr(methods, "_LONG_PATH", 2)
    rng = random.Random(bits)
    rows = random_rows(shape, 20, rng, bits)
    long = {i: fmpq(rng.getrandbits(300) - 2**299, rng.randint(1, 99)) for i in rows}
    for constants in (dict.fromkeys(rows, fmpq(1)), {7: fmpq(-2, 3)}, long, {}):
        assert_solves(rows, constants, solve_vector(rows, constants, transpose=transpose), transpose)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_polynomial_systems_agree_with_numbers_at_a_point(seed, shape, transpose):
    rng, p, q = random.Random(seed), symbol("p"), symbol("q")
    rows = random_rows(shape, 5 if shape is full else 9, rng, 2)
    rows = {i: {j: x * rng.choice([p, 1 - q, 1, p / (1 + q)]) for j, x in row.items()} for i, row in rows.items()}
    constants = {0: q / (2 + p), 3: fmpq(1, 3)}
    assert_solves_at({"p": fmpq(3, 11), "q": fmpq(5, 13)}, rows, constants, transpose)


def test_one_way_links_in_polynomial_blocks():
    """A row may have met a group's determinant that does not divide that of the larger group."""
    p = symbol("p")
    for seed in range(40):
        rows = random_rows(scattered, 24, random.Random(seed), 2)
        assert_solves_at({"p": fmpq(2, 7)}, rows, dict.fromkeys(range(0, 24, 3), p), seed % 2 == 0)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("size", [2, 3, 4])
def test_a_symbol_for_every_entry(size, transpose):
    rows = {i: {j: symbol(f"p{i}{j}") / (1 + j) for j in range(size)} for i in range(size)}
    constants = {0: symbol("c"), 1: fmpq(1, 3)}
    at = {name: fmpq(1, 7 + k) for k, name in enumerate(["c", *(f"p{i}{j}" for i in rows for j in rows)])}
    assert_solves_at(at, rows, constants, transpose)


@pytest.fixture
def lifted(monkeypatch):
    monkeypatch.setattr(methods, "_LARGE", 2)
    return random_rows(interlinked, 30, random.Random(1))


def test_a_prime_that_divides_a_pivot_is_passed_over(lifted):
    prime = 2**31 - 1
    rows = {i: {j: fmpq(k + 1, prime) for k, j in enumerate(row) if j != i} for i, row in lifted.items()}
    assert_solves(rows, {0: fmpq(1)}, solve_vector(rows, {0: fmpq(1)}), False)


def test_a_wrong_guess_of_the_denominator_is_not_believed(lifted, monkeypatch):
    guesses = iter([7, 1, 10**40 + 1])
    monkeypatch.setattr(lifting, "denominator_modulo", lambda *given: next(guesses, 0) or denominator_modulo(*given))
    assert_solves(lifted, {0: fmpq(1)}, solve_vector(lifted, {0: fmpq(1)}), False)


def test_wrong_factors_give_no_answer(lifted, monkeypatch):
    factorise = lifting._Lifter.factorise

    def spoilt(lifter):
        factorise(lifter)
        lifter.inverses[3] += 1
        return True

    monkeypatch.setattr(lifting._Lifter, "factorise", spoilt)
    with pytest.raises(AssertionError, match="do not solve"):
        solve_vector(lifted, {0: fmpq(1)})


def test_digits_that_were_not_kept_are_worked_out_again(lifted, monkeypatch):
    monkeypatch.setattr(lifting, "_DIGITS_KEPT", 1)
    assert_solves(lifted, {0: fmpq(1)}, solve_vector(lifted, {0: fmpq(1)}), False)


def test_values_that_were_dropped_are_worked_out_again(monkeypatch):
    monkeypatch.setattr(solver, "_STRIDE", 2)
    monkeypatch.setattr(solver, "_DIGITS_KEPT", 0)
    rows = {i: {i + 1: fmpq(1, 3), i + 4: fmpq(1, 5)} | ({i - 1: fmpq(1, 7)} if i % 9 == 8 else {}) for i in range(40)}
    rows = {i: {j: x for j, x in row.items() if j < 40} for i, row in rows.items()}
    assert_solves(rows, {39: fmpq(1)}, solve_vector(rows, {39: fmpq(1)}), False)


@pytest.mark.parametrize("shape", [path, ring, scattered])
@pytest.mark.parametrize("transpose", [False, True])
def test_rows_that_were_dropped_are_worked_out_again(monkeypatch, shape, transpose):
    monkeypatch.setattr(elimination, "_STRIDE", 2)
    monkeypatch.setattr(elimination, "_BITS_KEPT", 0)
    rows = random_rows(shape, 30, random.Random(1))
    constants = {i: fmpq(i - 7) for i in rows}
    assert_solves(rows, constants, solve_vector(rows, constants, transpose=transpose), transpose)


def test_progress_is_shown_at_a_terminal_and_then_cleared(lifted, monkeypatch, capsys):
    monkeypatch.setattr(budget, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    solve_vector(lifted, {0: fmpq(1)})
    shown = capsys.readouterr().err
    assert "solving for 30 unknowns" in shown
    assert shown.endswith("\r\033[K")


def test_many_sides_of_a_large_block():
    rows = random_rows(interlinked, 30, random.Random(2))
    inverse = solve(rows, {i: {i: fmpq(1)} for i in rows})
    matrix = fmpq_mat([[(i == j) - rows[i].get(j, 0) for j in rows] for i in rows])
    assert matrix.inv().tolist() == [[inverse[i].get(j, 0) for j in rows] for i in rows]


@pytest.mark.parametrize("bits", [1, 30, 190, 210, 3000])
def test_a_fraction_is_recovered_from_its_residue(bits):
    rng, modulus = random.Random(bits), (2**modular.BITS - 1) ** (bits // 14 + 3)
    for _ in range(20):
        value = Fraction(rng.getrandbits(bits) * rng.choice([1, -1]), 1 + rng.getrandbits(rng.randint(1, bits)))
        residue = value.numerator * pow(value.denominator, -1, modulus)
        assert denominator_modulo(fmpz(residue), fmpz(modulus)) == value.denominator
        assert denominator_modulo(fmpz(rng.randrange(modulus)), fmpz(modulus)) is None
