"""Asks in continuous time that the jump chain answers, once each visit is weighted by how long it lasts."""

from typing import Any

from exactmarkov.api import arguments, clocks, results
from exactmarkov.api.base import HasModel
from exactmarkov.api.chain import Chain
from exactmarkov.asks import ask, asks_of, number_ask
from exactmarkov.chains import equations, generators, hitting, passage, stationary
from exactmarkov.domains.functions import ZERO
from exactmarkov.domains.scalars import Entry, Special
from exactmarkov.errors import Undefined
from exactmarkov.states import Label
from exactmarkov.values import Array, Matrix, Vector


class WaitingAsks(HasModel):
    @number_ask
    def holding_time(self, state: Label = None) -> Array:
        """The mean length of a stay in a state, or in each; infinite for an absorbing one."""
        model, position = self._model, arguments.optional_state(self._model, state, "state")
        values = {i: 1 / rate if rate else Special.INFINITE for i, rate in enumerate(generators.exit_rates(model))}
        return results.one_or_all(model, position, values, model.generic_region, clocks.UNNAMED)

    @number_ask
    def stationary_distribution(self, state: Label = None) -> Array:
        """The unique π with πQ = 0, or its value at one state. Raises `Undefined` if there are several."""
        model, position = self._model, arguments.optional_state(self._model, state, "state")
        law = generators.in_time(model, stationary.unique_law(self._jumps._model))
        return results.one_or_all(model, position, law, model.generic_region, generators.balance_equations(model, law))

    @ask("vectors")
    def stationary_distributions(self) -> tuple[Vector, ...]:
        """One stationary distribution for each recurrent class. All others are mixtures of these."""
        model, jumps = self._model, self._jumps._model
        results.check_size(len(model.recurrent_classes), len(model))
        laws = (generators.in_time(model, stationary.law_on(jumps, members)) for members in model.recurrent_classes)
        return tuple(results.vector(model, law, jumps.region, generators.balance_equations(model, law)) for law in laws)

    @ask("numbers")
    def limiting_distribution(self, start: Label = None, initial: Any = None) -> Vector:
        """The limit of the law from a start or an initial law. In continuous time there always is one."""
        found, region = self._jumps._destinations(start, initial, by_phase=False)
        laws = ((each.masses[0], generators.in_time(self._model, each.law)) for each in found)
        law = {state: mass * weight for mass, part in laws for state, weight in part.items()}
        return results.vector(self._model, law, region, generators.balance_equations(self._model, law))

    @ask("numbers")
    def long_run_average(self, start: Label = None, initial: Any = None) -> Vector:
        """The mean share of time in each state, which is the limiting distribution."""
        law: Vector = asks_of(type(self))["limiting_distribution"].function(self, start, initial)
        return law

    @number_ask
    def hitting_probability(self, targets: Any, start: Label = None, avoid: Any = ()) -> Array:
        """The probability of reaching a target before any state in `avoid`, from one start or each. Time 0 counts."""
        result: Array = asks_of(Chain)["hitting_probability"].function(self._jumps, targets, start, avoid)
        return result

    @number_ask
    def hitting_time(self, targets: Any, start: Label = None) -> Array:
        """The mean time to reach a target, from one start or each; infinite if that may never happen."""
        jumps, stays = self._jumps, generators.holding_times(self._model)
        goal, position, starts = jumps._approach(targets, start)
        values = hitting.rewards(jumps._model, starts, goal, stays, jumps._model.region)
        definition = equations.first_step(
            "k", jumps._model, values, stays.__getitem__, equations.at_targets(goal, ZERO)
        )
        return results.by_start(self._model, position, values, jumps._model.region, definition, goal)

    @number_ask
    def return_time(self, state: Label = None) -> Array:
        """The mean time to leave a state and come back, or for each; infinite for a transient one."""
        model, position, jumps = self._model, arguments.optional_state(self._model, state, "state"), self._jumps._model
        if position in model.absorbing_states:
            raise Undefined(f"state {model.states[position]} is never left, so it is never returned to")
        values: dict[int, Entry] = dict.fromkeys(model.transient_states, Special.INFINITE)
        stays = generators.holding_times(model)
        for members in model.recurrent_classes:
            law = generators.in_time(model, stationary.law_on(jumps, members))
            values |= {i: stays[i] / law[i] if model.row(i) else Special.NONEXISTENT for i in members}
        return results.one_or_all(model, position, values, jumps.region, clocks.UNNAMED)

    @ask("numbers")
    def mean_first_passage_time(self) -> Matrix:
        """The mean time from each state to each, which is 0 on the diagonal."""
        results.check_size(len(self._model), len(self._model))
        jumps, stays, everyone = self._jumps._model, generators.holding_times(self._model), range(len(self._model))
        to = [hitting.rewards(jumps, everyone, [j], stays, jumps.region) for j in everyone]
        return results.matrix(
            self._model, [{j: to[j][i] for j in everyone} for i in everyone], self._model.generic_region
        )

    @ask("numbers")
    def fundamental_matrix(self) -> Matrix:
        """The mean time spent in each transient state from each: minus the inverse of that part of Q."""
        model, stays = self._model, generators.holding_times(self._model)
        visits = passage.visits(passage.transient_rows(self._jumps._model))
        rows = [{j: count * stays[j] for j, count in row.items()} for row in visits.values()]
        return results.matrix(model, rows, model.generic_region, over=(model.transient_states,) * 2)

    @ask("numbers")
    def absorption_time(self) -> Vector:
        """The mean time from each transient state until the chain enters a recurrent class."""
        model, transient = self._model, list(passage.transient_rows(self._model))
        jumps, recurrent = self._jumps._model, [state for members in model.recurrent_classes for state in members]
        values = hitting.rewards(jumps, transient, recurrent, generators.holding_times(model), jumps.region)
        return results.vector(model, values, model.generic_region, over=transient)

    @ask("numbers")
    def absorption_probability(self) -> Matrix:
        """The probability of ending in each absorbing state, from each transient state."""
        ends: Matrix = asks_of(Chain)["absorption_probability"].function(self._jumps)
        return ends

    @property
    def _jumps(self) -> Chain:
        chain = Chain._of(generators.jump_chain(self._model))
        chain._initial = self._initial
        return chain
