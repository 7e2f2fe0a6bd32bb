"""The exact checks of a matrix: that it is a chain, and its balance, reorderings and lumpings."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, count, pairwise
from math import prod

from exactmarkov.algebra import graph
from exactmarkov.algebra.linear.solver import add_multiple, transposed
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.entries import as_written, brief, operand
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, RationalFunction
from exactmarkov.algebra.regions.conditions import Condition, undefined_when
from exactmarkov.asks.verdicts import Flaw, Verdict, decide
from exactmarkov.chains.maths.stationary import law_on
from exactmarkov.chains.maths.steps import step
from exactmarkov.chains.maths.stored import StoredChain, is_stated_positive
from exactmarkov.core.states import States
from exactmarkov.errors import shortened

# Whether a matrix is a chain at all. These checks work on any square matrix, held in a `StoredChain` as written.


def is_stochastic(model: StoredChain) -> Verdict:
    flaws = (flaw for check in (sign_flaws, sum_flaws) for flaw in check(model))
    return decide(model.region, flaws, f"No entry is negative, and every {line_word(model)} sums to 1.")


def preserves_counts(model: StoredChain) -> Verdict:
    """Whether one step keeps the total of every count vector, which is so just when each state's line sums to 1."""

    def flaws() -> Iterator[Flaw]:
        for flaw in sum_flaws(model):
            state, total = flaw.facts["state"], brief(flaw.facts["sum"])
            yield flaw._replace(explanation=f"{flaw.explanation} One unit in state {state} becomes a total of {total}.")

    success = f"Every {line_word(model)} sums to 1, so a step keeps the total of any count vector."
    if any(model.region.may_allow(flaw.when) for flaw in sign_flaws(model)):
        success += " The entries are not all probabilities, though: see is_stochastic."
    return decide(model.region, flaws(), success)


def line_word(model: StoredChain) -> str:
    """What the user calls the entries that leave one state."""
    return model.convention.removesuffix("s")


def line_name(model: StoredChain, state: int) -> str:
    return f"{line_word(model)} {state + 1} (state {model.states[state]})"


def sum_flaws(model: StoredChain) -> Iterator[Flaw]:
    for state, total in model.determined.rows_not_summing_to_one():
        name = line_name(model, state)
        facts = {line_word(model): model.states[state], "state": model.states[state], "sum": total}
        explanation = f"{name[0].upper()}{name[1:]} sums to {as_written(total)}, not 1."
        yield Flaw.unequal(explanation, facts, total, ONE)


def sign_flaws(model: StoredChain) -> Iterator[Flaw]:
    rows, seen = model.determined, set()
    doubtful = {code for code, entry in enumerate(rows.values) if isinstance(entry, RationalFunction) or entry < ZERO}
    for edge in compress(count(), map(doubtful.__contains__, rows.codes)) if doubtful else ():
        i, j, entry = bisect_right(rows.graph.starts, edge) - 1, rows.graph.ends[edge], rows.values[rows.codes[edge]]
        if not isinstance(entry, RationalFunction):
            yield _entry_flaw(model, i, j, "is negative", Condition(entry, "<"))
            continue
        doubtful.remove(rows.codes[edge])
        if entry not in seen:
            seen.add(entry)
            yield from (_entry_flaw(model, i, j, "can be undefined", when) for when in undefined_when(entry))
            if not is_stated_positive(entry, model.region):
                yield _entry_flaw(model, i, j, "can be negative", Condition(entry, "<"))


def _entry_flaw(model: StoredChain, i: int, j: int, problem: str, when: Condition) -> Flaw:
    row, column = (i, j) if model.convention == "rows" else (j, i)
    entry, source, destination = model.row(i)[j], model.states[i], model.states[j]
    place = f"row {row + 1}, column {column + 1} (from {source} to {destination})"
    facts = {"entry": (source, destination), "value": entry}
    return Flaw(f"The entry {as_written(entry)} in {place} {problem}.", facts, when)


# Stationarity (πP = π), detailed balance (πᵢPᵢⱼ = πⱼPⱼᵢ) and reversibility (Kolmogorov's cycle criterion).


def distribution_flaws(model: StoredChain, law: Row) -> Iterator[Flaw]:
    for state, weight in law.items():
        if isinstance(weight, RationalFunction) or weight < 0:
            label = model.states[state]
            explanation = f"This is not a distribution: it gives state {label} the negative weight {brief(weight)}."
            yield Flaw(explanation, {"state": label, "value": weight}, Condition(weight, "<"))
    total = sum(law.values(), ZERO)
    if total != ONE:
        explanation = f"This is not a distribution: its entries sum to {brief(total)}, not 1."
        yield Flaw.unequal(explanation, {"sum": total}, total, ONE)


def stationarity_flaws(model: StoredChain, law: Row) -> Iterator[Flaw]:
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


def detailed_balance_flaws(model: StoredChain, law: Row, letter: str = "P") -> Iterator[Flaw]:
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


def reversibility_flaws(model: StoredChain, weight: str = "probability") -> Iterator[Flaw]:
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


def _cycle_flaw(model: StoredChain, walk: list[int], weight: str) -> Flaw:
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


# Listing the states in another order: P' = S P Sᵀ, where (Sx)[a] = x[order[a]].


def moved(vector: Row, order: Sequence[int]) -> Row:
    """Sx."""
    return {a: vector[i] for a, i in enumerate(order) if i in vector}


def reorder(model: StoredChain, order: Sequence[int]) -> StoredChain:
    place = {i: a for a, i in enumerate(order)}
    rows = [model.rows[i] for i in order]
    reordered = [row and dict(sorted((place[j], entry) for j, entry in row.items())) for row in rows]
    return replace(model, states=model.states.at(order), rows=reordered)


def entry_flaws(model: StoredChain, order: Sequence[int], claimed: StoredChain) -> Iterator[Flaw]:
    truth = reorder(model, order)
    slip = _slip(model, order, claimed) if claimed.all_rows != truth.all_rows else ""
    for a, (right, given) in enumerate(zip(truth.all_rows, claimed.all_rows, strict=True)):
        for b in sorted(right.keys() | given.keys()):
            expected, found = right.get(b, ZERO), given.get(b, ZERO)
            if expected != found:
                source, destination = truth.states[a], truth.states[b]
                row, column = (a, b) if model.convention == "rows" else (b, a)
                yield Flaw.unequal(
                    f"P' = S P Sᵀ breaks in row {row + 1}, column {column + 1}: P({source} → {destination}) = "
                    f"{brief(expected)}, but the matrix has {brief(found)}.{slip}",
                    {"entry": (source, destination), "expected": expected, "found": found},
                    expected,
                    found,
                )


def prediction_flaws(model: StoredChain, order: Sequence[int], claimed: StoredChain, counts: Row) -> Iterator[Flaw]:
    """Where P'(Sx) differs from S(Px)."""
    left, right = step(claimed, moved(counts, order), 1), moved(step(model, counts, 1), order)
    for a, label in enumerate(claimed.states):
        found, expected = left.get(a, ZERO), right.get(a, ZERO)
        if found != expected:
            yield Flaw.unequal(
                f"P'(Sx) = S(Px) breaks at state {label}: the left is {brief(found)} and the right {brief(expected)}.",
                {"state": label, "left": found, "right": expected},
                found,
                expected,
            )


def moved_law_flaws(model: StoredChain, order: Sequence[int], claimed: StoredChain) -> Iterator[Flaw]:
    """Where Sπ fails to be stationary for P', for each extreme stationary law π of P."""
    claimed = claimed.on(model.region)
    for members in model.recurrent_classes:
        for flaw in stationarity_flaws(claimed, moved(law_on(model, members), order)):
            yield flaw._replace(explanation=f"The reordered law is not stationary for the matrix. {flaw.explanation}")


def _slip(model: StoredChain, order: Sequence[int], claimed: StoredChain) -> str:
    """The common mistake, if any, that gives the claimed matrix."""
    inverse = sorted(range(len(order)), key=order.__getitem__)
    slips = {
        "It is the transpose of S P Sᵀ.": transposed(reorder(model, order).all_rows),
        "It is Sᵀ P S, the opposite reordering.": reorder(model, inverse).all_rows,
        "Only the source states were reordered.": [model.row(i) for i in order],
        "Only the destination states were reordered.": [moved(row, order) for row in model.all_rows],
    }
    return next((f" {words}" for words, rows in slips.items() if rows == claimed.all_rows), "")


# Merging states. A partition is lumpable if all the states of a block move to each block alike.

Partition = Sequence[Sequence[int]]


def lumpability_flaws(model: StoredChain, blocks: Partition) -> Iterator[Flaw]:
    rows = _to_blocks(model, blocks)
    for first, *others in blocks:
        for other in others:
            for block in sorted(rows[first].keys() | rows[other].keys()):
                left, right = rows[first].get(block, ZERO), rows[other].get(block, ZERO)
                if left != right:
                    a, b = model.states[first], model.states[other]
                    yield Flaw.unequal(
                        f"The probability of moving into {model.states.named(blocks[block])} is {brief(left)} "
                        f"from state {a}, but {brief(right)} from state {b}.",
                        {"pair": (a, b), "block": model.states.at(blocks[block]).labels, "left": left, "right": right},
                        left,
                        right,
                    )


def lumped(model: StoredChain, blocks: Partition) -> StoredChain:
    rows = _to_blocks(model, blocks)
    labels = States.distinct("+".join(map(str, model.states.at(block))) for block in blocks)
    return StoredChain(
        labels, [dict(sorted(rows[block[0]].items())) for block in blocks], model.region, model.convention
    )


def _to_blocks(model: StoredChain, blocks: Partition) -> list[Row]:
    block_of = {state: number for number, block in enumerate(blocks) for state in block}
    merged: list[Row] = [{} for _ in range(len(model))]
    for total, row in zip(merged, model.all_rows, strict=True):
        for j, entry in row.items():
            total[block_of[j]] = total.get(block_of[j], ZERO) + entry
    return merged
