"""What every topic of asks about a hidden Markov model shares."""

from copy import copy
from typing import Any, Self

from exactmarkov.domains.region import Region
from exactmarkov.errors import InvalidInput, listed, located
from exactmarkov.hmm.model import HiddenModel
from exactmarkov.hmm.observations import read_sequences, single_sequence
from exactmarkov.hmm.points import at_point

Count = int | str | None  # An optional whole number, which the command line gives as text.


class HasHiddenModel:
    _hidden: HiddenModel

    @property
    def _region(self) -> Region:
        return self._hidden.chain.region

    @property
    def _generic_region(self) -> Region:
        return self._hidden.generic_region

    def _on(self, region: Region) -> Self:
        hmm = copy(self)
        hmm._hidden = self._hidden.on(region)
        return hmm

    def _anywhere(self, at: Any) -> HiddenModel:
        with located("at"):
            return self._hidden if at is None else at_point(self._hidden, at)

    def _at(self, at: Any) -> HiddenModel:
        model = self._anywhere(at)
        if model.complex_point:
            raise InvalidInput("at: this ask needs real values; likelihoods, filters and smoothers take complex ones")
        return model

    def _sequences(self, observations: Any) -> list[list[Any]]:
        return read_sequences(observations, self._hidden.emissions, binary=self._hidden.binary)

    def _sequence(self, observations: Any) -> list[Any]:
        return single_sequence(observations, self._hidden.emissions, binary=self._hidden.binary)


def read_truth(given: Any, model: HiddenModel) -> HiddenModel:
    """The source of the data: another HMM, or values for the model's symbols."""
    with located("truth"):
        truth = given._hidden if isinstance(given, HasHiddenModel) else model.substituted(given)
        if truth.symbols:
            raise InvalidInput(f"it needs values for {listed(sorted(truth.symbols))}")
    return truth
