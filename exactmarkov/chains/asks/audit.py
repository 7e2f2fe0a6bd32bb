"""The audit of a sampler: invariance, convergence, speed and Monte Carlo error are separate questions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from flint import fmpq

from exactmarkov.algebra.linear.solver import inner
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.entries import Entry, Special
from exactmarkov.algebra.numbers.formulas import ZERO, Scalar
from exactmarkov.algebra.numbers.reals import Real
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.parts import everywhere
from exactmarkov.asks.table import asks_of
from exactmarkov.asks.types import Value
from exactmarkov.asks.values import Quantity
from exactmarkov.asks.verdicts import Evidence, Verdict, all_of, decide
from exactmarkov.chains.asks import arguments
from exactmarkov.chains.asks.results import Record
from exactmarkov.chains.finite import FiniteChain
from exactmarkov.chains.maths import mixing, structure
from exactmarkov.chains.maths.checks import detailed_balance_flaws, stationarity_flaws
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.chains.maths.structure import decide_by_cases
from exactmarkov.errors import InvalidInput, LimitExceeded, Undecided, Undefined, located
from exactmarkov.io.grammar.reader import Reader

USUAL_EPSILON = "1/4"
FIGURE_SECONDS = 5
_SURELY_QUICK = 8  # States, with numbers for entries.
_DENSE, _MOST_DENSE_STATES = ("absolute_spectral_gap", "mixing_time"), 128


@dataclass(frozen=True, repr=False)
class SamplerAudit(Record):
    """A `summary`, the verdicts of `checklist`, and figures. It is true if the law converges to the target."""

    summary: str
    converges: Verdict
    invariant: Verdict
    detailed_balance: Verdict
    connected: Verdict
    aperiodic: Verdict
    move_probability: Value | None
    absolute_spectral_gap: Value | None
    mixing_time: Value | None
    mean: Value | None
    bias: Value | None
    asymptotic_variance: Value | None
    integrated_autocorrelation_time: Value | None
    effective_sample_size: Value | None
    left_out: str | None
    evidence: Evidence

    def __bool__(self) -> bool:
        return bool(self.converges)


_FIGURES = [name for name, kind in SamplerAudit.__annotations__.items() if kind == Value | None]


def converges(model: StoredChain, law: Row) -> Verdict:
    needed = {
        "invariant": decide(model.region, stationarity_flaws(model, law), "πP = π at every state."),
        "connected": decide_by_cases(
            model,
            lambda case: mixing.connection_flaws(case, law),
            "Every state can reach every state to which the target gives weight.",
        ),
        "aperiodic": decide_by_cases(model, structure.aperiodicity_flaws, "Every recurrent class has period 1."),
    }
    verdict = all_of(needed, "The law tends to the target from every start.")
    return replace(verdict, region=model.region)


def is_balanced(model: StoredChain, law: Row) -> Verdict:
    flaws = detailed_balance_flaws(model, law)
    return decide(model.region, flaws, "Every pair of states exchanges equal flows.")


def checklist(converges: Verdict, balanced: Verdict) -> dict[str, Verdict]:
    invariant = converges.parts["invariant"]
    return {"converges": converges, "invariant": invariant, "detailed_balance": balanced, **converges.parts}


def audit(
    chain: FiniteChain, law: Row, checks: Mapping[str, Verdict], f: Any, samples: Any, epsilon: Any
) -> SamplerAudit:
    model = chain.stored
    with located("epsilon"):
        bound = Reader(Region(), frozenset()).scalar(epsilon)
        if not isinstance(bound, fmpq) or not 0 < 2 * bound < 1:
            raise InvalidInput("give a rational number between 0 and 1/2")
    if samples is not None:
        arguments.whole_number(samples, "samples", least=1)
    figures = _Figures(chain)
    is_invariant, is_split = checks["invariant"].status == "holds", len(model.recurrent_classes) > 1
    moves = mixing.move_probability(model, law)
    figures.know(move_probability=moves)
    if is_invariant and is_split:  # Some class has at most half the target, and the chain may start there.
        figures.know(absolute_spectral_gap=ZERO, mixing_time=Special.INFINITE)
    elif is_invariant:
        figures.ask("absolute_spectral_gap")
        figures.ask("mixing_time", epsilon=bound)
    if f is not None:
        values, figures.region = arguments.vector(model, f, "f", figures.region, positive=False)
        figures.know(mean=inner(law, values))
        between = mixing.variance_between_classes(model, law, values) if is_invariant and is_split else ZERO
        if not figures.region.is_zero(between):
            figures.region = figures.region.excluding_zeros([between], "f has one mean on all the classes")
            figures.know(asymptotic_variance=Special.INFINITE, integrated_autocorrelation_time=Special.INFINITE)
            figures.know(effective_sample_size=ZERO)
        elif is_invariant:
            figures.ask("asymptotic_variance", f=f)
            figures.ask("integrated_autocorrelation_time", f=f)
            if samples is not None:
                figures.ask("effective_sample_size", f=f, samples=samples)
        elif not is_split:
            figures.find("bias", lambda: Quantity((), (mixing.bias(model, law, values),), figures.region))
    left_out = "; ".join(f"{name}: {reason}" for name, reason in figures.left_out.items()) or None
    summary = _summary(checks, never_moves=not moves)
    evidence = "enclosure" if any(x and isinstance(x.entries[0], Real) for x in figures.found.values()) else "exact"
    return SamplerAudit.of(summary=summary, **checks, **figures.found, left_out=left_out, evidence=evidence)


class _Figures:
    """Numbers from the chain's own asks, and the reason for each that cannot be had."""

    def __init__(self, chain: FiniteChain) -> None:
        self._chain, self.region = chain, chain.stored.region.without(chain.stored.vanishing, "the graph changes")
        self.found: dict[str, Quantity | None] = dict.fromkeys(_FIGURES)
        self.left_out: dict[str, str] = {}

    def know(self, **values: Entry) -> None:
        self.found |= {name: Quantity((), (value,), self.region) for name, value in values.items()}

    def ask(self, name: str, **given: Any) -> None:
        function = partial(asks_of(type(self._chain))[name].function, **given)
        self.find(name, lambda: everywhere(self._chain, function, is_formula=True))

    def find(self, name: str, work: Callable[[], Quantity]) -> None:
        """One slow figure must not hold up the verdicts, so all but the smallest chains get a time budget."""
        from exactmarkov.core.budget import each_within

        model = self._chain.stored
        if name in _DENSE and len(model) > _MOST_DENSE_STATES:
            self.left_out[name] = f"the audit finds it for up to {_MOST_DENSE_STATES} states, so ask it by name"
            return

        def attempt() -> Quantity | str:
            try:
                return work().settled()
            except (InvalidInput, LimitExceeded, Undecided, Undefined) as error:  # The arguments have been read.
                return str(error).partition(";")[0]

        def sendable(_: object) -> Quantity | str | None:
            """An enclosed number cannot be sent between processes, and is found again once it is known to be quick."""
            found = attempt()
            return None if isinstance(found, Quantity) and not isinstance(found.entries[0], Scalar | Special) else found

        found = None
        if len(model) > (2 if model.formulas else _SURELY_QUICK):
            (found,) = each_within(FIGURE_SECONDS, sendable, [None], lambda _, why: f"{why}, so ask it by name")
        found = attempt() if found is None else found
        if isinstance(found, str):
            self.left_out[name] = found
        else:
            self.found[name] = found


def _summary(checks: Mapping[str, Verdict], *, never_moves: bool) -> str:
    invariant = (
        "The target is invariant, "
        + {
            "holds": "by detailed balance",
            "fails": "though not by detailed balance",
            "undecided": "perhaps by detailed balance",
        }[checks["detailed_balance"].status]
    )
    reach = "it never moves" if never_moves else "where it ends up depends on where it starts"
    failures = {
        "invariant": "The target is not invariant, so the kernel does not sample it",
        "connected": f"{invariant}, but the kernel is useless: {reach}",
        "aperiodic": f"{invariant}. Averages converge, but the kernel is periodic and its law does not; make it lazy",
    }
    for name, failure in failures.items():
        if checks[name].status == "undecided":
            return f"It is undecided whether the kernel samples the target; see `{name}`."
        if checks[name].status == "fails":
            return f"{failure}." if checks[name].extent == "nowhere" else f"For some parameter values: {failure}."
    return f"{invariant}, and the law converges to it from every start."
