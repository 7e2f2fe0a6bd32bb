"""The oracle suite as pytest parameters, and assertions with its tolerances."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import hypothesis
import numpy as np
import pytest

from exactmarkov import oracles
from exactmarkov.chains.chain import Chain
from exactmarkov.errors import InvalidInput, Undefined, quoted
from exactmarkov.hmm.hmm import HMM
from exactmarkov.oracles.case import Case, Outcome, reply_of, value_reply
from exactmarkov.oracles.quantities import HMM_QUANTITIES, QUANTITIES
from exactmarkov.oracles.suite import Selection, Sizes, matches

_NEEDED = {"hitting_probability": ["targets"], "hitting_time": ["targets"], "distribution": ["n", "initial"]}
_MATRICES = ("fundamental_matrix", "absorption_probability")


def oracle_cases(
    quantity: str | Iterable[str] | None = None,
    family: str | Iterable[str] | None = None,
    size: Sizes = None,
    seed: int | Iterable[int] = 0,
    *,
    path: str | PathLike[str] | None = None,
    known_failures: Iterable[str] = (),
) -> pytest.MarkDecorator:
    """Parametrise a test's `case` over the suite, or over the files at `path`. Known failures are expected to fail."""
    if path is None:
        cases = oracles.generate(quantity, family, size, seed)
    else:
        cases = Selection.of(quantity, family, size).filtered(oracles.load(path))
    patterns = [known_failures] if isinstance(known_failures, str) else list(known_failures)

    def marks(case: Case) -> list[pytest.MarkDecorator]:
        return [pytest.mark.xfail(reason=f"known failure: {each}") for each in patterns if matches(case.id, each)]

    return pytest.mark.parametrize("case", [pytest.param(case, id=case.id, marks=marks(case)) for case in cases])


def assert_passes(case: Case, implementation: Any, tier: str = "strict") -> None:
    """Call a function with the case's input, by name and as lists of floats, and judge what it returns or raises.

    In place of the function, give a module, object or dict that has one for each quantity. The test is skipped if
    there is none, if it raises `NotImplementedError`, or if the case is not in the tier.
    """
    __tracebackhide__ = True
    is_one = callable(implementation) and not hasattr(implementation, case.quantity)
    library = {case.quantity: implementation} if is_one else implementation
    if not isinstance(library, Mapping) and not any(hasattr(library, quantity) for quantity in QUANTITIES):
        raise InvalidInput(f"{quoted(library)} is no function, and has none that is named after a quantity")
    raised: list[Exception] = []
    outcome = case.skipped_in(tier) or case.judge(reply_of(library, case.quantity, case.arguments(), raised), tier)
    if outcome.status == "skip":
        pytest.skip(outcome.reason)
    _require(case.id, outcome, *raised)


def assert_agrees(model: Chain | HMM, quantity: str, value: Any, tier: str = "strict", **arguments: Any) -> None:
    """Assert that a float result is right for the model. States are positions in it; a matrix is in its convention.

    The model's own labels are used in `arguments`. Under `tier="basic"`, a model that is too ill-conditioned to have
    a tolerance would show nothing: Hypothesis is told to draw another, and elsewhere it raises `Undefined`.

    >>> assert_agrees(Chain("[.8 .2; .3 .7]"), "stationary_distribution", [0.5, 0.4])
    Traceback (most recent call last):
    AssertionError: stationary_distribution fails the basic tier: value[0] is 0.5, not 0.6 ± 6e-14
    """
    __tracebackhide__ = True
    if quantity in ("gradient", "estimate"):
        raise InvalidInput(f"{quantity} is judged on a case's own input; use oracle_cases and assert_passes")
    needed = ["observations"] if quantity in HMM_QUANTITIES else _NEEDED.get(quantity, [])
    if missing := [name for name in needed if name not in arguments]:
        raise TypeError(f"{quantity} needs the argument {missing[0]}")
    case = oracles.case_for(model, quantity, **arguments)
    if quantity in _MATRICES and (model.chain if isinstance(model, HMM) else model).convention == "columns":
        value = np.array(value_reply(value)["value"], object).T
    outcome = case.judge(value_reply(value), tier)
    if outcome.status == "skip":
        if hypothesis.currently_in_test_context():
            hypothesis.reject()
        raise Undefined(f"{quantity} cannot be judged: {outcome.reason}")
    _require(quantity, outcome)


def _require(spec: str, outcome: Outcome, cause: Exception | None = None) -> None:
    __tracebackhide__ = True
    if outcome.status == "fail":
        raise AssertionError(f"{spec} fails the {outcome.tier} tier: {outcome.reason}") from cause
