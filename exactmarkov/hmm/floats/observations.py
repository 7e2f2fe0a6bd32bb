"""What inference needs of an emission family, and the shapes in which observations may come."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactmarkov.errors import InvalidInput, quoted
from exactmarkov.hmm.floats.compiling import Floats, Indices
from exactmarkov.hmm.observations import saved_sequences
from exactmarkov.reading.observed import is_frame
from exactmarkov.states import States

Run: TypeAlias = list[Any] | tuple[Any, ...] | NDArray[Any]  # Consecutive observations, not yet checked.
Observations: TypeAlias = Run | str | PathLike[str]

CHUNK_ENTRIES = 1 << 14  # Of a table of emissions: few enough to stay in the processor's cache.


class Refused(Exception):
    """An observation cannot be used. Whoever cut the chunk knows its place in the sequence, and reports it."""

    def __init__(self, index: int, reason: str) -> None:
        self.index, self.reason = index, reason

    def placed(self, sequence: Run, offset: int) -> InvalidInput:
        value = sequence[offset + self.index]
        shown = quoted(value.tolist() if isinstance(value, np.generic | np.ndarray) else value)
        return InvalidInput(f"observation number {offset + self.index + 1}, {shown}, {self.reason}")


class Family(ABC):
    """An emission law for each state. A chunk of observations becomes a table [row][state] and a row for each."""

    size = 0  # The number of states.
    shape: tuple[int, ...] = ()  # Of one observation.
    alphabet: States | None = None

    def require_size(self, size: int) -> None:
        if self.size != size:
            raise InvalidInput(f"the emissions are for {self.size} states, not {size}")

    @abstractmethod
    def chunk_length(self) -> int:
        """How many observations to take at once."""

    @abstractmethod
    def log_table(self, chunk: Run) -> tuple[Floats, Indices]:
        """The logarithms of the masses or densities. Raises Refused."""

    @abstractmethod
    def wide_table(self, chunk: Run) -> tuple[Floats, Indices]:
        """The masses or densities as wide numbers. Raises Refused."""

    def is_sequence(self, item: Any) -> bool:
        """Whether `item` is a sequence of observations and cannot be a single one."""
        if isinstance(item, str):
            return not self.shape and len(item.split(maxsplit=1)) != 1
        if not _is_nested(item):
            return False
        return not self.shape or len(item) == 0 or _is_nested(item[0])


def _is_nested(item: object) -> bool:
    return isinstance(item, list | tuple | np.ndarray) and getattr(item, "ndim", 1) > 0


def as_run(observations: Observations, family: Family) -> Run:
    if type(observations) is np.ndarray and observations.ndim:
        # A column is one sequence, as hmmlearn holds it, and not many sequences of one observation.
        is_column = observations.ndim == 2 and observations.shape[1] == 1 and not family.shape
        return observations[:, 0] if is_column else observations
    if isinstance(observations, str):
        return observations.split()
    if isinstance(observations, list | tuple):
        is_column = not family.shape and all(
            type(item) in (list, np.ndarray) and _is_nested(item) and len(item) == 1 for item in observations
        )
        return [item[0] for item in observations] if is_column else observations
    if isinstance(observations, PathLike) or is_frame(observations):
        sequences = saved_sequences(observations, family.alphabet, family.shape[0] if family.shape else None)
        return [*sequences, []] if sequences[1:] else as_run(sequences[0], family)
    if not _is_nested(observations):
        raise InvalidInput(f"observations must be a list, an array, a string or a Path, not {quoted(observations)}")
    if np.ma.is_masked(observations):
        raise InvalidInput("some observations are masked; missing observations are not supported")
    return as_run(np.asarray(observations), family)


def starts_with_sequence(run: Run, family: Family) -> bool:
    if type(run) is np.ndarray and run.dtype.kind not in "OUT":
        return run.ndim == len(family.shape) + 2
    return len(run) > 0 and family.is_sequence(run[0])


def has_later_sequence(run: Run, family: Family) -> bool:
    """Whether the later items show a first lone word to be a sequence of one, as in ["a", "a b"]."""
    return all(isinstance(item, str) or _is_nested(item) for item in run) and any(map(family.is_sequence, run))
