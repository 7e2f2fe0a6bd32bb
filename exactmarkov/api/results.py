"""Labelling results on the way out, in the model's convention."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from exactmarkov import limits
from exactmarkov.chains.model import Model
from exactmarkov.domains.functions import ZERO
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import Entry, Special
from exactmarkov.values import Array, Definition, Matrix, Quantity, Vector

_MOST_WRITTEN = 1000  # Entries in an answer that someone writes out.


def vector(
    model: Model,
    values: Mapping[int, Entry],
    region: Region,
    definition: Definition | None = None,
    over: Sequence[int] | None = None,
) -> Vector:
    over = range(len(model)) if over is None else over
    return Vector((model.states.at(over),), tuple(values.get(i, ZERO) for i in over), region, definition)


def one_or_all(
    model: Model, state: int | None, values: Mapping[int, Entry], region: Region, definition: Definition
) -> Array:
    if state is None:
        return vector(model, values, region, definition)
    return Quantity((), (values.get(state, ZERO),), region, definition, (model.states[state],))


def by_start(
    model: Model,
    start: int | Sequence[int],
    values: Mapping[int, Entry],
    region: Region,
    definition: Definition,
    stops: Sequence[int],
) -> Array:
    """The value from one start, or a vector over several. Those at the `stops` are known beforehand."""
    if isinstance(start, int):
        return one_or_all(model, start, values, region, definition)
    found = vector(model, values, region, definition, start)
    if len(found) > _MOST_WRITTEN:
        return found
    absorbing = [state for state in start if (model.rows[state] or {}).keys() <= {state}]
    evident = (frozenset(model.states.labels_at(each)) for each in (stops, [*stops, *absorbing]))
    return replace(found, evident=tuple(evident))


def matrix(
    model: Model,
    rows: Sequence[Mapping[int, Entry] | None],
    region: Region,
    definition: Definition | None = None,
    over: tuple[Sequence[int], Sequence[int]] | None = None,
) -> Matrix:
    """A matrix from a row for each source. `over` gives the sources and destinations, if they are not all states."""
    sources, destinations = over or (range(len(model)),) * 2
    check_size(len(sources), len(destinations))
    entries = tuple(Special.UNDETERMINED if row is None else row.get(j, ZERO) for row in rows for j in destinations)
    result = Matrix((model.states.at(sources), model.states.at(destinations)), entries, region, definition)
    return result if model.convention == "rows" else result.transpose()


def check_size(height: int, width: int) -> None:
    limits.MATRIX_ENTRIES.check(height * width, f"a {height:,} × {width:,} matrix")
