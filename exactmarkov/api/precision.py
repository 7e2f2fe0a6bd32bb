"""The recursions at one fixed precision, for those who want the floats, mpmath numbers or balls themselves."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from exactmarkov.domains.arithmetic import Analytic, Multiprecision
from exactmarkov.domains.reals import bits_for
from exactmarkov.errors import Undefined, located, unknown
from exactmarkov.hmm import evaluation, recursions, viterbi
from exactmarkov.hmm.branch import turns_between
from exactmarkov.hmm.model import HiddenModel
from exactmarkov.hmm.observations import read_sequences, single_sequence, unread_sequences

_TABLES: dict[str, Callable[[recursions.Trellis, range], Any]] = {
    "forward": recursions.forward,
    "backward": recursions.backward,
    "filter": recursions.filtered,
    "smooth": recursions.smoothed,
}


_IN_FLOATS = ("log_likelihood", "filter", "smooth", "viterbi_path", "viterbi_log_probability", "gradient")


class Approximation(NamedTuple):
    value: Any


def in_floats(fast: Any, model: HiddenModel, name: Any, observations: Any) -> Any:
    """One result of the model's float64 or complex128 form, as plain lists and numbers."""
    if name not in (known := [each for each in _IN_FLOATS if hasattr(fast, each)]):
        raise unknown("quantity", name, known)
    with located("observations"):
        sequences = unread_sequences(observations, model.emissions)
    value = getattr(fast, name)(sequences if sequences[1:] else sequences[0])
    return value.to_dict() if name == "gradient" else value.tolist() if hasattr(value, "tolist") else value


def printed(value: Any, digits: int) -> Any:
    """mpmath numbers and balls as text, which they would otherwise round to their library's global precision."""
    if isinstance(value, list):
        return [printed(entry, digits) for entry in value]
    if hasattr(value, "context"):
        return value.context.nstr(value, digits)
    return value.str(digits) if hasattr(value, "str") else str(value)


def evaluate(model: HiddenModel, name: str, observations: Any, kind: str, digits: int) -> Any:
    tables = dict(_TABLES)
    if not model.complex_point:
        tables["viterbi_table"] = lambda trellis, times: viterbi.decode(trellis, model.region, times).table
    if name not in (known := ["likelihood", "log_likelihood", *tables]):
        raise unknown("ask", name, known)
    if kind not in ("mpmath", "balls"):
        raise unknown("arithmetic", kind, ["mpmath", "balls"])
    evaluation.require_values(model)

    def run(arithmetic: Analytic) -> Any:
        if name in tables:
            sequence = single_sequence(observations, model.emissions, binary=model.binary)
            return tables[name](recursions.trellis_of(model, arithmetic, sequence), range(1, len(sequence) + 1))
        sequences = read_sequences(observations, model.emissions, binary=model.binary)
        likelihood = partial(recursions.joint_likelihood, model, sequences=sequences)
        value = likelihood(arithmetic)
        if name == "likelihood":
            return value
        if arithmetic.is_zero(value):
            return float("-inf")
        if not model.complex_point:
            return arithmetic.function("log")(value)
        log = arithmetic.function("log")(value) if kind == "mpmath" else evaluation.any_log(value)
        return log + arithmetic.pi * 2j * turns_between(evaluation.phase_of(model, likelihood), float(log.imag))

    if kind == "mpmath":
        try:
            return run(Multiprecision(bits_for(digits), model.complex_point))
        except ZeroDivisionError:
            raise Undefined("a formula of the model has a pole at these values") from None
    with evaluation.balls_for(model, bits_for(digits)) as arithmetic:
        return run(arithmetic)
