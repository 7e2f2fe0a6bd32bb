"""Eigenvalues, and the closed forms that they give. The machinery for these loads only when it is needed."""

from collections.abc import Sequence
from typing import Any

from exactmarkov.algebra.numbers import formulas
from exactmarkov.algebra.numbers.formulas import ONE, ZERO
from exactmarkov.algebra.numbers.polynomials import free_name
from exactmarkov.report.blocks import display, equal, mapped, table
from exactmarkov.report.derivations.work import Steps, Work, laid_out
from exactmarkov.report.maths import (
    Maths,
    Term,
    call,
    combination,
    difference,
    power,
    product,
    subscript,
    symbol,
    total,
)

_MOST_FITTED = 2
_GAPS = {
    "spectral_gap": "The gap is how far the largest real part among the others is below the first.",
    "absolute_spectral_gap": "The absolute gap is 1 minus the largest modulus among the others.",
    "relaxation_time": "The relaxation time is 1 over the absolute spectral gap or, in continuous time, over the gap.",
}


def eigenvalues(work: Work) -> Steps:
    yield f"The eigenvalues are the roots of the characteristic polynomial of {work.letter}."
    yield from _polynomial(work)
    if work.name != "characteristic_polynomial":
        yield from _roots(work)
    if work.name in _GAPS:
        yield _GAPS[work.name]


def closed_form(work: Work) -> Steps:
    if work.is_continuous:
        yield (
            "Kolmogorov's equations give P(t) = exp(tQ). So each probability is a sum of terms c·exp(λt) over the "
            "eigenvalues λ of Q, with powers of t for a repeated one. Its derivatives at 0, which come from the powers "
            "of Q, fix the constants."
        )
    else:
        yield (
            "By the Cayley–Hamilton theorem each probability is a sum of terms c·λⁿ over the eigenvalues λ, with "
            "powers of n for a repeated one. Its first few values fix the constants."
        )
    from exactmarkov.algebra.closed_forms import ClosedForm

    result = work.result
    if work.is_continuous and not isinstance(result.entries[0], ClosedForm):
        letter = next(x for x in "tsuvw" if x not in work.model.region.symbols)
        result = work.ask(work.name, **{**work.given, "t": letter})
    if work.name != "first_passage_probability":
        yield from _polynomial(work)
        if not work.model.formulas and any(len(factor) > 2 for factor in work.chain.characteristic_factors()):
            yield from _roots(work)
    names = [" → ".join(map(str, labels)) or "the probability" for labels in result.entry_labels()]
    forms, recurrence = result.entries, result.entries[0].recurrence
    first = "derivative" if work.is_continuous else recurrence.clock.name
    yield "The derivatives at 0 are:" if work.is_continuous else "The first values are:"
    yield table(f"entry \\ {first}", names, range(recurrence.order), lambda i, n: forms[i].term(n))
    if all(len(factor) == 2 and count == 1 for factor, count in recurrence.factors.items()):
        for number, (name, form) in enumerate(zip(names[:_MOST_FITTED], forms, strict=False)):
            yield from _fitted(name, form, free_name(work.model.region.symbols, *("cd", "ef")[number]))
        if len(forms) > _MOST_FITTED:
            yield "The other entries go the same way."
    else:
        yield "Fitting the constants to these gives the formulas."
        if any(len(factor) > 2 for factor in recurrence.factors):
            yield "Any complex pair of roots gives a cosine and a sine."
        if not work.is_continuous and any(len(factor) == 2 and not factor[0] for factor in recurrence.factors):
            yield "A root 0 of multiplicity m instead changes only the first m values."
    if result is not work.result:
        yield f"Then put in the time, {work.given['t']}."


def _polynomial(work: Work) -> Steps:
    name, rows = free_name(work.model.region.symbols, "x", "z"), work.chain.square
    everyone = work.everyone

    def cell(i: int, j: int) -> Term:
        entry = rows.row(i).get(j, ZERO)
        if i != j or not entry:
            return symbol(name) if i == j else -entry
        return total([symbol(name), -entry]) if work.is_continuous else difference(symbol(name), entry)

    shifted = work.grid(everyone, everyone, cell)
    factors = [(_descending(factor, name), count) for factor, count in work.chain.characteristic_factors().items()]
    factored = product(*(each if count == 1 else power(each, count) for each, count in factors))
    left = call("det", difference(product(symbol(name), symbol("I")), symbol(work.letter)))
    matrix = equal(symbol(work.letter), laid_out(work.chain.matrix))
    yield display([matrix, equal(left, call("det", shifted), factored)])


def _roots(work: Work) -> Steps:
    """The imaginary unit prints as I, which is the identity matrix here."""
    is_free = not {"I", "i"} & set(work.model.region.symbols)

    def renamed(maths: Maths) -> Maths:
        return (
            symbol("i") if is_free and maths == symbol("I") else maths._replace(parts=tuple(map(renamed, maths.parts)))
        )

    yield "Its roots are:"
    roots = enumerate(work.ask("eigenvalues").entries, 1)
    yield mapped(display(equal(subscript("λ", k), x) for k, x in roots), renamed)


def _descending(polynomial: Sequence[Any], name: str) -> Maths:
    powers = [None, symbol(name), *(power(symbol(name), k) for k in range(2, len(polynomial)))]
    return combination([*zip(polynomial, powers, strict=True)][::-1])


def _fitted(name: str, form: Any, letter: str) -> Steps:
    """With distinct eigenvalues, the constants solve a Vandermonde system."""
    clock, factors, parts = form.recurrence.clock, form.recurrence.factors, dict(form.components)
    constants, roots = [subscript(letter, k + 1) for k in range(len(factors))], [-factor[0] for factor in factors]

    def growth(root: Any) -> Term:
        time = formulas.symbol(clock.name)
        return call("exp", root * time) if clock.is_continuous else power(root, time)

    steady = ZERO if clock.is_continuous else ONE
    terms = (c if root == steady else product(c, growth(root)) for c, root in zip(constants, roots, strict=True))
    yield f"For {name}:"
    yield display(
        [
            *(
                equal(combination(zip((r**n for r in roots), constants, strict=True)), form.term(n))
                for n in range(len(roots))
            ),
            *(equal(c, parts[x][0][0] if x in parts else 0) for c, x in zip(constants, factors, strict=True)),
            equal(total(terms), form),
        ]
    )
