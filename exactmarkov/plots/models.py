"""The model that a picture is of, and its observations."""

from typing import Any

from exactmarkov.chains.finite import FiniteChain, HasChain
from exactmarkov.errors import InvalidInput, listed, located
from exactmarkov.hmm.hmm import HMM


def chain_of(model: Any, at: Any) -> FiniteChain:
    """As with asks, counts stand for their estimate and an HMM for its hidden chain."""
    if not isinstance(model, HasChain):
        raise InvalidInput(f"this picture is of a finite chain, such as Chain(matrix), not of a {type(model).__name__}")
    with located("at"):
        return model.chain if at is None else model.substitute(at).chain


def rational_chain_of(model: Any, at: Any) -> FiniteChain:
    chain = chain_of(model, at)
    if formulas := chain.stored.formulas:
        names = sorted({name for formula in formulas for name in formula.symbols})
        hint = f"; give {listed(names)} with `at`, as in at={names[0]}=1/2" if names else ""
        raise InvalidInput(f"this picture needs rational entries{hint}")
    return chain


def hmm_of(model: Any) -> HMM:
    if not isinstance(model, HMM):
        raise InvalidInput("this picture is of an HMM; on the command line, give a problem file with kind = 'hmm'")
    return model


def one_sequence(hmm: HMM, observations: Any) -> list[Any]:
    """Split into observations, but otherwise as given."""
    from exactmarkov.hmm.observations import unread_sequences

    with located("observations"):
        sequence, *others = unread_sequences(observations, hmm.stored.emissions)
        if others or not sequence:
            raise InvalidInput("a picture shows one sequence, with at least one observation")
    return sequence
