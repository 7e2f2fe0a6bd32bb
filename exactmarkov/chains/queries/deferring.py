"""A query about fixed times that would be long work in fractions: the same sweep, with balls for the weights."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from flint import arb, fmpq

from exactmarkov.algebra.linear.solver import add_multiple
from exactmarkov.algebra.linear.sparse import Palette, Row
from exactmarkov.algebra.numbers.entries import Special
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar
from exactmarkov.algebra.numbers.reals import ROUGH_BITS, Deferred, Real
from exactmarkov.chains.maths.generators import Flow
from exactmarkov.chains.maths.steps import Laws, is_long_work, is_short
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.chains.queries import quantities
from exactmarkov.chains.queries.means import Product, mean
from exactmarkov.chains.queries.reading import Query, statistic
from exactmarkov.core import limits
from exactmarkov.errors import InvalidInput, Undecided


def deferred(
    model: StoredChain, query: Query, law: Row, exactly: Callable[[Query, Row], Any], *, is_continuous: bool
) -> Deferred | None:
    """None if the exact way is the one to take, or if the condition is not seen to have a positive probability."""
    if query.letter or query.region.free_symbols or query.times is None or None in model.rows:
        return None
    last = max((time for tree in query.trees for time in quantities.looks(tree)), default=ZERO)
    steps = int(last.floor())
    if not last or not model.packed.values.is_rational or not Palette(law.values()).is_rational:
        return None
    is_large = len(model) > limits.EXACT_STATES
    if is_large and not is_continuous and not is_long_work(model, [law], steps):
        return None
    product = Product(model, query.region)

    @cache
    def later(sites: tuple[int, ...], time: fmpq) -> dict[int, Mapping[int, Scalar | Real]]:
        starts: list[Row] = [{site: ONE} for site in sites]
        laws = Flow(model, starts, time) if is_continuous else Laws(model, starts, int(time))
        return {site: laws.row(k) for k, site in enumerate(sites)}

    def value(ball: Callable[[Any], Any]) -> Any:
        def flow(laws: Sequence[Row], time: fmpq) -> list[Row]:
            rows = later(tuple(sorted({site for each in laws for site in each})), time)
            lifted = {i: {j: y for j, x in row.items() if not (y := ball(x)).is_zero()} for i, row in rows.items()}
            found: list[Row] = [{} for _ in laws]
            for total, each in zip(found, laws, strict=True):
                for site, weight in each.items():
                    add_multiple(total, weight, lifted[site])
            return found

        means: Iterator[Any] = (mean(product, tree, law, flow, ball) for tree in query.moments())
        if isinstance(mass := next(means), Special) or not arb(mass) > 0:
            return arb("nan")
        return statistic([arb("nan") if isinstance(each, Special) else arb(each) / mass for each in means])

    exact = cache(lambda: exactly(query, law).value)
    may_be_written = is_large and not is_continuous
    found = Deferred.formula(
        value, exact, lambda: exact() if may_be_written and is_short(model, [law], steps) else None
    )
    with suppress(InvalidInput, Undecided):  # The exact way tells whether the paths that cause these can happen.
        if (is_large and found.rough is not None) or found.enclose(ROUGH_BITS).is_finite():
            return found
    return None
