import operator
from math import prod

import z3
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from exactmarkov.algebra.numbers.formulas import symbol
from exactmarkov.algebra.regions.conditions import Condition
from exactmarkov.algebra.regions.region import Region

RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
FACTORS = [
    lambda x, y: x,
    lambda x, y: 1 - x,
    lambda x, y: 2 * x - 1,
    lambda x, y: x * x - 2,
    lambda x, y: x * x * x - x - 1,
    lambda x, y: y,
    lambda x, y: x + y - 1,
    lambda x, y: x * y + 1,
    lambda x, y: x * x + y * y,
]
products = st.lists(st.sampled_from(FACTORS), max_size=2)


@settings(max_examples=300)
@given(st.lists(st.tuples(products, products, st.sampled_from(list(RELATIONS))), min_size=1, max_size=4))
def test_a_point_is_found_exactly_when_there_is_one(conditions):
    solver, ours = z3.SolverFor("QF_NRA"), []
    for above, below, relation in conditions:
        top, bottom = (prod((f(symbol("x"), symbol("y")) for f in part), start=fmpq(1)) for part in (above, below))
        ours.append(Condition(top / bottom, relation))
        # A factor on both sides cancels, and is then no pole.
        above, below = list(above), list(below)
        for factor in list(below):
            if factor in above:
                above.remove(factor)
                below.remove(factor)
        top, bottom = (prod((f(*z3.Reals("x y")) for f in part), start=z3.RealVal(1)) for part in (above, below))
        solver.add(bottom != 0, RELATIONS[relation](top * bottom, 0))
    for point in (Region().find(*ours), Region().where(*ours).find()):
        assert (point is not None) == (solver.check() == z3.sat)
    point = Region().find(*ours)
    if point and all(isinstance(value, fmpq) for value in point.values()):
        assert all(condition.is_met(point) for condition in ours)
