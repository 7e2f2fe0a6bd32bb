"""Derivations about the long run: limits, the fundamental matrices, and averages along a path."""

from collections.abc import Sequence

from exactmarkov.algebra import graph
from exactmarkov.algebra.linear.solver import inner
from exactmarkov.algebra.numbers.entries import Expression, Special
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar
from exactmarkov.algebra.regions.region import Region
from exactmarkov.chains.asks import arguments
from exactmarkov.chains.maths.structure import canonical_order
from exactmarkov.io.grammar.reader import Reader
from exactmarkov.report.blocks import display, equal, show
from exactmarkov.report.derivations import balance, classes, first_step
from exactmarkov.report.derivations.work import Steps, Work, by_source, laid_out
from exactmarkov.report.maths import (
    Maths,
    Term,
    call,
    combination,
    difference,
    negative,
    power,
    product,
    quotient,
    subscript,
    symbol,
    total,
)
from exactmarkov.report.results import model_table


def limit(work: Work) -> Steps:
    yield (
        "The chain ends in a recurrent class, and then shares its time by that class's stationary law. So the "
        "long-run share L(j) of a state is the probability of ending in its class, times its stationary probability."
    )
    yield from balance.laws(work)
    model, law, start = work.model, balance.weights(work), work.first_law() or {0: ONE}
    shares = work.ask("long_run_average", **work.given).entries
    masses = [sum((shares[i] for i in members), ZERO) for members in model.recurrent_classes]
    for number, (members, mass) in enumerate(zip(model.recurrent_classes, masses, strict=True), 1):
        if len(masses) > 1 and mass:
            name = subscript("h", number)
            yield f"Next find the probability of ending in {work.named(members)}, with its states as the targets."
            yield from first_step.reaching(work, name, start, members)
            yield "From the start given:"
            yield show(subscript("w", number), combination((x, work.entry(name, i)) for i, x in start.items()), mass)
    reached = [(members, mass) for members, mass in zip(model.recurrent_classes, masses, strict=True) if mass]
    yield "So these are the shares, and any other state's is 0:" if len(law) < len(model) or not all(masses) else "So:"
    yield display(
        equal(work.entry("L", j), product(mass, law[j]), shares[j]) for members, mass in reached for j in members
    )
    if work.name == "limiting_distribution" and not work.is_continuous:
        yield "The law tends to these shares if each class reached has period 1."
        for members, _ in reached:
            yield from classes.cycles(work, members[0], members) if len(members) > 1 else ()
        if any(len(graph.cyclic_classes(members, model.row)) > 1 for members, _ in reached):
            yield "A periodic class passes its mass round its cyclic classes, so a limit needs them to end up with " + (
                "equal parts. From this start they do not, so the law has no limit."
                if isinstance(work.result, Exception)
                else "equal parts. From this start they do, so the limit is L."
            )


def entropy_rate(work: Work) -> Steps:
    yield "The entropy rate is the mean surprise of a step in equilibrium: H = −Σᵢ π(i)·Σⱼ P(i → j)·log P(i → j)."
    yield from balance.laws(work)

    def surprise(state: int) -> Term:
        return total(product(x, call("log", x)) for _, x in sorted(work.model.row(state).items()))

    nats = total(negative(product(weight, surprise(i))) for i, weight in sorted(balance.weights(work).items()))
    yield "So, with natural logarithms:"
    base = work.given.get("base")
    unit = None if base in (None, "e") else Reader(Region()).scalar(base)
    yield show(symbol("H"), nats if unit is None else quotient(nats, call("log", unit)), *work.result.entries)


# The fundamental matrices: the canonical form with (I − Q)⁻¹, and (I − P + 1π)⁻¹.

_I, _N = symbol("I"), symbol("N")


def absorption(work: Work) -> Steps:
    if work.is_continuous:
        yield (
            "List the transient states first, and let T be the block of the generator among them. The entry from i to "
            "j of N = (−T)⁻¹ is the mean time spent in j from a start in i."
        )
    else:
        yield (
            "List the transient states first, and let Q be the block of the matrix among them. The entry from i to j "
            "of N = I + Q + Q² + ⋯ = (I − Q)⁻¹ is the mean number of visits to j from a start in i."
        )
    model, transient = work.chain.square, work.model.transient_states
    yield f"The transient states are {work.named(transient)}. In canonical form the matrix is:"
    yield model_table(model, canonical_order(work.model))

    def block(identity: int, sign: int) -> Maths:
        return work.grid(transient, transient, lambda i, j: identity * (i == j) + sign * model.row(i).get(j, ZERO))

    part, visits = symbol("T" if work.is_continuous else "Q"), work.ask("fundamental_matrix")
    gap = negative(part) if work.is_continuous else difference(_I, part)
    yield display(
        [
            equal(part, block(0, 1)),
            equal(gap, block(not work.is_continuous, -1)),
            equal(_N, power(gap, -1), laid_out(visits)),
        ]
    )
    if work.name == "absorption_time":
        yield "The mean time until absorption from a state is the sum of the entries of N from that state:"
        sums = zip(transient, by_source(visits), work.result.entries, strict=True)
        yield display(equal(work.entry("t", i), total(row), time) for i, row, time in sums)
    if work.name == "absorption_probability":
        absorbing = work.model.absorbing_states
        yield (
            f"Let R be the block from the transient states to the absorbing ones, {work.named(absorbing)}. "
            "Summing over the last transient state gives the probabilities of ending in each:"
        )
        exits = work.grid(transient, absorbing, work.p)
        worked = work.times(_N, symbol("R")), work.times(laid_out(visits), exits), laid_out(work.result)
        yield display([equal(symbol("R"), exits), equal(symbol("B"), *worked)])


def ergodic(work: Work) -> Steps:
    yield (
        "Let W be the matrix that moves from any state by the stationary law. The fundamental matrix is "
        "Z = (I − P + W)⁻¹, and Kemeny's constant comes from its trace."
    )
    yield from balance.laws(work)
    law, everyone, inverse = balance.weights(work), work.everyone, work.ask("ergodic_fundamental_matrix")
    gap = total([_I, negative(symbol("P")), symbol("W")])
    yield "So:"
    yield display(
        [
            equal(symbol("P"), work.grid(everyone, everyone, work.p)),
            equal(symbol("W"), work.grid(everyone, everyone, lambda _, j: law.get(j, ZERO))),
            equal(gap, work.grid(everyone, everyone, lambda i, j: int(i == j) - work.p(i, j) + law.get(j, ZERO))),
            equal(symbol("Z"), power(gap, -1), laid_out(inverse)),
        ]
    )
    if work.name == "kemeny_constant":
        less = [-1] if work.given.get("diagonal", "zero") == "zero" else []
        diagonal = inverse.entries[:: len(everyone) + 1]
        yield "A state takes no time to reach from itself, which takes 1 off the trace:" if less else "Its trace is:"
        yield show(
            symbol("K"), total([call("tr", symbol("Z")), *less]), total([*diagonal, *less]), *work.result.entries
        )


# What averages of f along a stationary path are worth: autocorrelations, and Poisson's equation for their sum.


def averages(work: Work) -> Steps:
    yield (
        "Under the stationary law π, let f have the mean m and the variance V, and let c = f − m. Write Pc for the "
        "mean of c a step later: (Pc)(i) = Σⱼ P(i → j)·c(j)."
    )
    yield from balance.laws(work)
    law, (value,) = balance.weights(work), work.result.entries
    f, _ = arguments.vector(work.model, work.given["f"], "f", work.model.generic_region, positive=False)
    mean = inner(law, f)
    centred = [f.get(i, ZERO) - mean for i in work.everyone]

    def against(values: Sequence[Scalar]) -> tuple[Maths, Scalar]:
        """Σ π(i)·c(i)·values(i), as written and as a value."""
        written = total(product(weight, centred[i], values[i]) for i, weight in law.items())
        return written, sum((weight * centred[i] * values[i] for i, weight in law.items()), ZERO)

    def applied(name: str, **given: object) -> list[Scalar]:
        rows = by_source(work.ask(name, **given))
        return [sum((x * c for x, c in zip(row, centred, strict=True)), ZERO) for row in rows]

    _, variance = against(centred)
    squares = total(product(weight, power(centred[i], 2)) for i, weight in law.items())
    yield "Then:"
    yield display(
        [
            equal(symbol("m"), total(product(x, f.get(i, ZERO)) for i, x in law.items()), mean),
            equal(symbol("V"), squares, variance),
        ]
    )
    if work.name == "autocorrelation":
        yield "At lag n the autocorrelation is Σᵢ π(i)·c(i)·(Pⁿc)(i)/V."
        if not isinstance(value, Expression):
            yield show(
                symbol("ρ"), quotient(against(applied("transition_matrix", n=work.given["lag"]))[0], variance), value
            )
        return
    solution = applied("ergodic_fundamental_matrix")
    yield "The sum g = c + Pc + P²c + ⋯ is the solution of Poisson's equation g = c + Pg that has mean 0:"
    yield display(
        equal(
            work.entry("g", i),
            combination([(centred[i], None), *((work.p(i, j), work.entry("g", j)) for j in law)]),
            solution[i],
        )
        for i in law
    )
    (spread,) = work.ask("asymptotic_variance", f=work.given["f"]).entries
    yield "The asymptotic variance is S = 2·Σᵢ π(i)·c(i)·g(i) − V:"
    yield show(symbol("S"), difference(product(2, against(solution)[0]), variance), spread)
    if work.name != "asymptotic_variance":
        yield "The integrated autocorrelation time is S/V:"
        yield show(symbol("τ"), quotient(spread, variance), spread / variance)
    if work.name == "effective_sample_size" and value is not Special.INFINITE:
        yield "The effective sample size is the number of samples divided by that:"
        yield show(quotient(arguments.whole_number(work.given["samples"], "samples"), symbol("τ")), value)
