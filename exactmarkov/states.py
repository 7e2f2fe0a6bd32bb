"""State labels. Labels are never positions; one that is not found as given is matched as text."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeAlias

from exactmarkov.errors import InvalidInput, listed, quoted, unknown

Label: TypeAlias = Any  # Anything hashable.


class States:
    """Distinct labels in a fixed order."""

    def __init__(self, labels: Iterable[Label]) -> None:
        self.labels = tuple(labels)

    @classmethod
    def distinct(cls, labels: Iterable[Label]) -> States:
        """States from labels that a user gave."""
        states = cls(labels)
        for position, label in enumerate(states.labels):
            _require_label(label)
            if not str(label).strip():
                raise InvalidInput(f"state number {position + 1} has a blank label; give it a name")
        for position, label in enumerate(states.labels):
            if states._by_label[label] != position or states._by_text[str(label)] != position:
                raise InvalidInput(f"the label {quoted(label)} is used twice; give each state its own")
        return states

    @classmethod
    def seen_in(cls, labels: Iterable[Label]) -> States:
        """The labels that occur, in numerical order if all are whole numbers and otherwise alphabetically."""
        seen = {str(label): label for label in dict.fromkeys(map(_require_label, labels))}
        numbered = all(text.removeprefix("-").isdecimal() and len(text) < 100 for text in seen)
        return cls.distinct(seen[text] for text in (sorted(seen, key=int) if numbered else sorted(seen)))

    @cached_property
    def _by_label(self) -> dict[Label, int]:
        return {label: position for position, label in enumerate(self.labels)}

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {str(label): position for position, label in enumerate(self.labels)}

    def find(self, label: Label) -> int | None:
        try:
            position = self._by_label.get(label)
            return self._by_text.get(str(label)) if position is None else position
        except (TypeError, ValueError):  # Unhashable, or an integer too long to print.
            return None

    def find_all(self, labels: list[Label]) -> list[int | None]:
        """`find` for each label, and quick when all are found as given."""
        try:
            return list(map(self._by_label.__getitem__, labels))
        except (KeyError, TypeError):
            return list(map(self.find, labels))

    def position(self, label: Label) -> int:
        position = self.find(label)
        if position is None:
            raise unknown("state", label, self._by_text)
        return position

    def at(self, positions: Iterable[int]) -> States:
        return States(self.labels[position] for position in positions)

    def named(self, positions: Iterable[int]) -> str:
        """A set of states as it should appear in a sentence."""
        return "{" + listed(self.at(positions)) + "}"

    def __getitem__(self, position: int) -> Label:
        return self.labels[position]

    def __iter__(self) -> Iterator[Label]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)


def _require_label(label: Label) -> Label:
    if label is None or not isinstance(label, Hashable) or label != label:
        raise InvalidInput(f"{quoted(label)} cannot label a state; use a name or a number")
    return label
