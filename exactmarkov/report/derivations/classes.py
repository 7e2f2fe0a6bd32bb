"""What the graph shows: the paths behind classes, and the cycles behind a period."""

from math import gcd

from exactmarkov.algebra import graph
from exactmarkov.chains.maths.structure import canonical_order
from exactmarkov.report.blocks import Table, show
from exactmarkov.report.derivations.work import Steps, Work
from exactmarkov.report.maths import call
from exactmarkov.report.results import model_table


def classes(work: Work) -> Steps:
    yield (
        "Two states communicate if each can reach the other. A class of such states is recurrent if no transition "
        "leaves it, and transient otherwise."
    )
    model = work.model
    rows = tuple((work.path([i]), work.named(sorted(model.row(i)))) for i in work.everyone)
    yield Table(("state", "leads in one step to"), rows)
    for members in model.classes:
        if len(members) == 1:
            why = f"State {work.path(members)} communicates with no other, so it is a class alone."
        else:
            why = f"The path {work.path(_tour(work, members))} shows that {work.named(members)} communicate."
        exits = [(i, j) for i in members for j in sorted(model.row(i)) if j not in members]
        if exits:
            yield f"{why} The step {work.path(exits[0])} leaves for good, so the class is transient."
        else:
            absorbing = ", and the state absorbing" if len(members) == 1 else ""
            yield f"{why} No step leaves, so the class is recurrent{absorbing}."


def canonical_form(work: Work) -> Steps:
    yield from classes(work)
    yield "List the transient states first, and then each recurrent class:"
    yield model_table(work.model, canonical_order(work.model))


def period(work: Work) -> Steps:
    yield "The period of a state is the greatest common divisor of the lengths of the paths that return to it."
    state = work.state("state") or 0
    yield from cycles(work, state, next(members for members in work.model.classes if state in members))


def aperiodicity(work: Work) -> Steps:
    yield from classes(work)
    yield "A class's period is the greatest common divisor of the lengths of the returns to one of its states."
    for members in work.model.recurrent_classes:
        yield from cycles(work, members[0], members)


def cycles(work: Work, state: int, members: list[int]) -> Steps:
    """Returns that attain the period, and the cyclic classes, which show that no return does better."""
    model = work.model
    out, back = graph.search([state], model.row), graph.search([state], graph.predecessors(members, model.row))
    edges = ((i, j) for i in members for j in model.row(i) if j in members)
    divisor, shown = 0, []
    for walk in sorted((graph.path_to(i, out) + graph.path_to(j, back)[::-1] for i, j in edges), key=len):
        if gcd(divisor, len(walk) - 1) != divisor:
            divisor = gcd(divisor, len(walk) - 1)
            shown.append(walk)
    yield Table((f"return to {work.path([state])}", "length"), tuple((work.path(x), str(len(x) - 1)) for x in shown))
    if len(shown) > 1:
        yield show(call("gcd", *(len(walk) - 1 for walk in shown)), divisor)
    if divisor == 1:
        yield f"So the class {work.named(members)} has period 1."
        return
    tour = list(map(work.named, graph.cyclic_classes(members, model.row)))
    yield (
        f"Within its class the chain can only move {' → '.join([*tour, tour[0]])}, so every return takes a multiple of "
        f"{divisor} steps. The period is {divisor}."
    )


def _tour(work: Work, members: list[int]) -> list[int]:
    """A closed walk through all of a class, always to the nearest state that it still lacks."""
    walk = members[:1]
    while (wanted := set(members).difference(walk)) or walk[-1] != walk[0]:
        parents = graph.search(walk[-1:], work.model.row)
        walk += graph.path_to(next(state for state in parents if state in (wanted or walk[:1])), parents)[1:]
    return walk
