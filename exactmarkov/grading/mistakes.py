"""The value that each common mistake would give. None of this depends on a student's answer."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from flint import fmpq

from exactmarkov.algebra.linear.solver import solve_vector, transposed
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar
from exactmarkov.algebra.numbers.reals import Deferred
from exactmarkov.asks.table import Trait
from exactmarkov.asks.values import Array, Matrix
from exactmarkov.chains.asks import arguments
from exactmarkov.chains.chain import Chain
from exactmarkov.chains.maths.estimation import proportions, totals
from exactmarkov.chains.maths.steps import step
from exactmarkov.chains.queries.quantities import TRUE
from exactmarkov.core.states import Label
from exactmarkov.errors import Error
from exactmarkov.grading.variations import MOST_STEPS_BY_HAND, Asked, Finder, Found, each_entry, value_of
from exactmarkov.io.grammar.reader import Reader
from exactmarkov.io.grammar.syntax import Node
from exactmarkov.problems.spec import ModelSpec


class Mistake(NamedTuple):
    tag: str
    value: Any


class Mistakes:
    """Those for one question. A query that another ask answers too has that ask's, as `plain`, beside its own."""

    def __init__(self, asked: Asked, truth: Any, plain: Asked, plain_truth: Any) -> None:
        self._plain = plain, plain_truth
        self._found = [
            *_found_by([*_SOURCES, *_OTHER_QUESTIONS], *self._plain),
            *_found_by([partial(_other_query, plain), _misread_query], asked, truth),
        ]

    def tagged(self, tags: Container[str]) -> list[Mistake]:
        found, roundings = {}, _found_by(_ROUNDINGS, *self._plain) if "early_rounding" in tags else ()
        for tag, given in (*self._found, *roundings):
            if tag in tags and (value := _value(given)) is not None:
                alike = (value.shape, value.entries) if isinstance(value, Array) else id(value)
                found[tag, alike] = Mistake(tag, value)
        return list(found.values())


def _found_by(finders: Iterable[Finder], asked: Asked, truth: Any) -> Found:
    for finder in finders:
        with suppress(Error, ZeroDivisionError):  # A mistake may well lead to no value at all.
            yield from finder(asked, truth)


def _value(given: Any) -> Any:
    with suppress(Error, ZeroDivisionError):
        return value_of(given) if isinstance(given, Asked) else given
    return None


def _transposed(asked: Asked, truth: Any) -> Found:
    if isinstance(truth, Matrix) and truth.roles[0] != "t":
        yield "transposed", truth.transpose()
    if asked.name == "estimate":  # The counts read the wrong way round.
        yield "transposed", _from_counts(asked, truth, lambda rows: proportions(transposed(rows)))
    if asked.model is None or asked.is_round_trip:
        return
    if asked.has(Trait.PRODUCT):
        yield "transposed", asked.on_rows(transposed)
    elif asked.has(Trait.STATIONARY):  # The eigenvector on the other side.
        yield "transposed", each_entry(truth, lambda _: fmpq(1, len(asked.spec.chain)))
    elif asked.name in ("hitting_time", "absorption_time"):
        times = value_of(asked.changed(start=None))
        if isinstance(truth, Array) and times and all(isinstance(time, Scalar) for time in times.entries):
            model = asked.spec.chain_at(asked.question.at).stored
            away = [model.states.position(label) for label, x in zip(times.states, times.entries, strict=True) if x]
            found = solve_vector({i: model.row(i) for i in away}, dict.fromkeys(away, ONE), transpose=True)
            entries = tuple(found.get(model.states.position(label), ZERO) for (label,) in truth.entry_labels())
            yield "transposed", replace(truth, entries=entries) if len(away) > 1 else None


def _wrong_total(asked: Asked, truth: Any) -> Found:
    def by_all(rows: list[Row]) -> list[Row]:
        total = sum(totals(rows), ZERO)
        return [{j: count / total for j, count in row.items()} for row in rows]

    def by_destination(rows: list[Row]) -> list[Row]:
        return transposed([row or {} for row in proportions(transposed(rows))])

    if asked.name == "estimate":
        yield from (("wrong_total", _from_counts(asked, truth, divided)) for divided in (by_all, by_destination))
    hmm: Any = asked.spec.model if asked.name == "emission_matrix" else None
    for divided in (by_all, by_destination) if hmm and hmm.stored.emitted else ():
        entries = (row.get(y, ZERO) for row in divided(hmm.stored.emitted) for y in range(truth.shape[1]))
        yield "wrong_total", replace(truth, entries=tuple(entries))


def _complement(asked: Asked, truth: Any) -> Found:
    if asked.question.ask.kind == "states" and isinstance(truth, tuple):
        yield "complement", tuple(label for label in asked.spec.chain.states if label not in truth)
    elif asked.is_probability:
        yield "complement", each_entry(truth, lambda value: 1 - value)


def _miscounted(asked: Asked, truth: Any) -> Found:
    if asked.model is None:
        return
    if asked.has(Trait.MEAN_TIME) or asked.name == "mixing_time":
        fewer = each_entry(truth, lambda time: time - 1 if time else time)
        yield "off_by_one_step", fewer
        yield "off_by_one_step", each_entry(truth, lambda time: time + 1 if time else time)
        yield "off_by_one_step", each_entry(truth, lambda time: time + 1)
    if asked.has(Trait.MEAN_TIME):
        yield "missing_plus_one", fewer
        if asked.name != "return_time":
            yield "missing_plus_one", each_entry(truth, lambda _: ZERO)  # k = Qk has no other solution.
    if asked.name == "fundamental_matrix" and isinstance(truth, Matrix):
        pairs: Iterator[Any] = zip(truth.entry_labels(), truth.entries, strict=True)
        yield "missing_plus_one", replace(truth, entries=tuple(visits - int(i == j) for (i, j), visits in pairs))
    if asked.name == "return_time":
        yield "reciprocal", each_entry(truth, lambda time: 1 / time)


def _entrywise(asked: Asked, truth: Any) -> Found:
    if asked.has(Trait.POWER) and asked.model and 1 < (n := asked.steps) <= MOST_STEPS_BY_HAND:
        raised = asked.on_rows(lambda rows: [{j: entry**n for j, entry in row.items()} for row in rows])
        yield "entrywise_power", raised.changed(n=1)


_SOURCES: list[Finder] = [_transposed, _wrong_total, _complement, _miscounted, _entrywise]


def _from_counts(asked: Asked, truth: Any, divided: Callable[[list[Row]], Any]) -> Array:
    counts: Any = asked.spec.model
    table = counts.stored
    rows, pairs = divided(table.all_rows), (map(table.states.position, labels) for labels in truth.entry_labels())
    result: Array = replace(truth, entries=tuple((rows[i] or {}).get(j, ZERO) for i, j in pairs))
    return result


# Questions that get answered instead of the one asked: another time, another state, a condition dropped.

_MOST_OTHERS = 8  # Among more times or states than this, a match at two places would mean little.
_QUERY = re.compile(r"\s*(\w+)\s*[(\[{]([^|]*)(?:\|(.*))?[)\]}]\s*", re.DOTALL)
_TIME = re.compile(r"(?<=\bX)(_?\{?)([0-9]+)")


def without_query(asked: Asked) -> Asked | None:
    """A query that another ask answers too, as that ask, so as to share its mistakes."""
    if asked.name != "query" or (model := asked.model) is None:
        return None
    whole: Any = asked.spec.model_at(asked.question.at).answering(asked.question.ask)
    posed = whole.posed(asked.arguments["text"], asked.arguments.get("initial"))
    query = posed.readings[0]
    if posed.model.states is not whole.chain.stored.states or query.kind not in ("P", "E"):
        return None

    def timed(tree: Node, kind: str) -> tuple[int, list[Label]] | None:
        if tree.kind != kind or tree.parts[0].meaning != "set" or tree.parts[1].kind != "number":
            return None
        labels = list(model.states.labels_at(sorted(tree.parts[0].members)))
        return (int(tree.parts[1].parts[0]), labels) if kind == "hit" or len(labels) == 1 else None

    target, stop, given = timed(query.targets[0], "at"), timed(query.targets[0], "hit"), timed(query.given, "at")
    if isinstance(query.start, int):
        given = (0, [model.states[query.start]]) if query.given == TRUE else None
    if target and given and target[0] > given[0]:
        return asked.changed("transition_probability", n=target[0] - given[0], start=given[1][0], end=target[1][0])
    if stop and given and not given[0] and stop == (1, given[1]):
        return asked.changed("return_time", state=given[1][0])
    if stop and given and not given[0] and stop[0] <= (given[1][0] not in stop[1]):
        return asked.changed("hitting_time", targets=stop[1], start=given[1][0])
    is_law = target and query.given == TRUE and query.start is None
    return asked.changed("distribution", n=target[0], state=target[1][0]) if target and is_law else None


def _other_ask(asked: Asked, truth: Any) -> Found:
    yield from ((tag, asked.changed(ask)) for ask, tag in asked.question.ask.mistaken_for.items())
    if asked.name == "limiting_distribution":
        laws = value_of(asked.changed("stationary_distributions")) or ()
        yield from (("stationary_for_limiting", law) for law in laws[:_MOST_OTHERS])
    if asked.name == "stationary_distribution" and "jump_chain" in asked.spec.asks:
        chain: Any = asked.spec.chain_at(asked.question.at)
        yield "jump_chain", Chain.asks()[asked.name].function(chain.jump_chain(), **asked.arguments)
    if asked.name == "viterbi_path":
        for table in (value_of(asked.changed(ask)) for ask in ("smooth", "filter", "viterbi_table")):
            if isinstance(table, Matrix) and not table.region.free_symbols:
                yield "statewise_path", tuple(max(row.states, key=row.__getitem__) for row in table)


def _other_time(asked: Asked, truth: Any) -> Found:
    if (model := asked.model) is None:
        return
    given = {"n": 1} | asked.arguments if asked.name == "transition_matrix" else asked.arguments
    is_small = len(model) <= _MOST_OTHERS
    for key in given.keys() & {"n", "t", "lag"}:
        time = arguments.whole_number(given[key], key)
        others = {*range(min(time, _MOST_OTHERS)), time + 2} if is_small else set()
        for other in sorted({time - 1, time + 1, *others} - {-1, time}):
            yield "off_by_one_step" if abs(other - time) == 1 else "other_time", asked.changed(**{key: other})
        if is_small and asked.name in ("distribution", "transition_probability"):
            yield "other_time", asked.changed("stationary_distribution", state=given.get("end", given.get("state")))
    if "observations" in given and asked.name != "backward":
        hmm: Any = asked.spec.model
        if step(hmm.stored.chain, hmm.stored.initial, 1) != hmm.stored.initial:
            shifted = hmm.with_stored(replace(hmm.stored, initial_emits=not hmm.stored.initial_emits))
            yield "off_by_one_step", asked._replace(spec=ModelSpec.of(shifted))


def _part_left_out(asked: Asked, truth: Any) -> Found:
    """Of an HMM's trellis: the chance of ending, or the step of a missing observation."""
    if "observations" in asked.arguments:
        hmm: Any = asked.spec.model
        if hmm.stored.final is not None:
            endless = hmm.with_stored(replace(hmm.stored, final=None, partial=True))
            yield "end_left_out", asked._replace(spec=ModelSpec.of(endless))
        sequence, *others = hmm.read_sequences(asked.arguments["observations"])
        if hmm.stored.is_finite and None in sequence and not others:
            seen = hmm.stored.emissions.alphabet.labels_at(y for y in sequence if y is not None)
            yield "gap_dropped", asked.changed(observations=list(seen))


def _other_state(asked: Asked, truth: Any) -> Found:
    given = asked.arguments
    if not given.keys() & {"state", "start", "avoid"}:
        return
    model = asked.spec.chain.stored
    if "start" in given and "end" in given and not asked.is_round_trip:
        yield "swapped_states", asked.changed(start=given["end"], end=given["start"])
    if "avoid" in given:
        yield "swapped_states", asked.changed(targets=given["avoid"], avoid=given["targets"])
    if "start" in given and "targets" in given and len(goal := arguments.state_set(model, given["targets"], "")) == 1:
        yield "swapped_states", asked.changed(start=model.states[goal[0]], targets=[given["start"]])
    for key in given.keys() & {"state", "start", "end"} if len(model) <= _MOST_OTHERS else ():
        for label in model.states:
            if str(label) != str(given[key]):
                is_swap = len(model) == 2 and key == "state"
                yield "swapped_states" if is_swap else "other_state", asked.changed(**{key: label})


def _hitting_or_return(asked: Asked, truth: Any) -> Found:
    given, model = asked.arguments, asked.model
    if asked.name == "return_time":
        yield "hitting_for_return", each_entry(truth, lambda _: ZERO)
        if "state" in given and model and len(model) <= _MOST_OTHERS:
            for start in model.states:
                yield "hitting_for_return", asked.changed("hitting_time", targets=[given["state"]], start=start)
    elif asked.name in ("mean_first_passage_time", "kemeny_constant"):
        if given.get("diagonal") == "return":
            yield "hitting_for_return", asked.changed(diagonal="zero")
        else:
            yield "return_for_hitting", asked.changed(diagonal="return")
    elif asked.name == "hitting_time" and model and isinstance(truth, Array):
        goal = model.states.at(arguments.state_set(model, given["targets"], "targets"))
        back = value_of(asked.changed("return_time", state=goal[0])) if len(goal) == 1 else None
        if back is not None:
            entries = (back.entries[0] if not x or not truth.axes else x for x in truth.entries)
            yield "return_for_hitting", replace(truth, entries=tuple(entries))


def _condition_dropped(asked: Asked, truth: Any) -> Found:
    if "avoid" in asked.arguments:
        yield "condition_dropped", asked.changed(avoid=None)
    if asked.name == "first_passage_probability" and (model := asked.model):  # Being there, not for the first time.
        goal = model.states.at(arguments.state_set(model, asked.arguments["targets"], "targets"))
        law = value_of(asked.changed("distribution", initial=asked.arguments["start"]))
        if law is not None:
            total: Any = sum(x for label, x in zip(law.states, law.entries, strict=True) if label in goal.labels)
            yield "condition_dropped", each_entry(truth, lambda _: total)


def _other_query(plain: Asked, asked: Asked, truth: Any) -> Found:
    if asked.name != "query" or not (found := _QUERY.fullmatch(asked.arguments["text"])):
        return
    kind, target, condition = found.groups()

    def query(target: str, *conditions: str | None) -> Asked | None:
        given = ", ".join(filter(None, conditions))
        return asked.changed(text=f"{kind}({target} | {given})" if given else f"{kind}({target})")

    def moved(text: str, by: int) -> str:
        return _TIME.sub(lambda time: f"{time[1]}{int(time[2]) + by}", text)

    is_power = plain.name == "transition_probability"  # Then `_other_time` has the other powers, and is quicker.
    for by in () if is_power else (-2, -1, 1, 2):
        yield "off_by_one_step" if abs(by) == 1 else "other_time", query(moved(target, by), condition)
    if condition is None:
        return
    if first := min((int(time) for _, time in _TIME.findall(condition)), default=0):  # Counting from time 0.
        yield "other_time", query(target, moved(condition, -first))
    whole: Any = asked.spec.model
    if is_power and "initial" not in asked.arguments and whole.answering(asked.question.ask).default_initial is None:
        return  # Without a law to start from, the rest have no value.
    yield "condition_dropped", query(target)
    parts = re.split(r"(?:,|\band\b|[&∧∩])(?![^{(]*[})])", condition)
    if 1 < len(parts) <= _MOST_OTHERS:
        yield from (("condition_dropped", query(target, *parts[:i], *parts[i + 1 :])) for i in range(len(parts)))
    if asked.is_probability:
        yield "condition_reversed", query(condition, target)
        yield "unnormalized", query(f"({target}) and ({condition})")


def _other_reward(asked: Asked, truth: Any) -> Found:
    given, model = asked.arguments, asked.model
    if asked.name == "long_run_reward" and model:
        size = len(model)
        reward, _ = arguments.rewards(asked.spec.chain_at(asked.question.at).stored, given["rewards"], truth.region)
        yield "unweighted", each_entry(truth, lambda _: sum(reward.values(), ZERO) / size)
    if asked.name != "total_reward":
        return
    if "discount" in given:
        yield "discount_dropped", asked.changed(discount=None)
    if model and "n" not in given and "discount" in given:
        factor = Reader(truth.region).scalar(given["discount"])
        yield "off_by_one_step", each_entry(truth, lambda value: factor * value)  # The first reward is discounted too.
    first = value_of(asked.changed(n=1)) if model else None
    later = value_of(asked.changed(n=asked.steps + 1)) if "n" in given else truth
    if first is not None and later is not None and all(isinstance(x, Scalar | Deferred) for x in later.entries):
        yield "time_zero_left_out", replace(truth, entries=tuple(map(_less, later.entries, first.entries)))


def _less(total: Scalar | Deferred, reward: Any) -> Any:
    return total.through(lambda x: x - reward) if isinstance(total, Deferred) else total - reward


_MISREADINGS = [  # Of a query: the mistake, and how it changes the text.
    ("hitting_for_return", r"\bpassage\b", "hit"),
    ("return_for_hitting", r"\bhit\b", "passage"),
    ("time_zero_counted", r"(\bvisits\b[^|]*?,\s*)1(?=\s*\.\.)", r"\g<1>0"),
    ("time_zero_left_out", r"(\bvisits\b[^|]*?,\s*)0(?=\s*\.\.)", r"\g<1>1"),
    ("time_zero_left_out", r"(\bvisits\s*\((?:\{[^{}]*\}|[^(),]*))\)", r"\1, 1..inf)"),
    ("off_by_one_step", r"(\.\.\s*\w+)(?=\s*\))", r"\1 - 1"),
    ("off_by_one_step", r"(\.\.\s*\w+)(?=\s*\))", r"\1 + 1"),
    ("off_by_one_step", r"\b(wait\s*\([^()]*\)|cover\b)", r"(\1 + 1)"),
    ("off_by_one_step", r"\b(wait\s*\([^()]*\)|cover\b)", r"(\1 - 1)"),
    ("off_by_one_step", r"(?<=\))\s*([<>])=(?=\s*\w+\s*[|)\]])", r" \1"),
    ("off_by_one_step", r"(?<=\))\s*([<>])(?=\s*\w+\s*[|)\]])", r" \1="),
    ("condition_dropped", r"\b(?:hit|passage)\s*\(([^()]*)\)\s*=\s*(\w+)", r"X(\2) in {\1}"),
    ("second_moment", r"^\s*Var(_\w+)?\s*\(([^|]*)(\|.*)?\)\s*$", r"E\1((\2)^2\3)"),
]


def _misread_query(asked: Asked, truth: Any) -> Found:
    for tag, pattern, replacement in _MISREADINGS if asked.name == "query" else ():
        if (text := re.sub(pattern, replacement, asked.arguments["text"])) != asked.arguments["text"]:
            yield tag, asked.changed(text=text)


_OTHER_QUESTIONS: list[Finder] = [
    _other_ask,
    _other_time,
    _part_left_out,
    _other_state,
    _hitting_or_return,
    _condition_dropped,
    _other_reward,
]


# What rounding too early would give: of the matrix, of each step, or of the values in the last line.

_PLACES = (2, 3, 4)
_MOST_STATES_BY_HAND = 12


def _of_the_matrix(asked: Asked, truth: Array, places: int) -> Asked | None:
    def rounded(rows: list[Row]) -> list[Row]:
        rows = [_rounded_row(row, places) for row in rows]
        return rows if asked.has(Trait.PRODUCT) else [row or {} for row in proportions(rows)]

    changed = asked.on_rows(rounded)
    return None if changed.spec.chain.stored.rows == asked.spec.chain.stored.rows else changed


def _of_each_step(asked: Asked, truth: Array, places: int) -> Array | None:
    if not asked.has(Trait.POWER) or not 1 < asked.steps <= MOST_STEPS_BY_HAND:
        return None
    model = asked.spec.chain_at(asked.question.at).stored

    def after(law: Row) -> Row:
        for _ in range(asked.steps - 1):
            law = _rounded_row(step(model, law, 1), places)
        return step(model, law, 1)

    if asked.name == "distribution":
        law = after(dict(enumerate(value_of(asked.changed(n=0, state=None)).entries)))
        labels = truth.axes[0] if truth.axes else [asked.arguments["state"]]
        return replace(truth, entries=tuple(law.get(model.states.position(label), ZERO) for label in labels))
    rows = [after({state: ONE}) for state in range(len(model))]
    result: Array | None = value_of(asked.on_rows(lambda _: rows).changed(n=1))
    return result


def _of_the_last_line(asked: Asked, truth: Array, places: int) -> Array | None:
    if asked.name == "return_time":
        return each_entry(truth, lambda time: 1 / _rounded(1 / time, places))
    if not asked.has(Trait.RECURSION) or not truth.definition or not all(type(x) is fmpq for x in truth.entries):
        return None
    own: list[Any] = [next(iter(truth.definition.equations(*labels))) for labels in truth.entry_labels()]
    sums = (sum((factor * _rounded(value, places) for factor, _, value in each.terms), each.constant) for each in own)
    return replace(truth, entries=tuple(sums))


def _at_each_precision(rounded: Callable[[Asked, Array, int], Any], asked: Asked, truth: Any) -> Found:
    model = asked.model
    if model and isinstance(truth, Array) and max(len(model) ** 2, len(truth.entries)) <= _MOST_STATES_BY_HAND**2:
        yield from (("early_rounding", rounded(asked, truth, places)) for places in _PLACES)


_ROUNDINGS: list[Finder] = [
    partial(_at_each_precision, rounded) for rounded in (_of_the_matrix, _of_each_step, _of_the_last_line)
]


def _rounded(value: Scalar, places: int) -> Scalar:
    return fmpq((value * 10**places + fmpq(1, 2)).floor(), 10**places) if isinstance(value, fmpq) else value


def _rounded_row(row: Row, places: int) -> Row:
    return {j: rounded for j, entry in row.items() if (rounded := _rounded(entry, places))}
