"""`BirthDeathChain`: reading one, and its asks."""

from dataclasses import dataclass, replace
from typing import Any

from exactmarkov import limits
from exactmarkov.api.arguments import whole_number
from exactmarkov.asks import ask, asks_of, number_ask
from exactmarkov.calculus.series import combined
from exactmarkov.chains.drafts import reader_for
from exactmarkov.domains.conditions import describe
from exactmarkov.domains.functions import ONE, ZERO, Scalar, symbols_in
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import Entry, Expression, Special, Symbols, brief
from exactmarkov.errors import InvalidInput, Undecided, located, unknown
from exactmarkov.infinite.base import FormulaModel, parameters_only
from exactmarkov.infinite.laws import read_law
from exactmarkov.infinite.rates import Rate
from exactmarkov.infinite.walks import NULL, POSITIVE, TRANSIENT, Walk
from exactmarkov.reading.sympy_input import symbol_name
from exactmarkov.values import Array, Quantity
from exactmarkov.verdict import Verdict, undecided

_TIMES = ("discrete", "continuous")


class BirthDeathChain(FormulaModel):
    """An irreducible chain on 0, 1, 2, ... that moves by at most one step.

    Args:
        up: the probability of a step up, as a formula in the state; or a mapping such as {0: 1, "n": "p"}.
        down: the same for a step down, by default 1 − up. State 0 has none. What is left over stays put.
        parameters: conditions on the other symbols. One without any keeps the first few states' entries positive.
        variable: the symbol for the state.
        time: "continuous" if `up` and `down` are rates.

    >>> BirthDeathChain("1/3").stationary_distribution(2), BirthDeathChain("1/2").classification()
    (Fraction(1, 8), 'null recurrent')
    """

    def __init__(
        self, up: Any, down: Any = None, parameters: Any = None, variable: Any = "n", time: str = "discrete"
    ) -> None:
        if not isinstance(time, str) or time not in _TIMES:
            raise unknown("time", time, _TIMES)
        if down is None and time == "continuous":
            raise InvalidInput("in continuous time, give the rate `down` too")
        reader, name = reader_for(parameters, Region()), symbol_name(variable)
        if name in reader.region().symbols:
            raise InvalidInput(f"parameters: {name} is the state, and takes no condition")
        with located("up"):
            rising = Rate.read(up, name, reader)
            rising.at(0)
        with located("down"):
            falling = rising.mapped(lambda x: 1 - x) if down is None else Rate.read(down, name, reader)
            if down is not None and falling.exceptions.get(0):
                raise InvalidInput("state 0 has no state below it; leave it out")
        self._variables = (name,)
        self._time, self._symbols = time, symbols_in([*rising.scalars, *falling.scalars]) - {name}
        self._walk = Walk(rising, replace(falling, exceptions={**falling.exceptions, 0: ZERO}), Region())
        entries: list[Scalar] = []
        for side, rate in self._rates.items():
            with located(side):
                entries += map(rate.at, range(self._walk.down.regular_from + self._walk.up.regular_from + 1))
        self._region = parameters_only(reader.region(positive=entries), name)
        self._reduce()

    @ask("word")
    def classification(self) -> str:
        """`transient`, `null recurrent` or `positive recurrent`, if it is the same for all allowed values."""
        return next(name for name in (TRANSIENT, NULL, POSITIVE) if self._walk.is_always(name))

    @ask("yes/no")
    def is_transient(self) -> Verdict:
        """Whether a birth–death chain may never return."""
        return self._walk.is_among(TRANSIENT)

    @ask("yes/no")
    def is_recurrent(self) -> Verdict:
        """Whether a birth–death chain is certain to return."""
        return self._walk.is_among(NULL, POSITIVE)

    @ask("yes/no")
    def is_null_recurrent(self) -> Verdict:
        """Whether a birth–death chain is certain to return, after a time of infinite mean."""
        return self._walk.is_among(NULL)

    @ask("yes/no")
    def is_positive_recurrent(self) -> Verdict:
        """Whether a birth–death chain returns after a time of finite mean, and so has a stationary law."""
        return self._walk.is_among(POSITIVE)

    @ask("yes/no")
    def is_stationary(self, distribution: Any) -> Verdict:
        """Whether this formula in the state, or mapping like `up`, is the stationary distribution."""
        try:
            with located("distribution"):
                law, region = read_law(distribution, self._walk.up.variable, self._region, self._symbols)
                return self._walk.is_stationary(law, region)
        except Undecided as error:
            return undecided(error)

    @number_ask
    def stationary_distribution(self, state: Any = None) -> Array:
        """The stationary law at one state, or as a SymPy formula in the state."""
        total, region = self._walk.normaliser
        if state is None or str(state) == self._walk.up.variable:
            formula = self._walk.weights.general_term(combined(total, (ZERO, ONE), (ONE, ZERO)), region)
            return _number(LawFormula(self, formula), region)
        return _number(combined(total, (ZERO, self._weight(state)), (ONE, ZERO)), region)

    @number_ask
    def stationary_weight(self, state: int | str) -> Array:
        """π(state)/π(0) for the invariant measure of a birth–death chain, whether or not its total is finite."""
        return _number(self._weight(state), self._region)

    @number_ask
    def return_time(self, state: int | str) -> Array:
        """The mean time to return to a state."""
        walk, position, flow = self._walk, _state(state), self._weight(state)
        if not walk.is_always(POSITIVE):
            return _number(Special.INFINITE, self._region)
        if self._time == "continuous":
            flow *= walk.up.at(position) + walk.down.at(position)
        total, region = walk.normaliser
        return _number(combined(total, (ONE, ZERO), (ZERO, flow)), region)

    @number_ask
    def hitting_probability(self, start: int | str, end: int | str) -> Array:
        """The probability that a birth–death chain ever gets from one state to another."""
        return _number(*self._walk.hitting_probability(_state(start, "start"), _state(end, "end")))

    @number_ask
    def hitting_time(self, start: int | str, end: int | str) -> Array:
        """The mean time that a birth–death chain takes from one state to another."""
        return _number(*self._walk.hitting_time(_state(start, "start"), _state(end, "end")))

    def __repr__(self) -> str:
        up, down = (brief(rate.formula) for rate in (self._walk.up, self._walk.down))
        return f"BirthDeathChain(up={up}, down={down}{''.join(f', {each}' for each in self.parameters)})"

    @property
    def _rates(self) -> dict[str, Rate]:
        up, down = self._walk.up, self._walk.down
        staying = {"1 − up − down": up.plus(down).mapped(lambda x: 1 - x)} if self._time == "discrete" else {}
        return {"up": up, "down": down} | staying

    def _weight(self, state: Any) -> Scalar:
        return self._walk.weights.terms(_state(state) + 1)[-1]

    def _reduce(self) -> None:
        region = self._region
        if region.find() is None:
            raise InvalidInput("no values of the symbols make every non-zero entry positive; check the signs")
        self._walk = Walk(self._walk.up.mapped(region.reduce), self._walk.down.mapped(region.reduce), region)
        for side, rate in self._rates.items():
            with located(side):
                rate.require_defined(region)
                if (point := rate.where("<", region)) is not None:
                    raise InvalidInput(f"it is negative at {describe(point)}{'; give `parameters`' * (len(point) > 1)}")
                if side in ("up", "down") and (point := rate.where("=", region, int(side == "down"))) is not None:
                    raise InvalidInput(f"it is 0 at {describe(point)}, but every state must be able to reach the next")


@dataclass(frozen=True)
class LawFormula(Expression):
    """The stationary law, as a formula in the state."""

    chain: BirthDeathChain
    formula: Any

    def to_text(self) -> str:
        return str(self.formula).replace("**", "^")

    def to_sympy(self, symbols: Symbols) -> Any:
        return self.formula

    def judge(self, formula: Any) -> Verdict:
        """Unlike `is_stationary`, this lets the formula have exceptions."""
        verdict: Verdict = asks_of(BirthDeathChain)["is_stationary"].function(self.chain, formula)
        return verdict


def _state(given: Any, name: str = "state") -> int:
    return whole_number(given, name, limits.NAMED_STATE)


def _number(value: Entry, region: Region) -> Quantity:
    return Quantity((), (value,), region)
