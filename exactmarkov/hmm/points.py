"""Values for a model's symbols that cannot simply be substituted: complex ones, and centres for derivatives."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from flint import fmpq, fmpq_poly

from exactmarkov.chains.drafts import assignments
from exactmarkov.domains.functions import ZERO, RationalFunction, Scalar, symbol
from exactmarkov.domains.region import Region
from exactmarkov.domains.univariate import as_polynomials
from exactmarkov.errors import InvalidInput, located, unknown
from exactmarkov.hmm.evaluation import require_values
from exactmarkov.hmm.model import HiddenModel
from exactmarkov.reading.reader import Reader

_CIRCLE = fmpq_poly([1, 0, 1])  # i² + 1.


def at_point(model: HiddenModel, at: Any) -> HiddenModel:
    """Real values are substituted, and must be allowed. Complex ones may be any, and ride along with the model."""
    real, point = {}, {}
    for name, cell in assignments(at).items():
        with located(name):
            parts = _complex_parts(cell, frozenset("iIj") - model.symbols)
        if parts is None:
            real[name] = cell
        elif name in model.symbols:
            point[name] = parts
        else:
            raise unknown("symbol", name, sorted(model.symbols))
    there = model.substituted(real) if real else model
    if point:
        require_coordinates(there)
        if tied := sorted(point.keys() & there.chain.region.definitions.keys()):
            raise InvalidInput(f"{tied[0]} follows from the other values by an equation; leave one of them out")
    return replace(there, complex_point=point)


def require_coordinates(model: HiddenModel) -> None:
    """The symbols must be free to move one at a time."""
    for condition in model.chain.region.conditions:
        if condition.relation == "=":
            raise InvalidInput(f"the symbols are tied by {condition}; write the model in symbols that vary freely")


def centre_of(model: HiddenModel, at: Any) -> dict[str, Scalar]:
    """An allowed real value for each symbol, in the order of their names."""
    with located("at"):
        there = model if at is None else at_point(model, at)
    if there.complex_point:
        raise InvalidInput("at: the centre must be real")
    require_coordinates(model)
    require_values(there)
    _ = there.initial  # A stationary start may not be unique there.
    centre = {name: there.chain.region.reduce(symbol(name)) for name in sorted(model.symbols)}
    for name, value in centre.items():
        if isinstance(value, RationalFunction) and value.symbols:
            raise InvalidInput(f"this needs a value for {name}; give it with `at`")
    return centre


def radii_of(given: Any, symbols: Collection[str]) -> dict[str, fmpq]:
    """A radius for each symbol that varies. One bare number is for all of them."""
    with located("radius"):
        is_table = isinstance(given, Mapping) or (isinstance(given, str) and "=" in given)
        radii = {}
        for name, cell in (assignments(given) if is_table else dict.fromkeys(symbols, given)).items():
            if name not in symbols:
                raise unknown("symbol", name, symbols)
            value = Reader(Region(), frozenset()).scalar(cell)
            if not isinstance(value, fmpq) or value <= 0:
                raise InvalidInput(f"that of {name} must be a positive rational number")
            radii[name] = value
        if not radii:
            raise InvalidInput("the model has no symbol to vary")
        return radii


def _complex_parts(cell: Any, units: frozenset[str]) -> tuple[fmpq, fmpq] | None:
    reader = Reader(Region())
    if isinstance(cell, complex) or hasattr(cell, "_mpc_") or getattr(getattr(cell, "dtype", 0), "kind", "") == "c":
        given = [reader.scalar(cell.real), reader.scalar(cell.imag)]
    elif hasattr(cell, "as_real_imag") and cell.is_number and not cell.is_real:
        given = [reader.scalar(part) for part in cell.as_real_imag()]
    else:
        value = reader.scalar(cell)
        if not isinstance(value, RationalFunction) or value.symbols.isdisjoint(units):
            return None
        if len(value.generators) > 1 or value.generators != value.symbols:
            raise InvalidInput("a complex value is written with rationals and i, as in -1 + i/4")
        top, bottom = (part % _CIRCLE for part in as_polynomials(value, *value.symbols))
        if not bottom:
            raise InvalidInput("the value divides by zero")
        product, norm = top * fmpq_poly([bottom[0], -bottom[1]]) % _CIRCLE, bottom[0] ** 2 + bottom[1] ** 2
        given = [product[0] / norm, product[1] / norm]
    real, imaginary = (part if isinstance(part, fmpq) else ZERO for part in given)
    if [real, imaginary] != given:
        raise InvalidInput("the parts of a complex value must be rational")
    return real, imaginary
