import random
from fractions import Fraction

import pytest
from flint import fmpq

from exactmarkov.linalg.solver import solve
from tests import references


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize(("size", "degree"), [(1, 1), (12, 12), (25, 2), (25, 4)])
def test_sparse_dense_and_mixed_systems(size, degree, transpose):
    rng = random.Random(size * degree)
    rows = {
        i: {j: fmpq(rng.randint(1, 9), 10 * degree + i) for j in rng.sample(range(size), degree)} for i in range(size)
    }
    constants = {i: {side: fmpq(rng.randint(-9, 9), rng.randint(1, 9)) for side in "xy"} for i in range(size)}
    solution = solve(rows, constants, transpose=transpose)

    system = [[(i == j) - Fraction(str(rows[i].get(j, 0))) for j in rows] for i in rows]
    for side in "xy":
        right = [Fraction(str(constants[i][side])) for i in rows]
        expected = references.solve(references.transpose(system) if transpose else system, right)
        assert [Fraction(str(solution[i].get(side, 0))) for i in rows] == expected
