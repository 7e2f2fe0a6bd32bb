"""Asks that count steps: the law after some number of them, queries about the path, and periods."""

from functools import partial
from typing import overload

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.formulas import ONE, ZERO
from exactmarkov.asks.table import Trait, ask, number_ask
from exactmarkov.asks.types import Formula, LawLike, StateLike, StatesLike, Value, Whole
from exactmarkov.asks.values import Array, Matrix, Quantity, Term, Vector
from exactmarkov.asks.verdicts import Verdict
from exactmarkov.chains.asks import arguments, results
from exactmarkov.chains.finite import FiniteChain
from exactmarkov.chains.maths import equations, queries, structure
from exactmarkov.chains.maths.queries import TRUE, read_query
from exactmarkov.chains.maths.steps import mass_in, step, step_all, stopped_at
from exactmarkov.chains.maths.structure import decide_by_cases, decide_growing, in_every_case
from exactmarkov.core.states import Label
from exactmarkov.errors import InvalidInput


class StepAsks(FiniteChain):
    @ask("numbers", Trait.POWER | Trait.LAW, derivation="powers.matrix_power")
    def transition_matrix(self, n: Whole | Formula = 1) -> Matrix:
        """Pⁿ. A letter for n asks for the closed form.

        >>> Chain("[0.8 0.2; 0.3 0.7]").transition_matrix(2)
        Matrix([7/10, 3/10; 9/20, 11/20])
        >>> Chain("[0.8 0.2; 0.3 0.7]").transition_matrix("n")[0]
        Vector(0: 3/5 + 2/5*(1/2)^n, 1: 2/5 - 2/5*(1/2)^n)
        """
        model, everyone = self.stored, range(len(self.stored))
        results.check_size(len(model), len(model))
        starts: list[Row] = [{state: ONE} for state in everyone]
        if forms := results.evolution(model, starts, n, model.region):
            rows = [{j: forms.entry(i, j) for j in everyone} for i in everyone]
            return results.named(results.matrix(model, rows, forms.region), f"P^{n}")
        steps = arguments.steps(n)
        return results.matrix(model, step_all(model, starts, steps), model.region, equations.power(model, steps))

    @number_ask(Trait.POWER | Trait.PROBABILITY, derivation="powers.law")
    def transition_probability(self, n: Whole | Formula, start: StateLike, end: StateLike) -> Quantity:
        """The probability of being in `end`, n steps after `start`.

        >>> Chain("[.8 .2; .3 .7]").transition_probability(2, start=0, end=1)
        Fraction(3, 10)
        """
        model = self.stored
        i, j = arguments.state(model, start, "start"), arguments.state(model, end, "end")
        labels = model.states.at([i, j]).labels
        if forms := results.evolution(model, [{i: ONE}], n, model.region):
            return results.named(Quantity((), (forms.entry(0, j),), forms.region, labels=labels), f"P^{n}")
        steps = arguments.steps(n)
        value = step(model, {i: ONE}, steps).get(j, ZERO)
        return Quantity((), (value,), model.region, equations.power(model, steps), labels)

    @overload
    def distribution(self, n: Whole | Formula, initial: LawLike | None = ..., state: None = None) -> Vector: ...
    @overload
    def distribution(self, n: Whole | Formula, initial: LawLike | None = ..., *, state: StateLike) -> Value: ...
    @number_ask(Trait.POWER | Trait.LAW, derivation="powers.law")
    def distribution(self, n: Whole | Formula, initial: LawLike | None = None, state: StateLike | None = None) -> Array:
        """The law after n steps, or the expected counts if `initial` holds counts. `initial` may be one state.

        >>> Chain("[3/4 1/4; 1/6 5/6]").distribution(1, initial=[8, 2])
        Vector(0: 19/3, 1: 11/3)
        """
        model, given = self.stored, self.default_initial if initial is None else initial
        if given is None:
            raise InvalidInput("distribution needs `initial`: a starting law, counts, or one state")
        position = arguments.optional_state(model, state, "state")
        start, region = arguments.weights(model, given, "initial", counts=True)
        if forms := results.evolution(model, [start], n, region):
            law = {j: forms.entry(0, j) for j in range(len(model))}
            return results.named(results.one_or_all(model, position, law, forms.region, results.UNNAMED), f"x{n}")
        steps = arguments.steps(n)
        definition = equations.distribution(model, start, steps)
        return results.one_or_all(model, position, step(model, start, steps), region, definition)

    @number_ask(Trait.PRODUCT | Trait.PROBABILITY, derivation="powers.first_passage")
    def first_passage_probability(self, start: StateLike, targets: StatesLike, n: Whole | Formula) -> Quantity:
        """The probability of first being in a target at step n exactly. Time 0 counts.

        >>> Chain("[1 0 0; 1/3 1/6 1/2; 0 0 1]").first_passage_probability(start=1, targets=[2], n=2)
        Fraction(1, 12)
        """
        model = self.stored
        origin, goal = arguments.state(model, start, "start"), set(arguments.state_set(model, targets, "targets"))
        stopped = stopped_at(model, goal)
        if forms := results.evolution(stopped, [{origin: ONE}], n, model.region):
            return results.named(Quantity((), (forms.observed(partial(mass_in, goal)),), forms.region), f"f({n})")
        return Quantity((), (mass_in(goal, step(stopped, {origin: ONE}, arguments.steps(n))),), model.region)

    @number_ask()
    def generating_function(self, start: StateLike, end: StateLike, z: str | Formula = "z") -> Quantity:
        """The sum over n of zⁿ times the probability of being in `end`, n steps after `start`.

        >>> Chain("[.8 .2; .3 .7]").generating_function(start=0, end=1)
        2*z/(5*(1 - z)*(2 - z))
        """
        model = self.stored
        return results.series(model, arguments.state(model, start, "start"), {arguments.state(model, end, "end")}, z)

    @number_ask()
    def first_passage_generating_function(
        self, start: StateLike, targets: StatesLike, z: str | Formula = "z"
    ) -> Quantity:
        """The sum over n of zⁿ times the probability of first being in a target at step n. Time 0 counts.

        >>> Chain("[1-p p; 0 1]", convention="rows").first_passage_generating_function(0, [1])
        p*z/(p*z - z + 1)
        """
        model = self.stored
        origin, goal = arguments.state(model, start, "start"), set(arguments.state_set(model, targets, "targets"))
        return results.series(stopped_at(model, goal), origin, goal, z)

    @number_ask(derivation="powers.query")
    def query(self, text: str, initial: LawLike | None = None) -> Quantity:
        """A probability, mean or variance about the path, such as `P(X3 = b | X0 = a)`, `E(X1 + X2)` or `Var(X1)`.

        `initial` is needed only if the value depends on it. Raises `Undefined` if the condition has probability 0.

        >>> Chain("[.8 .2; .3 .7]").query("P(X2 = 1 | X0 = 0)")
        Fraction(3, 10)
        """
        if not isinstance(text, str):
            raise InvalidInput("a query is text, such as 'P(X2 = a | X0 = b)'")
        model, given = self.stored, self.default_initial if initial is None else initial
        query = read_query(text, model.states)
        start, region = (
            (None, model.region) if given is None else arguments.weights(model, given, "initial", counts=False)
        )
        value, moments, region = queries.evaluate(model, query, start, region)
        joint = "P(event and condition)" if query.kind == "P" else "E(value; condition)"
        term = Term(1 / moments.mass, joint, moments.first)
        conditional = query.kind != "Var" and query.given != TRUE and moments.mass != ONE
        definition = equations.direct(text, "the rule of conditioning", lambda: term if conditional else None)
        return Quantity((), (value,), region, definition)

    @ask("numbers", derivation="classes.period")
    def period(self, state: StateLike | None = None) -> int:
        """The gcd of the possible return times of a state, or of an irreducible chain.

        Raises `Undefined` for a state that cannot return.

        >>> Chain("[0 1; 1 0]").period()
        2
        """
        return in_every_case(
            self.stored, partial(structure.period, state=arguments.optional_state(self.stored, state, "state"))
        )

    @ask("classes", derivation="classes.period")
    def cyclic_classes(self, state: StateLike | None = None) -> tuple[tuple[Label, ...], ...]:
        """The sets that a state's class, or an irreducible chain, visits in turn.

        >>> Chain("[0 1; 1 0]").cyclic_classes()
        ((0,), (1,))
        """
        return self._classes(
            partial(structure.cyclic_classes, state=arguments.optional_state(self.stored, state, "state"))
        )

    @ask("yes/no", derivation="classes.aperiodicity")
    def is_aperiodic(self) -> Verdict:
        """Whether every recurrent class has period 1.

        >>> Chain("[0 1; 1 0]").is_aperiodic()
        fails: The class {0, 1} has period 2: it moves {0} → {1} → …
        """
        return decide_by_cases(self.stored, structure.aperiodicity_flaws, "Every recurrent class has period 1.")

    @ask("yes/no", derivation="classes.aperiodicity")
    def is_regular(self) -> Verdict:
        """Whether the chain is irreducible and aperiodic.

        >>> Chain("[.8 .2; .3 .7]").is_regular()
        holds: The chain is irreducible and aperiodic.
        """
        return decide_growing(self.stored, structure.regularity_flaws, "The chain is irreducible and aperiodic.")

    @ask("yes/no", derivation="powers.matrix_power")
    def has_positive_power(self, n: Whole | Formula) -> Verdict:
        """Whether every entry of Pⁿ is positive.

        >>> Chain("[.8 .2; .3 .7]").has_positive_power(1)
        holds: A path of length 1 leads from every state to every state.
        """
        steps = arguments.steps(n)
        flaws = partial(structure.positive_power_flaws, steps=steps)
        return decide_growing(self.stored, flaws, f"A path of length {steps} leads from every state to every state.")
