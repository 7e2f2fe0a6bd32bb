"""The mathematics of an irreducible walk on 0, 1, 2, ... that moves by at most one step.

Two series decide everything. The weights w(n) = Π up(k)/down(k + 1), over k < n, are in detailed balance. The
resistances r(n) = Π down(k)/up(k), over 0 < k ≤ n, are those of the edges from n to n + 1, seen as a circuit.
The walk is transient if Σr is finite, and otherwise positive recurrent if Σw is.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from exactmarkov.calculus.algebra import gathered, vanishes
from exactmarkov.calculus.series import Series, combined
from exactmarkov.domains.conditions import Condition, describe
from exactmarkov.domains.functions import ONE, ZERO, Scalar, symbol
from exactmarkov.domains.reals import Real
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import Entry, Special, brief
from exactmarkov.errors import Undecided, Undefined, Varies
from exactmarkov.infinite.rates import Rate
from exactmarkov.verdict import Flaw, Verdict, decide, decide_on_parts, fails, undecided

TRANSIENT, NULL, POSITIVE = "transient", "null recurrent", "positive recurrent"
_REASONS = {
    TRANSIENT: "Σ Π down(k)/up(k) converges",
    NULL: "Σ Π down(k)/up(k) and Σ Π up(k)/down(k + 1) both diverge",
    POSITIVE: "Σ Π down(k)/up(k) diverges, and Σ Π up(k)/down(k + 1) converges",
}
_STATES_TRIED = 12  # For a witness against a formula.


@dataclass(frozen=True, eq=False)
class Walk:
    up: Rate
    down: Rate
    region: Region

    @cached_property
    def weights(self) -> Series:
        count = max(self.up.regular_from, self.down.regular_from - 1)
        early = [self.up.at(n) / self.down.at(n + 1) for n in range(count)]
        return Series(early, gathered(self.up.formula / self.down.following), self.up.variable)

    @cached_property
    def resistances(self) -> Series:
        count = max(self.up.regular_from, self.down.regular_from)
        early = [self.down.at(n) / self.up.at(n) for n in range(1, count)]
        return Series(early, gathered(self.down.following / self.up.following), self.up.variable)

    @cached_property
    def regimes(self) -> list[tuple[Region, str]]:
        """Non-empty parts that make up the region, each with the walk's class there."""
        found = []
        for part, escapes in self.resistances.convergence(self.region):
            settling = [(part, False)] if escapes else self.weights.convergence(part)
            found += [(each, TRANSIENT if escapes else POSITIVE if settles else NULL) for each, settles in settling]
        return found

    def is_among(self, *names: str) -> Verdict:
        def words(name: str) -> str:
            return f"The chain is {name}: {_REASONS[name]}."

        try:
            regimes = self.regimes
        except Undecided as error:
            return undecided(error)
        found = {name for _, name in regimes}
        success = words(*found) if len(found) == 1 else "The chain is recurrent: Σ Π down(k)/up(k) diverges."
        flaws = {name: [] if name in names else [Flaw(words(name), {"class": name})] for name in found}
        return decide_on_parts(self.region, ((part, flaws[name]) for part, name in regimes), success)

    def is_always(self, name: str) -> bool:
        """Whether the walk is of that class. Raises Varies if that depends on the parameters."""
        sides = {found == name: (part, found) for part, found in self.regimes}
        if len(sides) > 1:
            first, second = (f"{found} at {describe(part.find() or {})}" for part, found in sides.values())
            reason = f"the chain is {first}, but {second}; give values with `at`, or narrow the `parameters`"
            raise Varies(reason, [part for part, _ in self.regimes])
        return True in sides

    @cached_property
    def normaliser(self) -> tuple[Scalar | Real, Region]:
        if not self.is_always(POSITIVE):
            names = " or ".join(dict.fromkeys(name for _, name in self.regimes))
            raise Undefined(f"the chain is {names}, so it has no stationary distribution; ask stationary_weight")
        return self.weights.total(self.region)

    def hitting_probability(self, start: int, end: int) -> tuple[Entry, Region]:
        if start <= end or not self.is_always(TRANSIENT):
            return ONE, self.region
        (total, region), terms = self.resistances.total(self.region), self.resistances.terms(start)
        return combined(total, (ONE, -sum(terms, ZERO)), (ONE, -sum(terms[:end], ZERO))), region

    def hitting_time(self, start: int, end: int) -> tuple[Entry, Region]:
        """Crossing an edge takes, on average, the weight on the near side over the flow along the edge."""
        if start > end and not self.is_always(POSITIVE):
            return Special.INFINITE, self.region
        behind: Scalar = ZERO
        slope, climb = behind, behind
        for state, weight in enumerate(self.weights.terms(max(start, end))):
            behind += weight
            if state >= min(start, end):
                flow = weight * self.up.at(state)
                slope, climb = slope + 1 / flow, climb + behind / flow
        if start <= end:
            return climb, self.region
        total, region = self.normaliser
        return combined(total, (slope, -climb), (ZERO, ONE)), region

    def is_stationary(self, law: Rate, region: Region) -> Verdict:
        """πP = π just when no net flow crosses any edge."""
        regular = max(each.regular_from for each in (self.up, self.down, law))
        gap = law.formula * self.up.formula - law.following * self.down.following
        is_proved = vanishes(gap, region.where(Condition(symbol(law.variable) - regular, ">=")))
        flaws = (flaw for n in range(regular + (0 if is_proved else _STATES_TRIED)) for flaw in self._imbalance(law, n))
        if (verdict := decide(region, flaws, "")).status != "holds":
            return _in_doubt_elsewhere(verdict)
        if not is_proved:
            return undecided(f"the flows balance on the first {regular + _STATES_TRIED} edges, which proves nothing")
        walk = replace(self, region=region)
        if (verdict := walk.is_among(POSITIVE)).status != "holds":
            explanation = (
                f"The flows balance, but only a positive recurrent chain has a stationary law. {verdict.explanation}"
            )
            return _in_doubt_elsewhere(replace(verdict, explanation=explanation))
        total, region = walk.normaliser
        mass = combined(total, (law.at(0), ZERO), (ZERO, ONE)) if law.at(0) else ZERO
        explanation = f"The flows balance, but this is not a distribution: it sums to {brief(mass)}, not 1."
        if isinstance(mass, Real):
            if mass.accurate(mass.digits).contains(1):
                return undecided("the flows balance, but the sum has no closed form and is only known to be near 1")
            return replace(fails(explanation, sum=mass), evidence="enclosure", region=region)
        flaw = Flaw(explanation, {"sum": mass}, Condition(mass - 1, "!="))
        success = "No net flow crosses any edge, and the sum is 1."
        return decide(region, [] if vanishes(mass - 1, region) else [flaw], success)

    def _imbalance(self, law: Rate, n: int) -> Iterator[Flaw]:
        out, back = law.at(n) * self.up.at(n), law.at(n + 1) * self.down.at(n + 1)
        if out != back:
            explanation = f"π({n})·up({n}) = {brief(out)}, but π({n + 1})·down({n + 1}) = {brief(back)}."
            yield Flaw(explanation, {"pair": (n, n + 1), "left": out, "right": back}, Condition(out - back, "!="))


def _in_doubt_elsewhere(verdict: Verdict) -> Verdict:
    """Passing one check at some parameter values does not show that the whole statement is true there."""
    if verdict.extent != "partly":
        return verdict
    facts = {name: fact for name, fact in (verdict.facts or {}).items() if name != "holds_at"}
    return replace(verdict, extent="unknown", facts=facts, explanation=verdict.explanation.partition("; at ")[0] + ".")
