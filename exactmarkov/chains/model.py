"""A chain as it is stored: exactly, sparsely and by source state, whatever convention it was written in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from exactmarkov import graph
from exactmarkov.domains.functions import RationalFunction
from exactmarkov.domains.region import Region
from exactmarkov.errors import Undetermined, Varies
from exactmarkov.linalg.solver import Row
from exactmarkov.states import States


@dataclass(frozen=True, eq=False)
class Model:
    """A row holds the entries that are not zero throughout the region. It is None if the data left it undetermined."""

    states: States
    rows: Sequence[Row | None]
    region: Region
    convention: str = "rows"  # Only for results and messages.

    def __len__(self) -> int:
        return len(self.rows)

    def row(self, state: int) -> Row:
        row = self.rows[state]
        if row is None:
            raise Undetermined(
                f"this needs the transitions from state {self.states[state]}, which the data never leave; "
                "give the estimate that state's row, or pseudocounts"
            )
        return row

    @cached_property
    def all_rows(self) -> list[Row]:
        return [self.row(state) for state in range(len(self))]

    @cached_property
    def classes(self) -> list[list[int]]:
        """The communicating classes, ordered by their first states."""
        return sorted(graph.components(self.all_rows))

    @cached_property
    def recurrent_classes(self) -> list[list[int]]:
        return [members for members in self.classes if graph.is_closed(members, self.row)]

    @cached_property
    def transient_states(self) -> list[int]:
        recurrent = {state for members in self.recurrent_classes for state in members}
        return [state for state in range(len(self)) if state not in recurrent]

    @cached_property
    def absorbing_states(self) -> list[int]:
        return [members[0] for members in self.recurrent_classes if len(members) == 1]

    @cached_property
    def formulas(self) -> list[RationalFunction]:
        """The distinct entries that have symbols."""
        entries = (entry for row in self.rows if row for entry in row.values())
        return list(dict.fromkeys(entry for entry in entries if isinstance(entry, RationalFunction)))

    @cached_property
    def generic_region(self) -> Region:
        """Where every entry is an edge. Formulas that rest on the graph are valid there."""
        region = self.region.excluding_zeros(self.formulas, "the chain's graph changes")
        if region is not self.region and not region.may_allow():
            raise Varies("no allowed value makes all the non-zero entries positive at once; give values with `at`")
        return region

    def on(self, region: Region) -> Model:
        """The model on a part of its region. Raises ZeroDivisionError if an entry is undefined there."""
        reduced = {formula: region.reduce(formula) for formula in self.formulas}
        kept = {formula: value for formula, value in reduced.items() if not region.is_zero(value)}

        def restricted(row: Row) -> Row:
            entries = ((j, kept.get(x) if isinstance(x, RationalFunction) else x) for j, x in row.items())
            return {j: entry for j, entry in entries if entry is not None}

        rows = [row and restricted(row) for row in self.rows] if reduced else self.rows
        return replace(self, rows=rows, region=region)
