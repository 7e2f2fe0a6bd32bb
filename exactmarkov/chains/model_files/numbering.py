"""A model as the writers of both formats need it: numbered states, names that both accept, and entries as text."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from exactmarkov.algebra.linear.sparse import Row, SparseRows
from exactmarkov.algebra.numbers.formulas import Scalar, atoms_in, symbols_in
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core.states import Label
from exactmarkov.errors import InvalidInput, listed


class Outline(NamedTuple):
    rows: SparseRows
    sets: Mapping[str, Sequence[int]]  # With `init` first.
    rewards: Mapping[str, Row]
    symbols: Sequence[str]

    @classmethod
    def of(cls, model: StoredChain, start: Sequence[Label]) -> Self:
        """Both formats number the states, so any other labels become sets of one state. Both need an initial state."""
        states, rows = model.states, model.determined
        named = {"init": (), **model.named_sets} | ({"init": start} if start else {})
        sets: dict[str, list[int]] = {}
        for name, members in named.items():
            would_be_comment = "#" in name or "//" in name
            sets[_new_name(name, named | sets) if would_be_comment else name] = states.positions(list(members))
        sets["init"] = sets["init"] or [0]
        if list(map(str, states)) != list(map(str, range(len(states)))):
            for position, label in enumerate(states):
                sets[_new_name(str(label), sets)] = [position]
        rewards: dict[str, Row] = {}
        for name, reward in model.named_rewards.items():
            reduced = {states.position(label): model.region.reduce(value) for label, value in reward.items()}
            rewards[_new_name(name, rewards)] = {state: value for state, value in sorted(reduced.items()) if value}
        values = [*rows.values, *(value for reward in rewards.values() for value in reward.values())]
        if atoms := atoms_in(values):
            raise InvalidInput(f"these formats hold only rational functions, not {listed(atoms)}")
        return cls(rows, sets, rewards, sorted(symbols_in(values)))

    def texts(self, text_of: Callable[[Scalar], str]) -> Iterator[list[tuple[int, str]]]:
        """For each state, its ends in order, with their entries."""
        texts, (starts, ends) = list(map(text_of, self.rows.values)), self.rows.graph
        for first, last in pairwise(starts):
            yield sorted(zip(ends[first:last], map(texts.__getitem__, self.rows.codes[first:last]), strict=True))

    def names_by_state(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for name, members in self.sets.items():
            for state in members:
                found.setdefault(state, []).append(name)
        return found


def _new_name(text: str, taken: Mapping[str, object]) -> str:
    name = re.sub(r"[^A-Za-z0-9_]", "_", text)
    name = name if name[:1].isalpha() else f"s_{name}"
    return name if name not in taken and name != "deadlock" else _new_name(f"{name}_{len(taken)}", taken)
