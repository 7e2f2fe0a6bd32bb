"""The package's own `HMM` for the arguments of a case."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from exactmarkov.chains.chain import Chain
from exactmarkov.hmm.hmm import HMM


def hmm_of(matrix: Any, initial: Any, emissions: Mapping[str, Any], parameters: Sequence[str] = ()) -> HMM:
    family = emissions["probabilities"] if emissions["family"] == "categorical" else emissions
    return HMM(Chain(matrix, convention="rows"), family, initial, parameters=list(parameters) or None)


def moving_hmm(model: Mapping[str, Any], direction: Mapping[str, Any]) -> HMM:
    """The model plus t times a direction, where t is a symbol that stays near 0."""
    reach = Fraction(1)

    def moved(value: Any, step: Any) -> Any:
        nonlocal reach
        if isinstance(step, Mapping):
            return {**value, **{key: moved(value[key], step[key]) for key in step}}
        if isinstance(step, list):
            return [moved(*pair) for pair in zip(value, step, strict=True)]
        if value and step:
            reach = min(reach, abs(value / step))
        return f"{value} + ({step})*t" if step else value

    parts = moved(model, direction)
    return hmm_of(parts["matrix"], parts["initial"], parts["emissions"], [f"-{reach} < t < {reach}"])
