"""Stationarity (πP = π), detailed balance (πᵢPᵢⱼ = πⱼPⱼᵢ) and reversibility (Kolmogorov's cycle criterion)."""

from collections.abc import Iterator
from itertools import pairwise
from math import prod

from exactmarkov import graph
from exactmarkov.chains.model import Model
from exactmarkov.domains.conditions import Condition
from exactmarkov.domains.functions import ONE, ZERO, RationalFunction
from exactmarkov.domains.scalars import brief, operand
from exactmarkov.errors import shortened
from exactmarkov.linalg.solver import Row, add_multiple
from exactmarkov.verdict import Flaw


def distribution_flaws(model: Model, law: Row) -> Iterator[Flaw]:
    for state, weight in law.items():
        if isinstance(weight, RationalFunction) or weight < 0:
            label = model.states[state]
            explanation = f"This is not a distribution: it gives state {label} the negative weight {brief(weight)}."
            yield Flaw(explanation, {"state": label, "value": weight}, Condition(weight, "<"))
    total = sum(law.values(), ZERO)
    if total != ONE:
        explanation = f"This is not a distribution: its entries sum to {brief(total)}, not 1."
        yield Flaw.unequal(explanation, {"sum": total}, total, ONE)


def stationarity_flaws(model: Model, law: Row) -> Iterator[Flaw]:
    following: Row = {}
    for state, weight in law.items():
        add_multiple(following, weight, model.row(state))
    for j in sorted(law.keys() | following.keys()):
        before, after = law.get(j, ZERO), following.get(j, ZERO)
        if before != after:
            label = model.states[j]
            inflow = " + ".join(f"{operand(law[i])}·{operand(model.row(i)[j])}" for i in law if j in model.row(i))
            worked = f"{inflow} = " if 0 < len(inflow) < 120 else ""
            yield Flaw.unequal(
                f"πP = π breaks at state {label}: (πP)({label}) = {worked}{brief(after)}, "
                f"but π({label}) = {brief(before)}.",
                {"state": label, "left": after, "right": before},
                after,
                before,
            )
    yield from distribution_flaws(model, law)


def detailed_balance_flaws(model: Model, law: Row, letter: str = "P") -> Iterator[Flaw]:
    for i, weight in law.items():
        for j, entry in model.row(i).items():
            returning = model.row(j).get(i, ZERO) if j in law else ZERO
            if j < i and returning:
                continue  # Seen from the other side.
            out, back = weight * entry, law.get(j, ZERO) * returning
            if out != back:
                a, b = model.states[i], model.states[j]
                yield Flaw.unequal(
                    f"Detailed balance breaks between {a} and {b}: π({a})·{letter}({a} → {b}) = {brief(out)}, "
                    f"but π({b})·{letter}({b} → {a}) = {brief(back)}.",
                    {"pair": (a, b), "left": out, "right": back},
                    out,
                    back,
                )
    yield from distribution_flaws(model, law)


def reversibility_flaws(model: Model, weight: str = "probability") -> Iterator[Flaw]:
    """Cycles that are more likely one way round. Those that close a spanning tree generate all the others."""
    rows = model.all_rows
    for members in model.recurrent_classes:
        one_way = next(((i, j) for i in members for j in rows[i] if i not in rows[j]), None)
        if one_way:
            i, j = one_way
            yield _cycle_flaw(model, [i, *graph.path_to(i, graph.search([j], model.row))], weight)
            return
        parents = graph.search(members[:1], model.row)
        weights: Row = {}
        for i, parent in parents.items():
            weights[i] = ONE if i == parent else weights[parent] * rows[parent][i] / rows[i][parent]
        for i in members:
            for j, entry in rows[i].items():
                if i < j and weights[i] * entry != weights[j] * rows[j][i]:
                    out, back = graph.path_to(i, parents), graph.path_to(j, parents)
                    shared = sum(a == b for a, b in zip(out, back, strict=False)) - 1
                    yield _cycle_flaw(model, out[shared:] + back[shared:][::-1], weight)


def _cycle_flaw(model: Model, walk: list[int], weight: str) -> Flaw:
    forward, backward = (
        prod((model.row(i).get(j, ZERO) for i, j in pairwise(way)), start=ONE) for way in (walk, walk[::-1])
    )
    labels = model.states.at(walk).labels
    return Flaw.unequal(
        f"The cycle {shortened(' → '.join(map(str, labels)), 160)} has {weight} {brief(forward)} "
        f"one way round and {brief(backward)} the other.",
        {"cycle": labels, "forward": forward, "backward": backward},
        forward,
        backward,
    )
