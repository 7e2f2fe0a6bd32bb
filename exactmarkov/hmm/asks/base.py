"""What every topic of asks about a hidden Markov model shares."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.types import Assignments
from exactmarkov.chains.finite import HasChain
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.errors import InvalidInput, listed, located
from exactmarkov.hmm.exact.evaluation import at_point
from exactmarkov.hmm.observations import read_sequences, single_sequence
from exactmarkov.hmm.stored import StoredHMM


class HasHiddenModel(HasChain):
    stored: StoredHMM

    @property
    def region(self) -> Region:
        return self.stored.chain.region

    @property
    def generic_region(self) -> Region:
        return self.stored.generic_region

    def on(self, region: Region) -> Self:
        return self.with_stored(self.stored.on(region))

    def with_chain(self, stored: StoredChain) -> Self:
        return self.with_stored(replace(self.stored, chain=stored))

    def with_stored(self, stored: StoredHMM) -> Self:
        hmm = copy(self)
        hmm.stored = stored
        vars(hmm).pop("chain", None)
        return hmm

    def _at(self, at: Assignments) -> Self:
        return self.with_stored(self.stored.substituted(at))

    def stored_at(self, at: Any) -> StoredHMM:
        with located("at"):
            return self.stored if at is None else at_point(self.stored, at)

    def real_at(self, at: Any) -> StoredHMM:
        model = self.stored_at(at)
        if model.complex_point:
            raise InvalidInput("at: this ask needs real values; likelihoods, filters and smoothers take complex ones")
        return model

    def read_sequences(self, observations: Any) -> list[list[Any]]:
        return read_sequences(observations, self.stored.emissions, binary=self.stored.binary)

    def _sequence(self, observations: Any) -> list[Any]:
        return single_sequence(observations, self.stored.emissions, binary=self.stored.binary)


def read_truth(given: Any, model: StoredHMM) -> StoredHMM:
    """The source of the data: another HMM, or values for the model's symbols."""
    with located("truth"):
        truth = given.stored if isinstance(given, HasHiddenModel) else model.substituted(given)
        if truth.symbols:
            raise InvalidInput(f"it needs values for {listed(sorted(truth.symbols))}")
    return truth
