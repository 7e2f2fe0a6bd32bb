"""Storm's exact and parametric solvers as a peer."""

from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import stormpy
from stormpy import developer, environments

from benchmarks.timing import best_time
from exactmarkov.core.budget import each_within

CAP = 75  # Seconds for all of Storm's solvers on one question, in this order.
SOLVERS = ("topological", "eigen", "elimination")

developer.set_log_level(developer.LogLevel.ERR)


class Timed(NamedTuple):
    name: str
    seconds: float
    answer: list[str]


def load(path: Path, *, is_parametric: bool) -> Any:
    return stormpy.build_model_from_drn[stormpy.RationalFunction if is_parametric else stormpy.Rational](str(path))


def solved(model: Any, formula: str, solver: str) -> Timed:
    """The value at the initial state, or for the formula `stationary` at every state."""
    environment = environments.exact()
    environment.solver().set_linear_equation_solver_type(getattr(environments.EquationSolverType, solver.upper()))
    if formula == "stationary":
        task, states = partial(stormpy.analysis.compute_steady_state_distribution, model), range(model.nr_states)
    else:
        (question,) = stormpy.parse_properties(formula)
        task, states = partial(stormpy.model_checking, model, question, only_initial_states=True), model.initial_states
    seconds, result = best_time(partial(task, environment=environment), budget=0.3)
    return Timed(solver, seconds, [str(result.get_value(state)) for state in states])


def fastest(model: Any, formula: str) -> Timed | None:
    """The best of the solvers that finish, if any. Each is stopped once it has lost, or the time is used up."""
    best, end = None, monotonic() + CAP
    for solver in SOLVERS:
        cap = min(end - monotonic(), 1 + 1.2 * best.seconds if best else CAP)
        if cap < 1:
            break
        (found,) = each_within(cap, partial(solved, model, formula), [solver], lambda *_: None)
        if found and (best is None or found.seconds < best.seconds):
            best = found
    return best
