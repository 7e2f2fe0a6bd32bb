"""Asks about rewards, in discrete or continuous time, with the resolvent and the limit matrix that give them."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from flint import fmpq

from exactmarkov.algebra.linear.solver import inner, within
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.entries import Entry, Expression, Special
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar
from exactmarkov.algebra.regions.conditions import Condition
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.table import Trait, ask, number_ask
from exactmarkov.asks.types import Formula, LawLike, NumberLike, RewardsLike, StatesLike, Whole
from exactmarkov.asks.values import Array, Definition, Equation, Matrix
from exactmarkov.chains.asks import arguments, results
from exactmarkov.chains.asks.equilibrium import EquilibriumAsks
from exactmarkov.chains.maths import equations, generators, hitting, stationary, structure
from exactmarkov.chains.maths import rewards as sums
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core.states import Label
from exactmarkov.errors import InvalidInput, Undefined, located
from exactmarkov.io.grammar.reader import Reader
from exactmarkov.io.prose.statements import special

Starts: TypeAlias = int | Sequence[int] | None


class RewardAsks(EquilibriumAsks):
    @ask("numbers", Trait.STATIONARY | Trait.STEPS_SHOW_ABSENCE | Trait.ENCLOSED, derivation="rewards.limiting_matrix")
    def limiting_matrix(self) -> Matrix:
        """The limit of Pⁿ, or of exp(tQ). There is none if a recurrent class is periodic.

        >>> Chain("[1 0 0; 1/3 1/6 1/2; 0 0 1]").limiting_matrix()
        Matrix([1, 0, 0; 2/5, 0, 3/5; 0, 0, 1])
        """
        model, moves, region = self.stored, self._moves, self.generic_region
        results.check_size(len(model), len(model))
        for flaw in () if self.is_continuous else structure.aperiodicity_flaws(model):
            raise Undefined(f"a class has period {flaw.facts['period']}, so Pⁿ keeps cycling; ask long_run_average")
        found = sums.by_destination(moves, self._class_laws())
        rows = [found[i] for i in range(len(model))]
        return results.matrix(model, rows, region, equations.limit(model, moves, rows, self._balance))

    @ask("numbers", Trait.ENCLOSED, derivation="rewards.resolvent")
    def resolvent(self, z: NumberLike = "z") -> Matrix:
        """(I − zP)⁻¹, which is the sum of zⁿPⁿ where that converges; in continuous time, (zI − Q)⁻¹.

        >>> Chain("[.8 .2; .3 .7]").resolvent("1/2")
        Matrix([26/15, 4/15; 2/5, 8/5])
        """
        model, reader = self.stored, Reader(self.region)
        results.check_size(len(model), len(model))
        with located("z"):
            value = reader.scalar(z)
        found = sums.resolvent(model, value, is_continuous=self.is_continuous)

        def equations_at(source: Label, destination: Label) -> Iterable[Equation]:
            if self.is_continuous and not all(value + rate for rate in generators.exit_rates(model)):
                return ()
            moves, scales = sums.discounted(model, value, is_continuous=self.is_continuous)
            return equations.first_step_by_pairs(
                "R", moves, lambda i, j: (scales[i] * (i == j), {k: row.get(j, ZERO) for k, row in found.items()})
            ).equations(source, destination)

        return results.matrix(model, list(found.values()), reader.region(), Definition("R", equations_at))

    @number_ask(Trait.IN_THE_LONG_RUN | Trait.ONE_SYSTEM | Trait.ENCLOSED, derivation="rewards.long_run")
    def long_run_reward(
        self, rewards: RewardsLike, start: StatesLike | None = None, initial: LawLike | None = None
    ) -> Array:
        """The mean reward per step, or per unit of time, in the long run. `rewards` go by state or by transition.

        If it depends on where the chain starts, and nothing says where, there is a value for each start.

        >>> Chain("[.8 .2; .3 .7]").long_run_reward([5, -1])
        Fraction(13, 5)
        """
        model, moves, laws = self.stored, self._moves, self._class_laws()
        reward, region = arguments.rewards(model, rewards, self.generic_region)
        means = [inner(law, reward) for law in laws]
        found = sums.by_destination(moves, [{0: mean} for mean in means])
        values = {i: row.get(0, ZERO) for i, row in found.items()}
        definition = equations.long_run_reward(moves, laws, reward, values)
        if start is None and initial is None:
            if all(mean == means[0] for mean in means):
                return replace(results.number(means[0], region), definition=definition)
            initial = self.default_initial
        return self._from_start(start, initial, values, region, definition)

    def _class_laws(self) -> list[Row]:
        moves = self._moves
        return [self._in_time(stationary.law_on(moves, members)) for members in self.stored.recurrent_classes]

    def _starts(self, start: Any, initial: Any, region: Region) -> tuple[Starts, list[Row], Region]:
        """The starts, or None for an initial law, and the law of each."""
        if initial is None:
            starts = arguments.starts(self.stored, start)
            return starts, [{i: ONE} for i in ([starts] if isinstance(starts, int) else starts)], region
        if start is not None:
            raise InvalidInput("give `start` or `initial`, not both")
        law, region = self.read_law(initial, region, counts=True)
        return None, [law], region

    def _laid_out(self, starts: Starts, values: Sequence[Entry], region: Region, definition: Definition) -> Array:
        if starts is None:
            return results.number(values[0], region)
        by_start = dict(zip([starts] if isinstance(starts, int) else starts, values, strict=True))
        return results.by_start(self.stored, starts, by_start, region, definition, ())

    def _from_start(
        self, start: Any, initial: Any, values: hitting.Values, region: Region, definition: Definition
    ) -> Array:
        """The value from one start, from each of several, or averaged over an initial law."""
        starts, laws, region = self._starts(start, initial, region)
        means: list[Entry] = []
        for law in laws:
            finite = hitting.finite({i: values[i] for i in law})
            if len(finite) < len(law):
                region = region.excluding_zeros(law.values(), "a start has probability 0")
            means.append(Special.INFINITE if len(finite) < len(law) else sum((law[i] * finite[i] for i in law), ZERO))
        return self._laid_out(starts, means, region, definition)

    def _read_discount(self, given: Any, region: Region) -> tuple[Scalar, Region]:
        """A new symbol ranges over the values that make every sum converge."""
        if given is None:
            return ZERO if self.is_continuous else ONE, region
        reader = Reader(region)
        with located("discount"):
            value = reader.scalar(given)
            margins = [value] if self.is_continuous else [value, 1 - value]
            region = reader.region(margins)
            if region.find() is None or any(region.find(Condition(each, "<")) is not None for each in margins):
                raise InvalidInput("give a rate, 0 or more" if self.is_continuous else "give a factor from 0 to 1")
        return value, region

    def _reward_for_ever(self, reward: Row, z: Scalar, region: Region) -> tuple[hitting.Values, Region, Definition]:
        model, moves = self.stored, self._moves
        values: hitting.Values
        if region.meets(Condition(z if self.is_continuous else 1 - z, "="), "there is no discount"):
            region, stays = replace(model, region=region).generic_region, self._stays
            reward = {i: rate * stays.get(i, ONE) for i, rate in reward.items()}
            values = hitting.rewards(moves, range(len(model)), (), reward, region)
        else:
            moves, scales = sums.discounted(model, z, is_continuous=self.is_continuous)
            reward = {i: scales[i] * x for i, x in reward.items()}
            system = within(moves.packed, range(len(model)), [reward.get])
            values = {i: system.value(i) for i in range(len(model))}
        return values, region, equations.first_step("v", moves, values, lambda i: reward.get(i, ZERO), {})

    def _total_reward(self, rewards: Any, time: Any, discount: Any, start: Any, initial: Any) -> Array:
        """Up to a given time, the total is the mass in one more state of a larger matrix."""
        model = self.stored
        reward, region = arguments.rewards(model, rewards, self.region)
        z, region = self._read_discount(discount, region)
        if time is None or special(time) is Special.INFINITE:
            values, region, definition = self._reward_for_ever(reward, z, region)
            return self._from_start(start, initial, values, region, definition)
        starts, laws, region = self._starts(start, initial, region)
        with_purse = partial(sums.with_purse, reward=reward, discount=z, is_continuous=self.is_continuous)
        if not region.free_symbols and not results.has_letter(time, region):
            length = arguments.time(time, region) if self.is_continuous else fmpq(arguments.steps(time, region))

            def exactly() -> list[Entry]:
                return self._last_masses(with_purse(self.square), laws, time, region)[0]

            if later := sums.deferred_totals(model, reward, z, laws, length, exactly, is_continuous=self.is_continuous):
                definition = results.UNNAMED._replace(symbol="v")
                if not self.is_continuous and initial is None:
                    definition = equations.total_reward(model, with_purse(model), arguments.steps(time, region))
                    definition = definition.put_off(lambda: later[0].outright() is not None)
                return self._laid_out(starts, later, region, definition)
        larger = with_purse(self.square)
        totals, region = self._last_masses(larger, laws, time, region)
        is_stepped = not self.is_continuous and isinstance(totals[0], Scalar) and initial is None
        steps = arguments.steps(time, region) if is_stepped else 0
        definition = equations.total_reward(model, larger, steps) if steps else results.UNNAMED._replace(symbol="v")
        found = self._laid_out(starts, totals, region, definition)
        return results.named(found, "v") if isinstance(totals[0], Expression) else found

    @abstractmethod
    def _last_masses(
        self, matrix: StoredChain, laws: Sequence[Row], time: Any, region: Region
    ) -> tuple[list[Entry], Region]:
        """The mass in a matrix's last state at that time, from each law."""


class StepRewardAsks(RewardAsks):
    @number_ask(Trait.ENCLOSED, derivation="rewards.total")
    def total_reward(
        self,
        rewards: RewardsLike,
        n: Whole | Formula | None = None,
        discount: NumberLike | None = None,
        start: StatesLike | None = None,
        initial: LawLike | None = None,
    ) -> Array:
        """The mean sum of discountᵏ times the reward of step k, over k = 0..n − 1 or for ever, from one start or each.

        `rewards` go by state or by transition.

        >>> Chain("[.8 .2; .3 .7]").total_reward([5, -1], discount="0.9")
        Vector(0: 334/11, 1: 214/11)
        """
        return self._total_reward(rewards, n, discount, start, initial)

    def _last_masses(
        self, matrix: StoredChain, laws: Sequence[Row], time: Any, region: Region
    ) -> tuple[list[Entry], Region]:
        last = len(matrix) - 1
        if forms := results.evolution(matrix, laws, time, region, is_bounded=False):
            return [forms.entry(k, last) for k in range(len(laws))], forms.region
        return list(sums.last_masses(matrix, laws, arguments.steps(time, region))), region
