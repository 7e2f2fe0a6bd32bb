"""Labelling results on the way out, in the model's convention."""

from collections.abc import Mapping, Sequence

from exactmarkov import limits
from exactmarkov.chains.model import Model
from exactmarkov.domains.functions import ZERO
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import Entry, Special
from exactmarkov.values import Array, Definition, Matrix, Quantity, Vector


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
