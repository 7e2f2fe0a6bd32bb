"""Questions about the graph when the parameters can change it, as 0 <= p <= 1 does at either end."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from exactmarkov import limits
from exactmarkov.chains.model import Model
from exactmarkov.domains.conditions import describe
from exactmarkov.errors import Undecided, Undefined, Varies
from exactmarkov.verdict import Flaw, Verdict, decide, decide_on_parts

T = TypeVar("T")


def cases(model: Model) -> Iterator[Model]:
    """The model on non-empty parts of its region that make up the whole, on each of which the graph is fixed."""
    case, pending = model, []
    for _ in range(limits.GRAPH_CASES):
        rest = case.region
        for change in case.region.possible_zeros(case.formulas):
            if rest.find(change) is not None:
                pending.append((rest, change))
                rest = rest.where(change.negated())
        if rest is case.region:
            yield case
        elif rest.find() is not None:
            yield replace(case, region=rest)
        if not pending:
            return
        region, change = pending.pop()
        case = model.on(region.where(change))
    raise Undecided(f"the parameters allow over {limits.GRAPH_CASES} different graphs; make some inequalities strict")


def decide_by_cases(model: Model, flaws: Callable[[Model], Iterable[Flaw]], success: str) -> Verdict:
    return decide_on_parts(model.region, ((case.region, flaws(case)) for case in cases(model)), success)


def decide_growing(model: Model, flaws: Callable[[Model], Iterable[Flaw]], success: str) -> Verdict:
    """For a property that more edges can only help: if it fails with every edge, it fails in every case."""
    found = list(islice(flaws(model), 1))
    if found or not model.formulas:
        return decide(model.region, found, success)
    return decide_by_cases(model, flaws, success)


def in_every_case(model: Model, function: Callable[[Model], T], show: Callable[[T], str] = str) -> T:
    """The value of a function of the graph, provided that it is the same for every allowed parameter value."""

    def outcome(case: Model) -> T | None:
        try:
            return function(case)
        except Undefined:
            return None

    def side(case: Model) -> str:
        value = outcome(case)
        return f"{'undefined' if value is None else show(value)} at {describe(case.region.find() or {})}"

    others = cases(model)
    first = next(others)
    for case in others:
        if outcome(case) != outcome(first):
            reason = f"it depends on the parameters: {side(first)}, but {side(case)}; give values with `at`"
            raise Varies(reason, [each.region for each in cases(model)])
    return function(first)
