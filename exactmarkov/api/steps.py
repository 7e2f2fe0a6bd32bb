"""Asks about a given number of steps."""

from typing import Any

from exactmarkov.api import arguments, results
from exactmarkov.api.base import HasModel
from exactmarkov.asks import ask, number_ask
from exactmarkov.chains import equations, paths
from exactmarkov.chains.events import TRUE, read_query
from exactmarkov.chains.steps import first_passage, step, step_all
from exactmarkov.domains.functions import ONE, ZERO
from exactmarkov.errors import InvalidInput
from exactmarkov.states import Label
from exactmarkov.values import Array, Matrix, Quantity, Term


class StepAsks(HasModel):
    @ask("numbers")
    def transition_matrix(self, n: int | str = 1) -> Matrix:
        """Pⁿ.

        >>> Chain("[0.8 0.2; 0.3 0.7]").transition_matrix(2)
        Matrix([7/10, 3/10; 9/20, 11/20])
        """
        model, steps = self._model, arguments.steps(n)
        results.check_size(len(model), len(model))
        rows = step_all(model, [{state: ONE} for state in range(len(model))], steps)
        return results.matrix(model, rows, model.region, equations.power(model, steps))

    @number_ask
    def transition_probability(self, n: int | str, start: Label, end: Label) -> Array:
        """The probability of being in `end`, n steps after `start`."""
        model, steps = self._model, arguments.steps(n)
        i, j = arguments.state(model, start, "start"), arguments.state(model, end, "end")
        value = step(model, {i: ONE}, steps).get(j, ZERO)
        return Quantity((), (value,), model.region, equations.power(model, steps), model.states.at([i, j]).labels)

    @number_ask
    def distribution(self, n: int | str, initial: Any = None, state: Label = None) -> Array:
        """The law after n steps, or the expected counts if `initial` holds counts. `initial` may be one state.

        >>> Chain("[3/4 1/4; 1/6 5/6]").distribution(1, initial=[8, 2])
        Vector(0: 19/3, 1: 11/3)
        """
        model, steps = self._model, arguments.steps(n)
        given = self._initial if initial is None else initial
        if given is None:
            raise InvalidInput("distribution needs `initial`: a starting law, counts, or one state")
        position = None if state is None else arguments.state(model, state, "state")
        start, region = arguments.weights(model, given, "initial", counts=True)
        definition = equations.distribution(model, start, steps)
        return results.one_or_all(model, position, step(model, start, steps), region, definition)

    @number_ask
    def first_passage_probability(self, start: Label, targets: Any, n: int | str) -> Array:
        """The probability of first being in a target at step n exactly. Time 0 counts."""
        model = self._model
        origin, goal = arguments.state(model, start, "start"), set(arguments.state_set(model, targets, "targets"))
        return Quantity((), (first_passage(model, origin, goal, arguments.steps(n)),), model.region)

    @number_ask
    def query(self, text: str, initial: Any = None) -> Array:
        """A probability, mean or variance about the path, such as `P(X3 = b | X0 = a)`, `E(X1 + X2)` or `Var(X1)`.

        `initial` is needed only if the value depends on it. Raises `Undefined` if the condition has probability 0.
        """
        if not isinstance(text, str):
            raise InvalidInput("a query is text, such as 'P(X2 = a | X0 = b)'")
        model, given = self._model, self._initial if initial is None else initial
        query = read_query(text, model.states)
        start, region = (
            (None, model.region) if given is None else arguments.weights(model, given, "initial", counts=False)
        )
        value, moments, region = paths.evaluate(model, query, start, region)
        joint = "P(event and condition)" if query.kind == "P" else "E(value; condition)"
        term = Term(1 / moments.mass, joint, moments.first)
        conditional = query.kind != "Var" and query.given != TRUE and moments.mass != ONE
        definition = equations.direct(text, "the rule of conditioning", lambda: term if conditional else None)
        return Quantity((), (value,), region, definition)
