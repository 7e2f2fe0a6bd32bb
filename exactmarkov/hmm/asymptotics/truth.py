"""A model as the source of the data: a true probability law, and where it spends its time in the long run."""

from dataclasses import replace

from exactmarkov.chains import limiting
from exactmarkov.chains.estimation import proportions
from exactmarkov.domains.functions import ZERO
from exactmarkov.hmm.emissions.base import Categorical
from exactmarkov.hmm.model import HiddenModel
from exactmarkov.linalg.solver import Row


def normalized(model: HiddenModel) -> HiddenModel:
    """Rows of floats divided by their sums. Otherwise the total probability of n steps would drift from 1."""
    if not model.binary:
        return model
    chain, family = replace(model.chain, rows=proportions(model.chain.all_rows)), model.emissions
    if isinstance(family, Categorical):
        family = replace(family, rows=[row and [x / sum(row, ZERO) for x in row] for row in family.rows])
    return replace(model, chain=chain, emissions=family, given_initial=proportions([model.initial])[0], binary=False)


def long_run_law(model: HiddenModel) -> Row:
    """The Cesàro limit of the hidden state's law: each class's stationary law, times the chance of ending there."""
    return limiting.law_at(list(limiting.destinations(model.chain, model.first_law, by_phase=False)), 0)
