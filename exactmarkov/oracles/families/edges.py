"""Families that are easy to solve and easy to overlook. Each docstring is the family's line in the manual."""

from fractions import Fraction

from exactmarkov.oracles.families import chains, hmms
from exactmarkov.oracles.families.draws import Draws
from exactmarkov.oracles.truths.base import Inputs


def one_state(draws: Draws, size: int) -> Inputs:
    """the matrix [1]"""
    return hmms.categorical(draws, size).having(targets=[0], avoid=[], n=2)


def no_steps(draws: Draws, size: int) -> Inputs:
    """n is 0, or there is one observation"""
    usual = hmms.categorical(draws, size)
    return usual.having(n=0, observations=usual["observations"][:1])


def long_cycles(draws: Draws, size: int) -> Inputs:
    """aperiodic by cycles of n and n − 1 steps alone, so that state 0 returns after n steps, and next after 2n − 1"""
    return Inputs(matrix=[draws.law(size, [state + 1] if state < size - 1 else [0, 1]) for state in range(size)])


def several_avoided(draws: Draws, size: int) -> Inputs:
    """two targets, and two states to avoid"""
    states = draws.some(range(size), 4)
    return chains.dense(draws, size).having(targets=sorted(states[:2]), avoid=sorted(states[2:]))


def transient_targets(draws: Draws, size: int) -> Inputs:
    """the target is passed on the way to a state that cannot come back"""
    *before, target, trap = draws.shuffled(range(size))
    moves = {state: [*before, target] for state in before} | {target: [*before, trap], trap: [trap]}
    return Inputs(matrix=[draws.law(size, moves[state]) for state in range(size)], targets=[target], avoid=[])


def impossible_start(draws: Draws, size: int) -> Inputs:
    """the first symbol comes only from a state that the initial law rules out"""
    usual = hmms.categorical(draws, size)
    emitted = [draws.law(3, range(state > 0, 3)) for state in range(size)]
    return usual.having(
        initial=draws.law(size, range(1, size)),
        emissions={"family": "categorical", "probabilities": emitted},
        observations=[0, *usual["observations"]],
    )


def large_counts(draws: Draws, size: int) -> Inputs:
    """Poisson rates near 1,000, at which powers and factorials overflow"""
    usual, rates = hmms.poisson(draws, size), [Fraction(1000 + draws.between(-60, 60)) for _ in range(size)]
    return hmms.sampled(draws, usual["matrix"], usual["initial"], {"family": "poisson", "rates": rates}, 12)


def large_means(draws: Draws, size: int) -> Inputs:
    """normal observations near 10⁷ with a spread near 1, at which an expanded square cancels"""
    usual = hmms.gaussian(draws, size)
    emissions = usual["emissions"] | {"means": [mean + 10**7 for mean in usual["emissions"]["means"]]}
    return hmms.sampled(draws, usual["matrix"], usual["initial"], emissions, 12)
