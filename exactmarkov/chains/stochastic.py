"""Whether a matrix is a chain at all. These checks work on any square matrix, held in a `Model` as written."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import compress, count

from exactmarkov.chains.model import Model, is_stated_positive
from exactmarkov.domains.conditions import Condition, undefined_when
from exactmarkov.domains.functions import ONE, ZERO, RationalFunction
from exactmarkov.domains.scalars import as_written, brief
from exactmarkov.verdict import Flaw, Verdict, decide


def is_stochastic(model: Model) -> Verdict:
    flaws = (flaw for check in (sign_flaws, sum_flaws) for flaw in check(model))
    return decide(model.region, flaws, f"No entry is negative, and every {line_word(model)} sums to 1.")


def preserves_counts(model: Model) -> Verdict:
    """Whether one step keeps the total of every count vector, which is so just when each state's line sums to 1."""

    def flaws() -> Iterator[Flaw]:
        for flaw in sum_flaws(model):
            state, total = flaw.facts["state"], brief(flaw.facts["sum"])
            yield flaw._replace(explanation=f"{flaw.explanation} One unit in state {state} becomes a total of {total}.")

    success = f"Every {line_word(model)} sums to 1, so a step keeps the total of any count vector."
    if any(model.region.may_allow(flaw.when) for flaw in sign_flaws(model)):
        success += " The entries are not all probabilities, though: see is_stochastic."
    return decide(model.region, flaws(), success)


def line_word(model: Model) -> str:
    """What the user calls the entries that leave one state."""
    return model.convention.removesuffix("s")


def line_name(model: Model, state: int) -> str:
    return f"{line_word(model)} {state + 1} (state {model.states[state]})"


def sum_flaws(model: Model) -> Iterator[Flaw]:
    for state, total in model.determined.rows_not_summing_to_one():
        name = line_name(model, state)
        facts = {line_word(model): model.states[state], "state": model.states[state], "sum": total}
        explanation = f"{name[0].upper()}{name[1:]} sums to {as_written(total)}, not 1."
        yield Flaw.unequal(explanation, facts, total, ONE)


def sign_flaws(model: Model) -> Iterator[Flaw]:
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


def _entry_flaw(model: Model, i: int, j: int, problem: str, when: Condition) -> Flaw:
    row, column = (i, j) if model.convention == "rows" else (j, i)
    entry, source, destination = model.row(i)[j], model.states[i], model.states[j]
    place = f"row {row + 1}, column {column + 1} (from {source} to {destination})"
    facts = {"entry": (source, destination), "value": entry}
    return Flaw(f"The entry {as_written(entry)} in {place} {problem}.", facts, when)
