"""Random questions get certificates, and no tampering gets a verdict accepted that brute force contradicts."""

import json
from fractions import Fraction
from itertools import pairwise, product
from math import inf, prod

from hypothesis import given, settings
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.checker.asks import ASKS
from tests import references as brute
from tests.problems.forging import REMOVED, altered, claim_in, document, outcome, places
from tests.strategies import laws, matrices, subsets, symbolic_matrices

ABSENT = "does not exist"


def stationary(matrix):
    if len(brute.recurrent_classes(matrix)) > 1:
        return ABSENT
    equations = [[x - (i == j) for i, x in enumerate(column)] for j, column in enumerate(brute.transpose(matrix))]
    return brute.solve([*equations[1:], [1] * len(matrix)], [0] * (len(matrix) - 1) + [1])


def mixing_time(matrix, epsilon):
    if (law := stationary(matrix)) == ABSENT:
        return ABSENT
    period = brute.period(matrix, next(i for i, weight in enumerate(law) if weight))
    power, n = brute.identity(len(matrix)), 0
    while max(sum(abs(x - y) for x, y in zip(row, law, strict=True)) for row in power) > 2 * epsilon:
        if epsilon < 1 - Fraction(1, period):
            return inf
        power, n = brute.times(power, matrix), n + 1
    return n


BRUTE_FORCE = {
    "communicating_classes": brute.classes,
    "recurrent_classes": brute.recurrent_classes,
    "is_irreducible": lambda matrix: len(brute.classes(matrix)) == 1,
    "has_unique_stationary": lambda matrix: len(brute.recurrent_classes(matrix)) == 1,
    "is_reversible": brute.is_reversible,
    "period": lambda matrix, state: brute.period(matrix, state) or ABSENT,
    "stationary_distribution": stationary,
    "transition_matrix": lambda matrix, n=1: brute.powers(matrix, n)[-1],
    "hitting_probability": brute.hitting_probabilities,
    "hitting_time": brute.hitting_times,
    "mixing_time": mixing_time,
}


def spelled(value):
    if isinstance(value, set | frozenset):
        return sorted(map(spelled, value))
    return value if isinstance(value, bool) else list(map(spelled, value)) if isinstance(value, list) else str(value)


def is_true(data):
    """Whether brute force agrees with the claim, which is read here without the checker."""
    model, claim = data["models"][0]["model"], claim_in(data)
    states, answer = model["states"], claim["answer"]
    matrix = [[Fraction(model["transitions"][i].get(j, 0)) for j in states] for i in states]
    assert all(sum(row) == 1 and min(row) >= 0 for row in matrix)
    readers = {"n": int, "epsilon": Fraction, "state": states.index}
    arguments = {
        name: readers[name](value) if name in readers else list(map(states.index, value))
        for name, value in claim["arguments"].items()
    }
    if claim["ask"] == "period" and not arguments:
        return answer == (str(brute.period(matrix, 0)) if len(brute.classes(matrix)) == 1 else ABSENT)
    truth = BRUTE_FORCE[claim["ask"]](matrix, **arguments)
    if isinstance(truth, set) and answer != ABSENT:
        answer = sorted(sorted({str(states.index(state)) for state in members}) for members in answer)
    is_transposed = claim["ask"] == "transition_matrix" and model["convention"] == "columns"
    return answer == spelled(brute.transpose(truth) if is_transposed else truth)


@st.composite
def arguments_of(draw, ask, size):
    state, targets = st.integers(0, size - 1), draw(subsets(size))
    choices = {
        **dict.fromkeys(["state", "start", "end"], state),
        **dict.fromkeys(["distribution", "initial"], laws(size)),
        "targets": st.just(targets),
        "avoid": subsets(size, 0).map(lambda states: [i for i in states if i not in targets]),
        "n": st.integers(0, 40),
        "epsilon": st.sampled_from(["1/4", "1/20"]),
        "order": st.permutations(range(size)),
        "matrix": matrices(size, size),
        "diagonal": st.sampled_from(["zero", "return"]),
        "text": st.sampled_from(["P(X3 = 0 or X1 != X2 | X2 = 0)", "E(X1 * X4 | X0 = 0)", "Var(X2)"]),
    }
    names = getattr(em.Chain, ask).ask.arguments
    return {name: draw(choices[name]) for name in names if names[name] or name == "initial" or draw(st.booleans())}


@settings(max_examples=300)
@given(st.data(), matrices(largest=4), st.sampled_from(sorted(BRUTE_FORCE)))
def test_no_false_verdict_is_accepted(data, matrix, ask):
    """Evidence from a nearby chain is the most nearly right that false evidence can be."""
    size, draw = len(matrix), data.draw
    nearby = list(matrix)
    nearby[draw(st.integers(0, size - 1))] = draw(laws(size))
    given = {name: value for name, value in draw(arguments_of(ask, size)).items() if name not in ("start", "state")}
    given |= {"state": 0} if ask == "period" else {}
    honest, other = (document(em.Chain(each, convention="rows"), ask, **given) for each in (matrix, nearby))
    assert outcome(honest) == "accepted"
    assert is_true(honest)
    moved = altered(other, ("models", 0, "model"), honest["models"][0]["model"])
    random = draw(st.randoms(use_true_random=True))
    values = [value for each in (honest, other) for _, value in places(each["models"])]
    values += [REMOVED] * 9 + ["fails", "holds", "columns", ABSENT, "inf", "0", "1", "-1", True, False, [], {}]
    for attempt in range(12):
        forgery = moved if attempt % 2 == 0 else honest
        for _ in range(attempt and random.randint(1, 2)):
            if paths := [path for path, _ in places(forgery) if len(path) > 3]:
                forgery = altered(forgery, random.choice(paths), random.choice(values))
        if outcome(forgery) == "accepted":
            assert is_true(forgery) == (claim_in(forgery)["verdict"] == "holds")


@settings(max_examples=400)
@given(st.data(), matrices(), st.sampled_from(sorted(ASKS["chain"])), st.sampled_from(["rows", "columns"]))
def test_the_checker_finds_the_solvers_value_for_every_ask(data, matrix, ask, convention):
    chain = em.Chain(matrix, convention="rows").to_convention(convention)
    certificate = em.certify(chain, ask, **data.draw(arguments_of(ask, len(matrix))))
    if [each["reason"] for each in certificate.uncertified] != ["the start is a transient state"]:
        assert certificate.check().endswith("accepted: 1 shown to hold, 0 shown to fail")


@settings(max_examples=150)
@given(st.data(), matrices(smallest=2, largest=4), st.sampled_from(sorted(ASKS["chain"])))
def test_what_is_certified_of_counts_is_so_however_an_unseen_row_is_filled_in(data, matrix, ask):
    size = len(matrix)
    given, unseen = data.draw(arguments_of(ask, size)), data.draw(st.integers(0, size - 1))
    counts = em.Counts([[0] * size if i == unseen else row for i, row in enumerate(matrix)], convention="rows")
    certificate = em.certify(counts, ask, **given)
    if certificate.verdicts:
        answer = claim_in(json.loads(certificate.to_json()))["answer"]
        assert answer == claim_in(document(em.Chain(matrix, convention="rows"), ask, **given))["answer"]


@settings(max_examples=40)
@given(symbolic_matrices(largest=3), st.data())
def test_identities_are_certified_and_wrong_formulas_refuted(matrix, data):
    chain = em.Chain(matrix, convention="rows", parameters=["0 < p < 1", "0 < q < 1"])
    for ask in ("stationary_distribution", "mean_first_passage_time", "recurrent_classes", "fundamental_matrix"):
        assert outcome(document(chain, ask)) == "accepted"
    question = {"targets": [0], "start": data.draw(st.integers(0, len(matrix) - 1))}
    right = str(chain.hitting_probability(**question))
    for answer, verdict in ((right, "holds"), (f"{right} + (2*p - 1)/1000", "fails")):
        certificate = document(chain, "hitting_probability", **question, answer=answer)
        assert (outcome(certificate), claim_in(certificate)["verdict"]) == ("accepted", verdict)


@given(st.data(), matrices(largest=3), st.lists(st.integers(0, 1), min_size=1, max_size=4), st.booleans())
def test_hidden_models_agree_with_sums_over_paths(data, matrix, seen, initial_emits):
    size = len(matrix)
    emissions, initial = [data.draw(laws(2)) for _ in matrix], data.draw(laws(size))
    hmm = em.HMM(em.Chain(matrix, convention="rows"), emissions, initial, initial_emits=initial_emits)
    first = initial if initial_emits else brute.times([initial], matrix)[0]
    weights = {
        path: first[path[0]]
        * prod(matrix[i][j] for i, j in pairwise(path))
        * prod(emissions[i][y] for i, y in zip(path, seen, strict=True))
        for path in product(range(size), repeat=len(seen))
    }
    path = data.draw(st.sampled_from(sorted(weights)))
    is_best = weights[path] == max(weights.values()) > 0
    claimed = document(hmm, "viterbi_path", observations=seen, answer=list(path))
    assert (outcome(claimed), claim_in(claimed)["verdict"]) == ("accepted", "holds" if is_best else "fails")
    assert claim_in(document(hmm, "likelihood", observations=seen))["answer"] == str(sum(weights.values()))
    for ask in ASKS["hmm"]:
        given = {"path": list(path)} if ask == "joint_probability" else {}
        if "t" in getattr(em.HMM, ask).ask.arguments:
            given["t"] = data.draw(st.none() | st.integers(1, len(seen)))
        assert outcome(document(hmm, ask, observations=seen, **given)) == "accepted"
