"""Chains that are built entry by entry: from counts, from rates, or from the blocks of a partition."""

from dataclasses import replace

from exactmarkov.algebra.numbers.entries import Special
from exactmarkov.algebra.numbers.formulas import ZERO
from exactmarkov.chains.asks import arguments
from exactmarkov.chains.maths.estimation import totals
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.report.blocks import display, equal, show, table
from exactmarkov.report.derivations.work import Steps, Work, by_source, laid_out
from exactmarkov.report.maths import Term, quotient, row, symbol, total
from exactmarkov.report.results import model_table


def counts(work: Work) -> Steps:
    yield "Count how often each state is followed by each. Let n(i) be the total of the transitions out of state i."
    yield from _totals(work, work.counts.stored)


def estimate(work: Work) -> Steps:
    yield "The maximum-likelihood estimate divides each count by n(i), the total of those out of its source i."
    observed, pseudocounts = work.counts.stored, work.given.get("pseudocounts")
    if pseudocounts is not None:
        if work.counts.order > 1:
            yield "The pseudocount is first added to each transition between tuples that overlap."
            return
        yield model_table(observed)
        yield "First add the pseudocounts:"
        rows = zip(observed.all_rows, work.counts.read_pseudocounts(pseudocounts), strict=True)
        observed = replace(observed, rows=[{j: a.get(j, ZERO) + b.get(j, ZERO) for j in {*a, *b}} for a, b in rows])
    yield from _totals(work, observed)
    work, sums = replace(work, model=replace(observed, convention=work.result.convention)), totals(observed.all_rows)
    result = by_source(work.result)
    for i in (i for i in work.everyone if not sums[i]):
        is_given = result[i][0] is not Special.UNDETERMINED
        yield f"State {work.path([i])} is never left, so its row is {'as supplied' if is_given else 'undetermined'}."

    def share(i: int, j: int) -> Term:
        return quotient(work.p(i, j), sums[i]) if sums[i] else result[i][j]

    yield f"Divide, with {'a row' if work.model.convention == 'rows' else 'a column'} for each source:"
    yield show(symbol("P"), work.grid(work.everyone, work.everyone, share), laid_out(work.result))


def _totals(work: Work, observed: StoredChain) -> Steps:
    yield model_table(observed)
    rows = enumerate(zip(observed.all_rows, totals(observed.all_rows), strict=True))
    yield display(equal(work.entry("n", i), total(row.get(j, ZERO) for j in work.everyone), n) for i, (row, n) in rows)


def jumps(work: Work) -> Steps:
    yield (
        "State i is left at the total rate q(i). A stay there lasts 1/q(i) on average, and ends with a jump to j with "
        "probability Q(i → j)/q(i)."
    )
    rates = totals(work.model.all_rows)
    rows = (total(x for _, x in sorted(row.items())) for row in work.model.all_rows)
    yield display(equal(work.entry("q", i), row, rates[i]) for i, row in enumerate(rows))
    if not all(rates):
        yield "A stay in a state with no rate never ends. The jump chain keeps a 1 on the diagonal there."
    if work.name == "jump_chain":
        shares = work.grid(
            work.everyone,
            work.everyone,
            lambda i, j: quotient(work.p(i, j), rates[i]) if work.p(i, j) else int(i == j and not rates[i]),
        )
        yield show(symbol("P"), shares, laid_out(work.result))
    elif any(rates):
        yield display(equal(work.entry("m", i), quotient(1, rate), 1 / rate) for i, rate in enumerate(rates) if rate)


def lumping(work: Work) -> Steps:
    yield (
        "Add up each state's probabilities of moving into each block. The partition is lumpable if the states of a "
        "block all have the same sums, and these are then the rows of the lumped chain."
    )
    blocks = arguments.partition(work.model, work.given["partition"])

    def into(state: int, block: list[int]) -> Term:
        terms = [work.p(state, j) for j in block if work.p(state, j)]
        return row(*equal(total(terms), sum(terms, ZERO))) if len(terms) > 1 else total(terms)

    order = [state for block in blocks for state in block]
    labels = work.model.states.at(order).labels
    yield table("from \\ into", labels, list(map(work.named, blocks)), lambda i, j: into(order[i], blocks[j]))


def reordering(work: Work) -> Steps:
    yield "Reordering lists the rows and the columns alike in the new order. Each transition keeps its probability."
    yield model_table(work.model)
    yield "In the new order that is:"
    yield model_table(work.model, arguments.order(work.model, work.given["order"]))
