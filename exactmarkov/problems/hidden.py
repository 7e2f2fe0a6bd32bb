"""The model of a problem whose kind is hmm."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from exactmarkov.api.chain import Chain
from exactmarkov.api.hmm import HMM, PARTS
from exactmarkov.asks import Ask, asks_of
from exactmarkov.errors import InvalidInput, located
from exactmarkov.parts import Part
from exactmarkov.problems.subject import Subject, chain_of


class HiddenSubject(Subject):
    """A hidden Markov model. A chain's asks concern its hidden chain."""

    options = (*Subject.options, "emissions", "alphabet", "initial_emits")
    asks = asks_of(Chain) | asks_of(HMM)

    @cached_property
    def hmm(self) -> HMM:
        with located("model"):
            if "emissions" not in self.table:
                raise InvalidInput("an hmm needs `emissions`: a matrix, or a table with a `family`")
            hidden = chain_of(self._given(*self.sources, "states", "convention", "parameters", "rounded"))
            return HMM(hidden, **self._given("emissions", "initial", "alphabet", "initial_emits", "rounded"))

    @cached_property
    def chain(self) -> Chain:
        return self.hmm.chain

    def asked(self, ask: Ask, arguments: Mapping[str, Any], at: Any) -> tuple[Any, Mapping[str, Any]]:
        return (self.hmm, {**arguments, "at": at}) if ask.name in asks_of(HMM) else (self.chain_at(at), arguments)

    def run(self, ask: Ask, arguments: Mapping[str, Any], at: Any) -> list[Part]:
        return [Part(region, _reported(result)) for region, result in super().run(ask, arguments, at)]

    def chain_at(self, at: Any) -> Chain:
        return self._hmm_at(at).chain

    @property
    def notes(self) -> tuple[str, ...]:
        return self.hmm.notes if "hmm" in vars(self) else ()

    def _hmm_at(self, at: Any) -> HMM:
        hmm = self.hmm
        with located("at"):
            return hmm if at is None else hmm.substitute(at)


def _reported(result: Any) -> Any:
    return {part: getattr(result, part) for part in PARTS} if isinstance(result, HMM) else result
