"""The exact checks: count preservation, stationarity, detailed balance, reversibility and reordering."""

from dataclasses import replace
from typing import Any

from exactmarkov.api import arguments
from exactmarkov.api.base import HasModel
from exactmarkov.asks import ask
from exactmarkov.chains import balance, lumping, reordering, stochastic
from exactmarkov.chains.cases import decide_by_cases
from exactmarkov.chains.model import Model
from exactmarkov.errors import InvalidInput
from exactmarkov.verdict import Verdict, decide


class CheckAsks(HasModel):
    @ask("yes/no")
    def is_stochastic(self) -> Verdict:
        """Whether no entry is negative and the entries from each state sum to 1."""
        return stochastic.is_stochastic(self._model)

    @ask("yes/no")
    def preserves_counts(self) -> Verdict:
        """Whether a step keeps the total of every count vector."""
        return stochastic.preserves_counts(self._model)

    @ask("yes/no")
    def is_stationary(self, distribution: Any) -> Verdict:
        """Whether this is a distribution with πP = π.

        >>> Chain("[0.8 0.2; 0.3 0.7]").is_stationary(["1/2", "1/2"]).witness
        {'state': 0, 'left': Fraction(11, 20), 'right': Fraction(1, 2)}
        """
        law, region = arguments.vector(self._model, distribution, "distribution", self._model.region)
        return decide(region, balance.stationarity_flaws(self._model, law), "πP = π at every state.")

    @ask("yes/no")
    def has_detailed_balance(self, distribution: Any) -> Verdict:
        """Whether this is a distribution with π(i)·P(i → j) = π(j)·P(j → i) for every pair."""
        law, region = arguments.vector(self._model, distribution, "distribution", self._model.region)
        flaws = balance.detailed_balance_flaws(self._model, law)
        return decide(region, flaws, "Every pair of states exchanges equal flows.")

    @ask("yes/no")
    def is_reversible(self) -> Verdict:
        """Whether every recurrent class is in detailed balance with its stationary law.

        >>> Chain("[0 2/3 1/3; 1/3 0 2/3; 2/3 1/3 0]", convention="rows").is_reversible()
        fails: The cycle 0 → 1 → 2 → 0 has probability 8/27 one way round and 1/27 the other.
        """
        success = "Every cycle in a recurrent class is as likely one way round as the other."
        return decide_by_cases(self._model, balance.reversibility_flaws, success)

    @ask("yes/no")
    def is_reordering(self, order: Any, matrix: Any) -> Verdict:
        """Whether `matrix` is S P Sᵀ, that is, matrix[a][b] = P[order[a]][order[b]]."""
        positions, claimed = self._reordering(order, matrix)
        success = "The matrix is S P Sᵀ, so P'(Sx) = S(Px) for every x, and stationary laws move with S."
        return decide(claimed.region, reordering.entry_flaws(self._model, positions, claimed), success)

    @ask("yes/no")
    def reordering_keeps_prediction(self, order: Any, matrix: Any, initial: Any) -> Verdict:
        """Whether P'(Sx) = S(Px), where P' is `matrix` and x is `initial`, in the chain's own order."""
        positions, claimed = self._reordering(order, matrix)
        counts, region = arguments.weights(replace(self._model, region=claimed.region), initial, "initial", counts=True)
        flaws = reordering.prediction_flaws(self._model, positions, claimed, counts)
        return decide(region, flaws, "P'(Sx) = S(Px) at every state.")

    @ask("yes/no")
    def reordering_keeps_stationary(self, order: Any, matrix: Any) -> Verdict:
        """Whether Sπ is stationary for `matrix`, for every stationary π of the chain."""
        positions, claimed = self._reordering(order, matrix)
        return decide_by_cases(
            replace(self._model, region=claimed.region),
            lambda model: reordering.moved_law_flaws(model, positions, claimed),
            "Every stationary law, reordered, is stationary for the matrix.",
        )

    @ask("yes/no")
    def is_lumpable(self, partition: Any) -> Verdict:
        """Whether all the states of each block have the same probability of moving into each block."""
        flaws = lumping.flaws(self._model, arguments.partition(self._model, partition))
        return decide(self._model.region, flaws, "The states of each block all move into every block alike.")

    def _reordering(self, order: Any, matrix: Any) -> tuple[list[int], Model]:
        positions = arguments.order(self._model, order)
        claimed = arguments.matrix(self._model, matrix, self._model.states.at(positions))
        if None in claimed.rows and None not in self._model.rows:
            raise InvalidInput("matrix: it has undetermined entries, and the chain has none; give numbers")
        return positions, claimed
