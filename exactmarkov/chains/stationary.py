"""Stationary laws, π = πP: one for each recurrent class, and every other a mixture of these."""

from dataclasses import replace

from exactmarkov.chains.model import Model
from exactmarkov.domains.functions import ONE, ZERO
from exactmarkov.errors import Undefined, listed
from exactmarkov.linalg.solver import Row, solve_vector, transposed


def law_on(model: Model, members: list[int]) -> Row:
    """The stationary law of a recurrent class: the mean visits to each state between visits to one, normalised."""
    *others, base = members
    visits = solve_vector({i: model.row(i) for i in others}, model.row(base), transpose=True) | {base: ONE}
    total = sum(visits.values(), ZERO)
    return {state: count / total for state, count in visits.items()}


def unique_law(model: Model) -> Row:
    if len(model.recurrent_classes) > 1:
        classes = listed(map(model.states.named, model.recurrent_classes), 4)
        raise Undefined(
            f"the stationary distribution is not unique, as there is one for each recurrent class ({classes}); "
            "ask stationary_distributions"
        )
    return law_on(model, model.recurrent_classes[0])


def weights(model: Model) -> Row:
    """Each recurrent state's probability under the law of its own class."""
    return {i: weight for members in model.recurrent_classes for i, weight in law_on(model, members).items()}


def reverse(model: Model) -> Model:
    """The chain run backwards in equilibrium: P*(i → j) = π(j) P(j → i) / π(i)."""
    region = model.generic_region
    if model.transient_states:
        raise Undefined(
            f"the transient states {model.states.named(model.transient_states)} have no stationary probability, "
            "so nothing says where the chain came from; reverse a chain of recurrent states only"
        )
    law = weights(model)
    columns = enumerate(transposed(model.all_rows))
    rows = [{j: law[j] * entry / law[i] for j, entry in column.items()} for i, column in columns]
    return replace(model, rows=rows, region=region)
