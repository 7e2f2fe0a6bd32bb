"""Tables over pairs of states: visits before absorption, where absorption happens, and mean passage times."""

from exactmarkov import limits
from exactmarkov.chains import hitting, stationary
from exactmarkov.chains.hitting import Values
from exactmarkov.chains.model import Model
from exactmarkov.domains.functions import ONE, ZERO
from exactmarkov.domains.scalars import Entry, Special
from exactmarkov.errors import Undefined
from exactmarkov.linalg.solver import Row, Rows, solve, solve_vector


def transient_rows(model: Model) -> Rows:
    if not model.transient_states:
        raise Undefined("the chain has no transient state; ask hitting_time or hitting_probability, with targets")
    return {state: model.row(state) for state in model.transient_states}


def visits(rows: Rows) -> Rows:
    """(I - Q)⁻¹, for the part Q of the rows that stays among their own states."""
    limits.MATRIX_ENTRIES.check(len(rows) ** 2, f"a matrix on {len(rows):,} states")
    return solve(rows, {state: {state: ONE} for state in rows})


def absorption_times(model: Model) -> Row:
    rows = transient_rows(model)
    return solve_vector(rows, dict.fromkeys(rows, ONE))


def absorption_probabilities(model: Model) -> Rows:
    if not model.absorbing_states:
        raise Undefined("the chain has no absorbing state; ask hitting_probability, with a recurrent class as targets")
    rows, absorbing = transient_rows(model), set(model.absorbing_states)
    limits.MATRIX_ENTRIES.check(len(rows) * len(absorbing), "the table of absorption probabilities")
    return solve(rows, {i: {j: row[j] for j in row.keys() & absorbing} for i, row in rows.items()})


def return_time(model: Model, state: int) -> Entry:
    row = model.row(state)
    onward = hitting.finite(hitting.times(model, row, [state]))
    return (
        sum((entry * onward[j] for j, entry in row.items()), ONE) if row.keys() <= onward.keys() else Special.INFINITE
    )


def return_times(model: Model) -> Values:
    law = stationary.weights(model)
    return {state: 1 / law[state] if state in law else Special.INFINITE for state in range(len(model))}


def passage_times(model: Model) -> list[Values]:
    """For each destination, the mean time to reach it from each state."""
    everyone = range(len(model))
    limits.MATRIX_ENTRIES.check(len(model) ** 2, f"a matrix on {len(model):,} states")
    if len(model.classes) > 1:
        return [hitting.times(model, everyone, [j]) for j in everyone]
    # One inverse serves all destinations. With G the visits before reaching state 0, and k = G·1,
    # m(i → j) = k(i) - k(j) + (G(j → j) - G(i → j)) / π(j).
    before = visits({state: model.row(state) for state in everyone[1:]})
    before[0] = {}
    to_first = [sum(before[state].values(), ZERO) for state in everyone]
    law = stationary.unique_law(model)
    return [
        {i: to_first[i] - to_first[j] + (before[j].get(j, ZERO) - before[i].get(j, ZERO)) / law[j] for i in everyone}
        for j in everyone
    ]
