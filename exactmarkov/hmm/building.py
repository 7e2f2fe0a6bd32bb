"""The door: an HMM from a chain and what users give for the rest."""

from collections.abc import Mapping
from dataclasses import fields, replace
from itertools import chain
from typing import Any

from exactmarkov.chains import drafts
from exactmarkov.chains.model import Model
from exactmarkov.chains.rounding import REPAIRS, advice, normalized_floats, repaired
from exactmarkov.domains.functions import ONE, ZERO, Scalar
from exactmarkov.domains.scalars import as_written, brief
from exactmarkov.errors import InvalidInput, listed, located, unknown
from exactmarkov.hmm.emissions.base import Categorical, Emissions
from exactmarkov.hmm.emissions.densities import Density, Exponential, Mixture, Poisson
from exactmarkov.hmm.emissions.gaussian import Gaussian
from exactmarkov.hmm.model import HiddenModel
from exactmarkov.reading.labels import read_states
from exactmarkov.reading.layout import rows_of
from exactmarkov.reading.numbers import float_error

FAMILIES: dict[str, type[Emissions]] = {
    "gaussian": Gaussian,
    "poisson": Poisson,
    "exponential": Exponential,
    "mixture": Mixture,
    "density": Density,
}


def family_of(given: Any, alphabet: Any) -> Emissions:
    """A family as given, from a table such as {"family": "poisson", "rates": [1, 2]}, or from a matrix."""
    if not isinstance(given, Emissions | Mapping):
        with located("alphabet"):
            return Categorical(given, None if alphabet is None else read_states(alphabet))
    if alphabet is not None:
        raise InvalidInput("an alphabet goes only with a matrix of emissions")
    if isinstance(given, Emissions):
        return given
    name, options = given.get("family"), {key: value for key, value in given.items() if key != "family"}
    if not isinstance(name, str) or name not in FAMILIES:
        raise unknown("family", name, FAMILIES)
    known = [field.name for field in fields(FAMILIES[name])]
    for key in options.keys() - set(known):
        raise unknown(f"parameter of {name}", key, known)
    if name == "mixture" and isinstance(options.get("components"), list):
        options["components"] = [family_of(component, None) for component in options["components"]]
    try:
        return FAMILIES[name](**options)
    except TypeError:
        raise InvalidInput(f"a parameter is missing; {name} takes {listed(known)}") from None


def build(
    hidden: Model,
    family: Emissions,
    initial: Mapping[int, Any] | None,
    parameters: Any,
    rounded: str | None,
    *,
    initial_emits: bool,
    binary: bool = False,
) -> tuple[HiddenModel, list[str]]:
    """The valid model, and the repairs made. `initial` holds cells by state, or is None for a stationary start."""
    if not isinstance(initial_emits, bool):
        raise InvalidInput("initial_emits is true or false")
    if rounded is not None and rounded not in REPAIRS:
        raise unknown("repair", rounded, REPAIRS)
    # Default ranges are worked out anew, since they depend on every entry of the model.
    reader = drafts.reader_for(parameters, hidden.region.stated(), binary=binary)
    repairs: list[str] = []

    def mended(name: str, law: list[Scalar], cells: list[Any]) -> list[Scalar]:
        total = sum(law, ZERO)
        row = {j: entry for j, entry in enumerate(law) if entry}
        if total == ONE or binary:
            return law
        if total == 100 and name in in_percent:
            repairs.append(f"{name} is in percent")
            return [entry / 100 for entry in law]
        if better := normalized_floats(row, dict(enumerate(cells))):
            reader.allow_for(float_error(cells) * len(cells))
            repairs.append(f"{name} missed 1 by the rounding of floats, and was divided by its sum")
            return [better.get(j, ZERO) for j in range(len(law))]
        if (better := repaired(row, dict(enumerate(cells)), rounded) if rounded else None) is None:
            if fix := advice([(row, dict(enumerate(cells)))]):
                raise InvalidInput(f"{name} sums to {as_written(total)}, not 1. {fix}")
            return law
        repairs.append(f"{name} summed to {as_written(total)}; {rounded} made it {listed(map(brief, better.values()))}")
        return [better.get(j, ZERO) for j in range(len(law))]

    with located("emissions"):
        emissions = family.read(reader, len(hidden))
    in_percent = ["the initial law"]
    if isinstance(family, Categorical) and isinstance(emissions, Categorical):
        if all(sum(row, ZERO) == 100 for row in emissions.rows):
            in_percent += [f"emission row {k + 1}" for k in range(len(hidden))]
        pairs = enumerate(zip(emissions.rows, rows_of(family.rows), strict=True), 1)
        emissions = replace(emissions, rows=[mended(f"emission row {k}", *pair) for k, pair in pairs])
    if isinstance(family, Mixture) and isinstance(emissions, Mixture):
        pairs = enumerate(zip(emissions.weights, rows_of(family.weights), strict=True), 1)
        emissions = replace(emissions, weights=[mended(f"row {k} of the weights", *pair) for k, pair in pairs])
    start = None
    if initial is not None:
        cells = [initial.get(state, 0) for state in range(len(hidden))]
        law = mended("the initial law", reader.scalars(cells, "initial: entry"), cells)
        start = {state: weight for state, weight in enumerate(law) if weight}

    model = HiddenModel(hidden, emissions, start, initial_emits, binary)
    needs = (condition.value for _, condition in emissions.requirements() if condition.relation != "=")
    region = reader.region(chain(hidden.formulas, *(law for _, law in model.laws()), needs))
    if region.find() is None:
        raise InvalidInput("no values of the symbols make every non-zero probability positive; check the signs")
    return replace(model, chain=hidden.on(region)).validated(), repairs
