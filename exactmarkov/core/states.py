"""State labels. Labels are never positions; one that is not found as given is matched as text."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeAlias
from unicodedata import normalize

from exactmarkov.errors import InvalidInput, listed, quoted, unknown

Label: TypeAlias = Any  # Anything hashable.


class States:
    """Distinct labels in a fixed order."""

    def __init__(self, labels: Iterable[Label]) -> None:
        self.labels = tuple(labels)
        self._are_positions = isinstance(labels, range) and labels == range(len(labels))  # Then no index is needed.

    @classmethod
    def distinct(cls, labels: Iterable[Label]) -> States:
        """States from labels that a user gave."""
        states = cls(labels)
        if set(map(type, states)) == {int} and states.labels == tuple(range(len(states))):
            return cls(range(len(states)))
        for position, label in enumerate(states.labels):
            _require_label(label)
            if not str(label).strip():
                raise InvalidInput(f"state number {position + 1} has a blank label; give it a name")
        for position, label in enumerate(states.labels):
            if states._by_label[label] != position or states._by_text[_text(label)] != position:
                raise InvalidInput(f"the label {quoted(label)} is used twice; give each state its own")
        return states

    @classmethod
    def seen_in(cls, labels: Iterable[Label]) -> States:
        """The labels that occur, in numerical order if all are whole numbers and otherwise alphabetically."""
        given = list(labels)
        kinds = set(map(type, given))
        if kinds == {int}:
            return cls.distinct(sorted(set(given)))
        seen = {_text(label): label for label in dict.fromkeys(given if kinds == {str} else map(_require_label, given))}
        numbered = all(text.removeprefix("-").isdecimal() and len(text) < 100 for text in seen)
        return cls.distinct(seen[text] for text in (sorted(seen, key=int) if numbered else sorted(seen)))

    @cached_property
    def _by_label(self) -> dict[Label, int]:
        return {label: position for position, label in enumerate(self.labels)}

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {_text(label): position for position, label in enumerate(self.labels)}

    def find(self, label: Label) -> int | None:
        try:
            if self._are_positions:
                return self._find_position(label)
            position = self._by_label.get(label)
            return self._by_text.get(_text(label)) if position is None else position
        except (TypeError, ValueError):  # Unhashable, or an integer too long to print.
            return None

    def _find_position(self, label: Label) -> int | None:
        position = hash(label)  # That of any number equal to a small integer is the integer.
        if not (0 <= position < len(self.labels) and label == position):
            text = str(label)
            position = int(text) if text.isdecimal() and str(int(text)) == text else len(self.labels)
        return position if position < len(self.labels) else None

    def find_all(self, labels: list[Label]) -> list[int | None]:
        """`find` for each label, and quick when all are found as given."""
        if self._are_positions and set(map(type, labels)) == {int} and min(labels) >= 0 and max(labels) < len(self):
            return list(labels)
        try:
            return list(map(self._by_label.__getitem__, labels))
        except (KeyError, TypeError):
            return list(map(self.find, labels))

    def position(self, label: Label) -> int:
        position = self.find(label)
        if position is None:
            raise unknown("state", label, self._by_text)
        return position

    def positions(self, labels: list[Label]) -> list[int]:
        found: list[Any] = self.find_all(labels)
        return list(map(self.position, labels)) if None in found else found

    def at(self, positions: Iterable[int]) -> States:
        return (
            self
            if isinstance(positions, range) and positions == range(len(self))
            else States(self.labels_at(positions))
        )

    def labels_at(self, positions: Iterable[int]) -> tuple[Label, ...]:
        return tuple(positions if self._are_positions else map(self.labels.__getitem__, positions))

    def named(self, positions: Iterable[int]) -> str:
        """A set of states as it should appear in a sentence."""
        return "{" + listed(self.at(positions)) + "}"

    def __getitem__(self, position: int) -> Label:
        return self.labels[position]

    def __iter__(self) -> Iterator[Label]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)


def _text(label: Label) -> str:
    """An accented letter may be saved as one character or as two."""
    return normalize("NFC", str(label))


def _require_label(label: Label) -> Label:
    if label is None or not isinstance(label, Hashable) or label != label:
        raise InvalidInput(f"{quoted(label)} cannot label a state; use a name or a number")
    return label
