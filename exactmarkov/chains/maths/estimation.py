"""From observed transition counts to an estimate, P(i → j) = N(i → j) / Σₖ N(i → k), and auditing one.

A count table is held in a `StoredChain` too: its rows are by source state, with counts for entries.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from flint import fmpq

from exactmarkov.algebra.linear.solver import add_multiple, transposed
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.entries import brief
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar
from exactmarkov.algebra.regions.conditions import Condition
from exactmarkov.asks.verdicts import Flaw, Verdict, all_of, decide
from exactmarkov.chains.maths.checks import is_stochastic, line_word
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.errors import InvalidInput


def count_transitions(sequences: Sequence[Sequence[int]], size: int) -> list[Row]:
    pairs: Counter[tuple[int, int]] = Counter()
    for sequence in sequences:
        pairs.update(pairwise(sequence))
    rows: list[Row] = [{} for _ in range(size)]
    for (i, j), count in sorted(pairs.items()):
        rows[i][j] = fmpq(count)
    return rows


def totals(rows: Sequence[Row]) -> list[Scalar]:
    return [sum(row.values(), ZERO) for row in rows]


def proportions(counts: Sequence[Row]) -> list[Row | None]:
    pairs = zip(counts, totals(counts), strict=True)
    return [{j: count / total for j, count in row.items()} if total else None for row, total in pairs]


def estimate(table: StoredChain, pseudocounts: Sequence[Row], supplied: Mapping[int, Row]) -> StoredChain:
    counts = [dict(row) for row in table.all_rows]
    for row, extra in zip(counts, pseudocounts, strict=False):
        add_multiple(row, ONE, extra)
    rows = proportions(counts)
    for state, row in supplied.items():
        if table.row(state):
            raise InvalidInput(f"rows: the data determine state {table.states[state]}; supply only states never left")
        rows[state] = row
    return replace(table, rows=rows)


def audit(table: StoredChain, claimed: StoredChain) -> Verdict:
    """Four checks of a matrix that is said to be the table's estimate. Undetermined rows are left out of the sums."""
    stated = replace(claimed, rows=[{i: ONE} if row is None else row for i, row in enumerate(claimed.rows)])

    def check(flaws: Iterator[Flaw], success: str) -> Verdict:
        return decide(claimed.region, flaws, success)

    parts = {
        "layout": check(_layout_flaws(table, claimed), "Sources and destinations are not swapped."),
        "denominators": check(_denominator_flaws(table, claimed), "Each count is divided by its source's total."),
        "sums": is_stochastic(stated),
        "totals": check(_total_flaws(table, claimed), "The source totals reproduce the destination totals."),
    }
    unseen = [state for state, row in enumerate(claimed.rows) if row is None]
    rest = f" The rows of {table.states.named(unseen)} are undetermined." if unseen else ""
    return all_of(parts, f"The layout, denominators, sums and totals are all right.{rest}")


def _layout_flaws(table: StoredChain, claimed: StoredChain) -> Iterator[Flaw]:
    given, right = _filled(claimed.rows), _filled(proportions(table.all_rows))
    from_swapped = _filled(proportions(transposed(table.all_rows)))
    slips = {
        f"The matrix is transposed: it does not have a {line_word(claimed)} for each source.": transposed(right),
        "The count table was read with its sources and destinations swapped.": from_swapped,
    }
    for explanation, rows in slips.items():
        if given == rows != right:
            yield Flaw(explanation, {"convention": claimed.convention})


def _denominator_flaws(table: StoredChain, claimed: StoredChain) -> Iterator[Flaw]:
    sources, destinations = totals(table.all_rows), totals(transposed(table.all_rows))
    for i, (counts, given) in enumerate(zip(table.all_rows, claimed.rows, strict=True)):
        source = table.states[i]
        if (given is None) != (not counts):
            explanation = (
                f"State {source} was left {brief(sources[i])} times, so its row is not undetermined."
                if counts
                else f"State {source} was never left, so the data give it no row: not zeros, and not a guess."
            )
            yield Flaw(explanation, {"state": source})
        for j in sorted(counts.keys() | given.keys()) if counts and given is not None else ():
            count, found = counts.get(j, ZERO), (given or {}).get(j, ZERO)
            if found != count / sources[i]:
                slips = {"the destination's total": destinations[j], "the grand total": sum(sources, ZERO)}
                slip = next(
                    (f", which divides by {name}" for name, by in slips.items() if count == found * by != 0), ""
                )
                yield Flaw(
                    f"P({source} → {table.states[j]}) should be {brief(count)} out of {brief(sources[i])}, "
                    f"but is {brief(found)}{slip}.",
                    {"entry": (source, table.states[j]), "expected": count / sources[i], "found": found},
                    Condition(found - count / sources[i], "!="),
                    found,
                )


def _total_flaws(table: StoredChain, claimed: StoredChain) -> Iterator[Flaw]:
    predicted: Row = {}
    for total, row in zip(totals(table.all_rows), _filled(claimed.rows), strict=True):
        add_multiple(predicted, total, row)
    for j, observed in enumerate(totals(transposed(table.all_rows))):
        found = predicted.get(j, ZERO)
        if found != observed:
            yield Flaw.unequal(
                f"The source totals lead to {brief(found)} in state {table.states[j]}, but {brief(observed)} arrived.",
                {"state": table.states[j], "expected": observed, "found": found},
                found,
                observed,
            )


def _filled(rows: Sequence[Row | None]) -> list[Row]:
    return [row or {} for row in rows]
