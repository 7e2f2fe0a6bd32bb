"""Listing the states in another order: P' = S P Sᵀ, where (Sx)[a] = x[order[a]]."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from exactmarkov.chains.balance import stationarity_flaws
from exactmarkov.chains.model import Model
from exactmarkov.chains.stationary import law_on
from exactmarkov.chains.steps import step
from exactmarkov.domains.functions import ZERO
from exactmarkov.domains.scalars import brief
from exactmarkov.linalg.solver import Row, transposed
from exactmarkov.verdict import Flaw


def moved(vector: Row, order: Sequence[int]) -> Row:
    """Sx."""
    return {a: vector[i] for a, i in enumerate(order) if i in vector}


def reorder(model: Model, order: Sequence[int]) -> Model:
    place = {i: a for a, i in enumerate(order)}
    rows = [model.rows[i] for i in order]
    reordered = [row and dict(sorted((place[j], entry) for j, entry in row.items())) for row in rows]
    return replace(model, states=model.states.at(order), rows=reordered)


def entry_flaws(model: Model, order: Sequence[int], claimed: Model) -> Iterator[Flaw]:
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


def prediction_flaws(model: Model, order: Sequence[int], claimed: Model, counts: Row) -> Iterator[Flaw]:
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


def moved_law_flaws(model: Model, order: Sequence[int], claimed: Model) -> Iterator[Flaw]:
    """Where Sπ fails to be stationary for P', for each extreme stationary law π of P."""
    claimed = claimed.on(model.region)
    for members in model.recurrent_classes:
        for flaw in stationarity_flaws(claimed, moved(law_on(model, members), order)):
            yield flaw._replace(explanation=f"The reordered law is not stationary for the matrix. {flaw.explanation}")


def _slip(model: Model, order: Sequence[int], claimed: Model) -> str:
    """The common mistake, if any, that gives the claimed matrix."""
    inverse = sorted(range(len(order)), key=order.__getitem__)
    slips = {
        "It is the transpose of S P Sᵀ.": transposed(reorder(model, order).all_rows),
        "It is Sᵀ P S, the opposite reordering.": reorder(model, inverse).all_rows,
        "Only the source states were reordered.": [model.row(i) for i in order],
        "Only the destination states were reordered.": [moved(row, order) for row in model.all_rows],
    }
    return next((f" {words}" for words, rows in slips.items() if rows == claimed.all_rows), "")
