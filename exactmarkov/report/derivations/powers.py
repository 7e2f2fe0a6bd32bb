"""Derivations about a given number of steps: powers, laws, distances, and questions about the path."""

from functools import cache, reduce
from itertools import pairwise
from math import prod
from typing import NamedTuple

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.entries import Expression, Special
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar
from exactmarkov.asks.values import Array
from exactmarkov.chains.asks import arguments
from exactmarkov.chains.maths.queries import FALSE, TRUE, Query, number_of, observed, read_query
from exactmarkov.chains.maths.steps import step, stopped_at
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.io.grammar.syntax import Node
from exactmarkov.report.blocks import Table, display, equal, show, table
from exactmarkov.report.derivations import balance, spectral
from exactmarkov.report.derivations.work import Steps, Work, laid_out
from exactmarkov.report.maths import (
    Maths,
    brackets,
    call,
    difference,
    of,
    power,
    product,
    quotient,
    row,
    subscript,
    symbol,
    total,
    words,
)

_MOST_STEPS, _MOST_EQUATIONS, _MOST_SQUARINGS, _WIDEST_PRODUCT = 20, 24, 7, 4


def matrix_power(work: Work) -> Steps:
    if _is_closed_form(work):
        yield from spectral.closed_form(work)
        return
    yield "By the Chapman–Kolmogorov equations the probabilities of n steps are the entries of the power Pⁿ."
    yield from squarings(work, [arguments.steps(work.given.get("n", 1))])


def squarings(work: Work, wanted: list[int]) -> Steps:
    """The products that lead to each of those powers."""

    def name(n: int) -> Maths:
        return symbol("P") if n == 1 else power(symbol("P"), n)

    def matrix(n: int) -> Maths:
        return laid_out(work.ask("transition_matrix", n=n))

    halves = {n >> bit for n in wanted for bit in range(n.bit_length())}
    needed = sorted({*halves, *(n - 1 for n in halves if n % 2)} - {0, 1})
    equations = [equal(name(n), matrix(n)) for n in [1, 0][: 1 + (0 in wanted)]]
    for n in needed[:_MOST_SQUARINGS]:
        parts = (n - 1, 1) if n % 2 else (n // 2, n // 2)
        worked = [work.times(*map(matrix, parts))] if len(work.model) <= _WIDEST_PRODUCT else []
        equations.append(equal(name(n), work.times(*map(name, parts)), *worked, matrix(n)))
    yield display(equations)
    if needed[_MOST_SQUARINGS:]:
        yield f"Squaring goes on in this way up to the power {needed[-1]}."


def law(work: Work) -> Steps:
    if _is_closed_form(work):
        yield from spectral.closed_form(work)
        return
    yield "Let xₙ be the law after n steps. Each step gives xₙ₊₁(j) = Σᵢ xₙ(i)·P(i → j)."
    yield from _carried(work, work.model, work.first_law() or {}, arguments.steps(work.given["n"]))


def first_passage(work: Work) -> Steps:
    if _is_closed_form(work):
        yield from spectral.closed_form(work)
        return
    yield (
        "Let xₙ(j) be the probability of being in j at step n without having been in a target before. Only states "
        "that are not targets pass their mass on. The answer is the total of xₙ over the targets."
    )
    targets, start, steps = work.states("targets"), work.first_law() or {}, arguments.steps(work.given["n"])
    stopped = stopped_at(work.model, targets)
    yield from _carried(work, stopped, start, steps)
    if steps <= _MOST_STEPS:
        yield "Over the targets:"
        yield show(total(work.entry(subscript("x", steps), j) for j in targets), *work.result.entries)


def distance(work: Work) -> Steps:
    yield (
        "The distance after n steps from state i is dₙ(i) = (1/2)·Σⱼ |Pⁿ(i → j) − π(j)|. It never grows with n. "
        "With no start given, the worst one counts."
    )
    yield from balance.laws(work)
    (value,), pi, start = work.result.entries, balance.weights(work), work.state("start")
    if value is Special.INFINITE:
        yield "The chain is periodic, and the distance never falls as far as epsilon."
        return
    last = arguments.steps(work.given["n"]) if work.name == "tv_distance" else int(value)
    starts = work.everyone if start is None else [start]
    for n in range(max(last - (work.name == "mixing_time"), 0), last + 1):
        distances = {i: work.ask("tv_distance", n=n, start=work.model.states[i]).entries[0] for i in starts}
        yield f"At n = {n}:"
        equations = []
        for i in starts:
            row = step(work.model, {i: ONE}, n)
            gaps = (brackets(difference(row.get(j, ZERO), pi.get(j, ZERO)), "||") for j in work.everyone)
            equations.append(equal(work.entry(subscript("d", n), i), product(ONE / 2, total(gaps)), distances[i]))
        if len(starts) > 1:
            equations.append(
                equal(subscript("d", n), call("max", *distances.values()), *work.ask("tv_distance", n=n).entries)
            )
        yield display(equations)
    if work.name == "mixing_time":
        yield f"So n = {last} is the first step at which the distance is at most {work.given['epsilon']}."


def _is_closed_form(work: Work) -> bool:
    return isinstance(work.result, Array) and isinstance(work.result.entries[0], Expression)


def _carried(work: Work, model: StoredChain, start: Row, steps: int) -> Steps:
    laws = [start]
    while len(laws) <= min(steps, _MOST_STEPS):
        laws.append(step(model, laws[-1], 1))
    yield "At the start:"
    yield display(equal(work.entry(subscript("x", 0), i), weight) for i, weight in sorted(start.items()))
    worked = steps if steps * len(model) <= _MOST_EQUATIONS else 2
    for n, (before, after) in enumerate(pairwise(laws[: worked + 1]), 1):
        terms = {
            j: [product(x, model.row(i)[j]) for i, x in sorted(before.items()) if j in model.row(i)]
            for j in sorted(after)
        }
        if terms:
            yield f"Step {n}:"
            yield display(equal(work.entry(subscript("x", n), j), total(terms[j]), after[j]) for j in terms)
    if steps > 1:
        yield (
            "The steps together:"
            if steps <= _MOST_STEPS
            else f"These are the first {_MOST_STEPS} of the {steps:,} steps:"
        )
        yield table("n \\ state", range(len(laws)), model.states.labels, lambda n, j: laws[n].get(j, ZERO))


# A question about the path, as a sum over the states that the chain may be in at the times that it mentions.

_MOST_TRIED, _MOST_LISTED = 2000, 30


class _Path(NamedTuple):
    states: tuple[int, ...]
    factors: tuple[Scalar, ...]
    value: Scalar  # For an event, 1 if it happens and 0 if not.

    @property
    def weight(self) -> Scalar:
        return prod(self.factors, start=ONE)


class _TooMany(Exception):
    """There are more paths than anyone would list."""


def query(work: Work) -> Steps:
    yield (
        "By the Markov property, the probability of given states at given times is a product with a factor for each "
        "gap between the times: an entry of P to the power of that gap. Sum over the states that fit the question."
    )
    asked = read_query(work.given["text"], work.model.states)
    try:
        times, paths, remark = _enumerated(work, asked)
    except _TooMany:
        yield "Too many sequences of states fit to list here, so the sum is taken one time after another."
        return
    yield remark
    if (gaps := [b - a for a, b in pairwise(times) if b - a > 1]) and None not in work.model.rows:
        yield "The powers needed are:"
        yield from squarings(work, gaps)
    is_conditional = sum((path.weight for path in paths), ZERO) != ONE
    shown = paths if asked.kind != "P" or is_conditional else [path for path in paths if path.value]
    if not shown:
        yield "No sequence of states with a positive probability fits."
        return
    yield "These sequences meet the condition:" if asked.given != TRUE and shown is paths else "These sequences count:"
    header = ", ".join(f"X{time}" for time in times), "probability", "in the event" if asked.kind == "P" else "value"
    yield Table(header, tuple(_line(work, asked, path) for path in shown[:_MOST_LISTED]))
    if len(shown) > _MOST_LISTED:
        yield f"That is {_MOST_LISTED} of {len(shown):,}, and the sums run over them all."

    def mean(exponent: int) -> tuple[Maths, Scalar]:
        terms = [(path.weight, path.value**exponent) for path in paths if path.value]
        top, mass = sum((x * y for x, y in terms), ZERO), sum((path.weight for path in paths), ZERO)
        worked = total(x if asked.kind == "P" else product(y, x) for x, y in terms)
        above, below = (worked, total(x.weight for x in paths)) if len(shown) <= _MOST_LISTED else (of(top), of(mass))
        return quotient(above, below) if is_conditional else above, top / mass

    (first, average), (value,) = mean(1), work.result.entries
    if asked.kind != "Var":
        yield display([equal(call(symbol(asked.kind), words("event" if asked.kind == "P" else "value")), first, value)])
        return
    second, square = mean(2)
    moments = (
        equal(call(symbol("E"), words("value")), first, average),
        equal(call(symbol("E"), words("square")), second, square),
    )
    yield display([*moments, equal(call("Var", words("value")), difference(square, power(average, 2)), value)])


def _line(work: Work, asked: Query, path: _Path) -> tuple[str, Maths, str | Maths]:
    value = ("yes" if path.value else "no") if asked.kind == "P" else of(path.value)
    worked = equal(product(*path.factors), path.weight) if len(path.factors) > 1 else [path.weight]
    return work.path(path.states), row(*worked), value


def _enumerated(work: Work, asked: Query) -> tuple[list[int], list[_Path], str]:
    """The times, the paths that meet the condition, and a sentence on where they start."""
    if (law := work.first_law()) is not None:
        times = sorted({0, *asked.times})
        return times, _paths(work, asked, times, law), "The first factor is the starting probability."
    for times in (asked.times, sorted({0, *asked.times})):
        found = [paths for i in work.everyone if (paths := _paths(work, asked, times, {i: ONE}))]
        if len({_moments(paths, 1 + (asked.kind == "Var")) for paths in found}) == 1:
            break
    why = "The condition fixes" if len(found) == 1 else "Every start gives the same answer, so take"
    paths = [path._replace(factors=path.factors[1:]) for path in found[0]]
    return times, paths, f"{why} X{times[0]} = {work.path(paths[0].states[:1])}."


def _moments(paths: list[_Path], count: int) -> tuple[Scalar, ...]:
    mass, *sums = (sum((path.weight * path.value**k for path in paths), ZERO) for k in range(count + 1))
    return tuple(each / mass for each in sums)


def _paths(work: Work, asked: Query, times: list[int], start: Row) -> list[_Path]:
    model, states = work.model, work.model.states
    after = cache(lambda state, steps: step(model, {state: ONE}, steps))
    open_paths: list[tuple[tuple[int, ...], tuple[Scalar, ...], Node]] = [((), (), asked.given)]
    for k, time in enumerate(times):
        open_paths = [
            ((*so_far, state), (*factors, weight), rest)
            for so_far, factors, given in open_paths
            for state, weight in sorted((after(so_far[-1], time - times[k - 1]) if k else start).items())
            if (rest := observed(given, time, state, states)) != FALSE
        ]
        if len(open_paths) > _MOST_TRIED:
            raise _TooMany

    def value(path: tuple[int, ...]) -> Scalar:
        return number_of(
            reduce(
                lambda tree, seen: observed(tree, seen[0], seen[1], states), zip(times, path, strict=True), asked.target
            ),
            states,
        )

    return [_Path(path, factors, value(path)) for path, factors, _ in open_paths]
