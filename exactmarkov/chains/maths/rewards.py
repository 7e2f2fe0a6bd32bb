"""Sums along the whole path: discounted, and on average in the long run. The limit matrix is such an average."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, cast

from flint import arb, fmpq

from exactmarkov.algebra.linear.powers import advance
from exactmarkov.algebra.linear.solver import Rows, add_multiple, inner, solve, transposed
from exactmarkov.algebra.linear.sparse import Palette, Row
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar, substitute, symbol, symbols_in
from exactmarkov.algebra.numbers.polynomials import free_name
from exactmarkov.algebra.numbers.reals import Deferred
from exactmarkov.chains.maths.generators import Flow
from exactmarkov.chains.maths.hitting import visits
from exactmarkov.chains.maths.steps import Laws, is_long_work, is_short
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits
from exactmarkov.core.states import States
from exactmarkov.errors import Undefined


def discounted(model: StoredChain, z: Scalar, *, is_continuous: bool) -> tuple[StoredChain, list[Scalar]]:
    """M and s, such that (I - zP)x = r, or for rates (zI - Q)x = r, reads x(i) = s(i)·r(i) + Σ M(i → j)·x(j)."""
    if not is_continuous:
        matrix = model.determined
        return replace(model, rows=matrix.with_values([z * entry for entry in matrix.values])), [ONE] * len(model)
    scales = [1 / sum(row.values(), z) for row in model.all_rows]
    rows = [{j: x * entry for j, entry in row.items()} for x, row in zip(scales, model.all_rows, strict=True)]
    return replace(model, rows=rows), scales


def resolvent(model: StoredChain, z: Scalar, *, is_continuous: bool) -> Rows:
    """Where the series does not converge, elimination may meet a zero. So there z is put in afterwards."""
    converges = isinstance(z, fmpq) and (z > 0 if is_continuous else abs(z) < 1)
    letter = free_name(symbols_in([z, *model.formulas]), "z")
    moves, scales = discounted(model, z if converges else symbol(letter), is_continuous=is_continuous)
    rows = visits(moves, range(len(model)), dict(enumerate(scales)))
    if converges:
        return rows
    try:
        return {i: {j: substitute(entry, {letter: z}) for j, entry in row.items()} for i, row in rows.items()}
    except ZeroDivisionError:
        raise Undefined(f"{'zI − Q' if is_continuous else 'I − zP'} has no inverse at that z") from None


def with_purse(square: StoredChain, reward: Row, discount: Scalar, *, is_continuous: bool) -> StoredChain:
    """The matrix with one more state, the last, in which the discounted rewards gather."""
    purse, rows = len(square), []
    for i, row in enumerate(square.all_rows):
        kept = {**row, i: row.get(i, ZERO) - discount} if is_continuous else {j: discount * x for j, x in row.items()}
        rows.append({j: entry for j, entry in {**kept, purse: reward.get(i, ZERO)}.items() if entry})
    return replace(square, states=States(range(purse + 1)), rows=[*rows, {} if is_continuous else {purse: ONE}])


def last_masses(matrix: StoredChain, laws: Sequence[Row], steps: int) -> list[Scalar]:
    """The mass in the last state after some steps from each law. One sweep backwards serves them all."""
    columns = dict(enumerate(transposed(matrix.all_rows)))
    (values,) = advance([{len(matrix) - 1: ONE}], columns, steps)
    return [inner(law, values) for law in laws]


def deferred_totals(
    model: StoredChain,
    reward: Row,
    discount: Scalar,
    laws: Sequence[Row],
    time: Scalar,
    exactly: Callable[[], Sequence[Any]],
    *,
    is_continuous: bool,
) -> list[Deferred] | None:
    """The total up to a time from each law, on a large chain of fractions; None on any other.

    Let the chain leak at a small rate ε: into a purse of gains, one of losses, or a grave. The purses leak into the
    grave as well. That is again a chain, and the total is a known multiple of the difference between the purses.
    """
    numbers = Palette([discount, time, *reward.values(), *(weight for law in laws for weight in law.values())])
    if len(model) <= limits.EXACT_STATES or not numbers.is_rational or not time or not any(reward.values()):
        return None
    steps = int(cast("fmpq", time).floor())
    if not (model.packed.values.is_positive and (is_continuous or (discount and is_long_work(model, laws[:1], steps)))):
        return None
    if not is_continuous and not model.packed.sums_to_one:
        return None
    gains, losses, grave = range(len(model), len(model) + 3)
    leak, most = 1 / (time + (not is_continuous)), max(abs(cast("fmpq", x)) for x in reward.values())
    kept = ONE if is_continuous else (1 - leak) * discount
    lost = leak + discount if is_continuous else 1 - kept
    moves = model.packed.with_values([x * kept for x in model.packed.values])
    rows: list[Row] = []
    for i, row in enumerate(moves):
        share = cast("fmpq", leak * reward.get(i, ZERO) / most)
        paid = {gains if share > 0 else losses: abs(share), grave: lost - abs(share)}
        rows.append(row | {j: x for j, x in paid.items() if x})
    rows += [{grave: leak} | ({} if is_continuous else {purse: 1 - leak}) for purse in (gains, losses)]
    leaking = StoredChain(States(range(grave + 1)), [*rows, {} if is_continuous else {grave: ONE}], model.region)
    later = Flow(leaking, laws, time) if is_continuous else Laws(leaking, laws, steps)
    exact, is_written = cache(exactly), cache(lambda: not is_continuous and is_short(model, laws, steps, discount))

    def total(k: int) -> Deferred:
        purses = later.row(k, [gains, losses])

        def value(ball: Callable[[Any], arb]) -> arb:
            left = arb(-1).exp() if is_continuous else (ball(-leak).log1p() * (steps - 1)).exp()  # Of what is paid in.
            return (ball(purses[gains]) - ball(purses[losses])) * ball(most / leak) / left

        return Deferred.formula(value, lambda: exact()[k], lambda: exact()[k] if is_written() else None)

    return list(map(total, range(len(laws))))


def by_destination(moves: StoredChain, values: Sequence[Row]) -> Mapping[int, Row]:
    """From each state, the mean of the values of the recurrent class in which the chain ends."""
    found = {i: value for members, value in zip(moves.recurrent_classes, values, strict=True) for i in members}
    if all(value == values[0] for value in values):
        return dict.fromkeys(range(len(moves)), values[0])
    rows = {i: moves.row(i) for i in moves.transient_states}
    entering: Rows = {i: {} for i in rows}
    for i, row in rows.items():
        for j in row.keys() & found.keys():
            add_multiple(entering[i], row[j], found[j])
    return found | solve(rows, entering)
