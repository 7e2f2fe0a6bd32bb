"""The recursions at one fixed precision, for those who want the floats, mpmath numbers or balls themselves."""

from collections.abc import Callable
from functools import partial
from typing import Any

from exactmarkov.algebra.numbers.arithmetic import Analytic, Multiprecision
from exactmarkov.algebra.numbers.reals import bits_for
from exactmarkov.errors import Undefined, unknown
from exactmarkov.hmm.exact import evaluation, recursions, viterbi
from exactmarkov.hmm.exact.evaluation import turns_between
from exactmarkov.hmm.observations import read_sequences, single_sequence
from exactmarkov.hmm.stored import StoredHMM

_TABLES: dict[str, Callable[[recursions.Trellis, range], Any]] = {
    "forward": recursions.forward,
    "backward": recursions.backward,
    "filter": recursions.filtered,
    "smooth": recursions.smoothed,
}


def evaluate(model: StoredHMM, name: str, observations: Any, kind: str, digits: int) -> Any:
    tables = dict(_TABLES)
    if not model.complex_point:
        tables["viterbi_table"] = partial(viterbi.table, model.region)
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
