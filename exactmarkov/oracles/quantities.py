"""The quantities that a case can ask for, and the conventions that every file states."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from exactmarkov.oracles.truths.base import Inputs, Truth

CONVENTIONS = {
    "orientation": "matrix[from][to]; each row sums to 1",
    "index_base": 0,
    "hitting": "time 0 counts: from a target, the probability is 1 and the time is 0",
    "return": "counted from step 1",
    "first_emission": "initial is the law of the state that emits the first observation",
    "log_base": "e",
    "inputs": "the answer belongs to the exact inputs; where binary is true, the doubles are the same numbers",
}


class Quantity(NamedTuple):
    source: str  # The function in `truths`. It is named, so that the chains' cases need not load NumPy.
    arguments: tuple[str, ...]
    description: str

    @property
    def truth(self) -> Callable[[Inputs], Truth]:
        module, name = self.source.split(".")
        function: Callable[[Inputs], Truth] = getattr(import_module(f"{__package__}.truths.{module}"), name)
        return function


def _of_chain(name: str, description: str, *arguments: str) -> dict[str, Quantity]:
    return {name: Quantity(f"chains.{name}", ("matrix", *arguments), description)}


def _of_hmm(function: str, description: str, *arguments: str) -> Quantity:
    return Quantity(f"hmms.{function}", ("matrix", "initial", "emissions", "observations", *arguments), description)


CHAIN_QUANTITIES = {
    **_of_chain("stationary_distribution", "any one stationary law"),
    **_of_chain("stationary_distributions", "a stationary law for each recurrent class, in any order"),
    **_of_chain("hitting_probability", "from each state, of reaching `targets` before `avoid`", "targets", "avoid"),
    **_of_chain("hitting_time", "from each state, the mean steps to `targets`; infinite unless certain", "targets"),
    **_of_chain("return_time", "for each state, the mean steps to return; infinite if it is transient"),
    **_of_chain("absorption_time", "the mean steps to absorption from each transient state, in rising order"),
    **_of_chain("absorption_probability", "a row for each transient state and a column for each absorbing one"),
    **_of_chain("fundamental_matrix", "the inverse of I - Q, over the transient states of an absorbing chain"),
    **_of_chain("distribution", "the law `n` steps after `initial`", "initial", "n"),
    **_of_chain("communicating_classes", "lists of states, in any order"),
    **_of_chain("recurrent_classes", "lists of states, in any order"),
    **_of_chain("period", "an integer; the chain is irreducible"),
    **_of_chain("is_reversible", "true or false; the chain is irreducible"),
}
HMM_QUANTITIES = {
    "log_likelihood": _of_hmm("log_likelihood", "one number; minus infinity for impossible observations"),
    "filter": _of_hmm("filtered", "a row for each time: the law of the state, given the observations so far"),
    "smooth": _of_hmm("smoothed", "a row for each time: the law of the state, given all the observations"),
    "viterbi_path": _of_hmm("viterbi_path", "a state for each time, along any most probable path"),
    "viterbi_log_probability": _of_hmm("viterbi_log_probability", "of the observations and such a path together"),
    "gradient": _of_hmm("gradient", "the log-likelihood's derivative along each of `directions`", "directions"),
}
QUANTITIES = {
    **CHAIN_QUANTITIES,
    "estimate": Quantity("chains.estimate", ("states", "sequence"), "the maximum-likelihood matrix of one path"),
    **HMM_QUANTITIES,
}
