"""A verdict on a region of the parameters agrees with the verdicts at its points, the boundary included."""

import itertools
import pickle
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov import samplers
from exactmarkov.algebra.numbers.entries import to_text
from exactmarkov.asks.values import Array
from exactmarkov.problems.answers import answer
from exactmarkov.problems.problem import read_question
from exactmarkov.problems.spec import ModelSpec

GRID = [Fraction(k, 4) for k in range(5)]
RANGES = [(low, high) for low, high in itertools.combinations_with_replacement(GRID, 2)]
ROWS = ["1-p, p, 0", "0, 1-q, q", "p, 0, 1-p", "p/2, q/2, 1-p/2-q/2", "0, 0, 1", "p*q, 1-p*q, 0", "1/2, 0, 1/2"]
WEIGHTS = ["1", "p", "q", "1-p", "p+q", "1/2"]
OF_THE_GRAPH = [{"ask": name} for name in ("is_irreducible", "is_reversible", "recurrent_classes", "transient_states")]
OF_CHAINS = [
    *OF_THE_GRAPH,
    {"ask": "is_aperiodic"},
    {"ask": "period", "state": 0},
    {"ask": "stationary_distribution", "state": 0},
    {"ask": "hitting_probability", "targets": [2], "start": 0},
    {"ask": "hitting_time", "targets": [1], "start": 0},
    {"ask": "limiting_distribution", "start": 0},
    {"ask": "transition_probability", "n": 2, "start": 0, "end": 1},
    {"ask": "is_stationary", "distribution": [0, 0, 1]},
]
rows = st.lists(st.sampled_from(ROWS), min_size=3, max_size=3).map(lambda lines: f"[{'; '.join(lines)}]")
weights = st.lists(st.sampled_from(WEIGHTS), min_size=3, max_size=3).map(lambda some: ["1", *some])


def kind(name, questions, **keys):
    table = st.fixed_dictionaries({"kind": st.just(name), **keys})
    return st.tuples(table, st.sampled_from(questions))


BY_ROWS = {"convention": st.just("rows")}
PROPOSAL = {"matrix": st.just("[0 1/2 1/2; 1/2 0 1/2; 1/2 1/2 0]"), "target": weights.map(lambda w: w[:3])}
KINDS = {
    "chain": kind("chain", OF_CHAINS, matrix=rows, **BY_ROWS),
    "metropolis_hastings": kind("metropolis_hastings", [*OF_CHAINS, {"ask": "converges_to"}], **PROPOSAL),
    "barker": kind("barker", [*OF_CHAINS, {"ask": "converges_to"}], **PROPOSAL),
    "gibbs": kind(
        "gibbs",
        [*OF_THE_GRAPH, {"ask": "converges_to"}, {"ask": "stationary_distribution", "state": "(0,0)"}],
        target=weights.map(lambda w: [w[:2], w[2:]]),
    ),
    "ctmc": kind(
        "ctmc",
        [*OF_THE_GRAPH, *OF_CHAINS[6:10]],
        transitions=weights.map(lambda w: [[0, 1, w[1]], [1, 2, w[2]], [2, 0, w[3]], [1, 0, "p"]]),
    ),
    "hmm": kind(
        "hmm",
        [{"ask": name, "observations": [0, 1]} for name in ("likelihood", "filter")] + OF_CHAINS[6:8],
        matrix=rows,
        emissions=st.just("[q 1-q; 1/2 1/2; 0 1]"),
        initial=st.just(0),
        **BY_ROWS,
    ),
    "birth_death": kind(
        "birth_death",
        [
            *({"ask": name} for name in ("is_recurrent", "is_positive_recurrent", "classification")),
            *({"ask": name, "start": 1, "end": 0} for name in ("hitting_probability", "hitting_time")),
            {"ask": "stationary_distribution", "state": 0},
        ],
        up=st.sampled_from(["1/4 + p/2", "1/4 + p/4", "1/2 + p/4 - q/4"]),
    ),
    "density": kind(
        "density",
        [{"ask": "is_stochastic"}, {"ask": "is_invariant", "target": "1"}],
        density=st.sampled_from(["exp(p*y)", "1 + p*(2*y - 1)", "(1+p)/(1+p*y)^2", "p*(1+p)/(p+p^2*y)^2*p", "2*q"]),
        support=st.just([0, 1]),
    ),
}


def asked(spec, question, **more):
    return answer(spec, read_question("", question | more, spec))


def as_claim(found):
    """The true answer at a point, as someone might claim it for the whole region."""
    result = found.result
    if isinstance(result, em.Verdict):
        return result.status == "holds"
    if isinstance(result, em.Undefined):
        return "does not exist"
    if isinstance(result, Array):
        return result.nested(to_text)
    return [list(each) if isinstance(each, tuple) else each for each in result] if type(result) is tuple else result


def is_excepted(verdict, point):
    at = {sympy.Symbol(name): sympy.Rational(value) for name, value in point.items()}
    sides = ([part.replace("^", "**") for part in each.split(" and ")] for each in verdict.exceptions)
    return any(
        all(sympy.sympify(f"Eq({part.replace(' = ', ', ')})" if " = " in part else part).subs(at) for part in parts)
        for parts in sides
    )


@pytest.mark.parametrize("name", KINDS)
@settings(max_examples=25)
@given(data=st.data(), ranges=st.tuples(st.sampled_from(RANGES), st.sampled_from(RANGES)))
def test_a_region_agrees_with_its_points(name, data, ranges):
    table, question = data.draw(KINDS[name])
    conditions = [f"{low} <= {symbol} <= {high}" for symbol, (low, high) in zip("pq", ranges, strict=True)]
    spec = ModelSpec.from_table(table | {"parameters": conditions})
    whole = asked(spec, question)
    if whole.status in ("error", "undecided"):
        return
    values = (sorted({low, (low + high) / 2, high}) for low, high in ranges)
    points = [dict(zip("pq", map(str, pair), strict=True)) for pair in itertools.product(*values)]
    # Each model is built anew at its point, so that it shares nothing with the one on the region.
    specs = [ModelSpec.from_table(table | {"parameters": [f"{k} = {x}" for k, x in point.items()]}) for point in points]
    truths = [asked(each, question) for each in specs]
    claims = [as_claim(truth) for truth in truths[:: max(len(truths) - 1, 1)] if truth.status is None]
    first = whole.parts[0].result
    for claim in [*claims, *([first.nested(to_text)] if isinstance(first, Array) else [])]:
        verdict = asked(spec, question, answer=claim).verdict
        if verdict is None or verdict.status == "undecided":
            continue
        if verdict.status == "holds":
            assert not verdict.exceptions or whole.question.ask.is_formula
            kept = [each for each, point in zip(specs, points, strict=True) if not is_excepted(verdict, point)]
            assert [asked(each, question, answer=claim).status for each in kept].count("fails") == 0
        elif witness := (verdict.witness or {}).get("at"):
            there = ModelSpec.from_table(table | {"parameters": [f"{k} = {x}" for k, x in witness.items()]})
            at_witness = asked(there, question, answer=claim)
            is_partly = "holds_at" in verdict.witness and claim is False
            assert at_witness.status == ("holds" if is_partly else "fails") or at_witness.status == "error"
    if isinstance(whole.value, sympy.Basic | Fraction):
        for point, truth in zip(points, truths, strict=True):
            if isinstance(truth.result, Array):
                assert sympy.S(whole.value).subs(point) == sympy.S(truth.value)


METROPOLIS = "kind = 'metropolis_hastings'\nmatrix = '[0 1; 1 0]'\ntarget = [2, 'w']\nparameters = 'w > 0'"
WALK = "kind = 'birth_death'\nup = 'p'\nparameters = "
ONE_EDGE = "matrix = '[1-a a; b 1-b]'\nconvention = 'rows'\nparameters = ['a*b = 0', 'a+b > 0', '0<=a<=1', '0<=b<=1']"
LEAK = "matrix = '[1-p p; 0 1]'\nconvention = 'rows'\nparameters = '0 <= p <= 1'"
UNSEEN = "kind = 'counts'\nsequences = ['x y y x', 'y z']"
DOWN = "start = 2\nend = 0"


@pytest.mark.parametrize(
    ("model", "question", "claim", "expected"),
    [
        (METROPOLIS, "ask = 'stationary_distribution'", "'2/(2+w), w/(2+w)'", "holds"),
        (METROPOLIS, "ask = 'has_detailed_balance'\ndistribution = '2/(2+w), w/(2+w)'", "true", "holds"),
        (METROPOLIS, "ask = 'is_aperiodic'", "true", "fails"),  # Not at w = 2.
        (METROPOLIS, "ask = 'P(X1 = 1 | X0 = 0)'", "'w/2'", "fails"),
        (METROPOLIS, "ask = 'P(X1 = 1 | X0 = 0)'", "'(1 + w/2 - abs(1 - w/2))/2'", "holds"),
        (METROPOLIS, "ask = 'P(X1 = 1 | X0 = 0)'\nat = 'w = 1'", "'1/2'", "holds"),
        (METROPOLIS, "ask = 'hitting_time'\nstart = 0\ntargets = [1]", "'does not exist'", "fails"),
        (WALK + "'1/2 <= p < 1'", f"ask = 'hitting_probability'\n{DOWN}", "'((1-p)/p)^2'", "holds"),
        (WALK + "'1/3 <= p < 1'", f"ask = 'hitting_probability'\n{DOWN}", "'((1-p)/p)^2'", "fails"),
        (WALK + "'1/2 <= p < 1'", f"ask = 'hitting_time'\n{DOWN}", "'inf'", "holds"),
        (WALK + "'0 < p <= 1/2'", f"ask = 'hitting_time'\n{DOWN}", "'2/(1-2p)'", "holds"),
        (WALK + "'0 < p < 1'", f"ask = 'hitting_time'\n{DOWN}", "'2/(1-2p)'", "fails"),
        (WALK + "'0 < p <= 1/2'", "ask = 'stationary_distribution'\nstate = 0", "'(1-2p)/(1-p)'", "fails"),
        (WALK + "'0 < p < 1/2'", "ask = 'classification'", "'Positive recurrent.'", "holds"),
        (WALK + "'0 < p <= 1/2'", "ask = 'classification'", "'positive recurrent'", "fails"),
        (WALK + "'0 < p < 1/2'", "ask = 'classification'", "'recurrent'", "error"),
        (ONE_EDGE, "ask = 'stationary_distribution'", "'b/(a+b), a/(a+b)'", "holds"),
        (ONE_EDGE, "ask = 'stationary_distribution'", "'0, 1'", "fails"),
        (ONE_EDGE, "ask = 'is_absorbing'", "true", "holds"),
        (ONE_EDGE, "ask = 'absorbing_states'", "[1]", "fails"),
        (LEAK, "ask = 'hitting_probability'\nstart = 0\ntargets = [1]", "1", "holds"),
        (LEAK.replace("<= 1", "<= 0"), "ask = 'hitting_probability'\nstart = 0\ntargets = [1]", "1", "fails"),
        (LEAK, "ask = 'P(X1 = 1 | X0 = 0)'", "'exp(log(p))'", "holds"),
        (LEAK, "ask = 'P(X1 = 1 | X0 = 0)'", "'sqrt(2p - 1)^2/2 + 1/2'", "fails"),
        (LEAK, "ask = 'transition_probability'\nn = 'n'\nstart = 0\nend = 0", "'(1-p)^n + 0*log(2p-1)'", "fails"),
        (LEAK, "ask = 'is_stationary'\ndistribution = '0, p/p'", "true", "fails"),
        (
            "kind = 'density'\ndensity = '3*exp(a*y)'\nsupport = [0, 1]\nparameters = 'a^2 <= 0'",
            "ask = 'is_stochastic'",
            "true",
            "fails",
        ),
        (
            "kind = 'density'\ndensity = 'a*exp(-a*y)'\nsupport = [0, 'inf']\nparameters = 'a >= 0'",
            "ask = 'is_stochastic'",
            "true",
            "fails",
        ),
        (
            "kind = 'density'\ndensity = '(1+a)/(1+a*y)^2'\nsupport = [0, 1]\nparameters = 'a >= 0'",
            "ask = 'is_stochastic'",
            "true",
            "holds",
        ),
        (UNSEEN, "ask = 'hitting_probability'\nstart = 'y'\ntargets = ['x']", "'undetermined'", "holds"),
        (UNSEEN, "ask = 'hitting_probability'\nstart = 'y'\ntargets = ['x']", "'does not exist'", "fails"),
        (UNSEEN, "ask = 'P(X4 != x or X4 = x | X0 = x)'", "'undetermined'", "undecided"),
    ],
)
def test_a_claim_on_a_region(judged, model, question, claim, expected):
    assert judged(model, f"{question}\nanswer = {claim}")["status"] == expected


def test_a_plain_value_is_never_false():
    p = sympy.Symbol("p")
    leak = em.Chain("[1-p p; 0 1]", parameters="0 <= p <= 1")
    reached = sympy.Piecewise((0, sympy.Eq(p, 0)), (1, True))
    assert leak.hitting_probability([1], start=0) == leak.hitting_probability([1])[0] == reached
    assert leak.hitting_time([1], start=0).subs(p, 0) == sympy.oo
    assert leak.hitting_probability([1], start=1) == 1
    assert leak.transition_probability(2, 0, 0) == (1 - p) ** 2


def test_a_nonnegative_symbol_may_be_zero():
    a = sympy.Symbol("a", nonnegative=True)
    chain = em.Chain([[1 - a, a], ["1/2", "1/2"]])
    assert chain.is_irreducible().witness["at"] == {"a": 0}
    assert em.HMM(chain, "[1 0; 0 1]", 0).chain.is_irreducible().extent == "partly"
    assert em.Chain([[1 - a / 2, a / 2], ["1/2", "1/2"]]).is_irreducible().extent == "partly"
    b = sympy.Symbol("b", positive=True)
    assert em.Chain([[1 - b, b], ["1/2", "1/2"]]).is_irreducible()


def test_a_kernel_is_built_anew_where_a_weight_vanishes():
    kernel = samplers.gibbs([[1, "a"], ["a", 1]], parameters="0 <= a <= 1")
    for each in (kernel, kernel.lazy(), samplers.compose(kernel, kernel), pickle.loads(pickle.dumps(kernel))):
        verdict = each.is_irreducible()
        assert (verdict.extent, verdict.witness["at"], verdict.exceptions) == ("partly", {"a": 0}, ())
    assert kernel.substitute(a=0).matrix == samplers.gibbs([[1, 0], [0, 1]]).matrix
    assert kernel.converges_to(parameters="a > 0")
    assert kernel.audit_sampler().converges.extent == "partly"


def test_a_value_in_pieces_is_reported_and_marked(run, tmp_path):
    path = Path(tmp_path, "walk.toml")
    path.write_text(
        f"[model]\n{WALK}'0 < p < 1'\n[[question]]\nid = 'h'\nask = 'hitting_probability'\nstart = 1\nend = 0"
    )
    value = run("solve", path, "--json").data["questions"][0]["value"]
    assert [eval(value, {"p": p}) for p in (0.25, 0.5, 0.8)] == pytest.approx([1, 1, 0.25])
    right = "(1/p - abs(2 - 1/p))/2"
    assert [em.mark(path, "h", text).outcome for text in (right, "(1-p)/p", "1")] == ["correct", "wrong", "wrong"]


def test_a_formula_is_not_used_where_it_is_not_real():
    gap = em.ContinuousChain("[-a a 0; 0 -1 1; 1 0 -1]", convention="rows", parameters="a > 0").spectral_gap()
    assert [gap.subs("a", a) for a in (2, sympy.Rational(9, 2))] == [2, sympy.Rational(5, 2)]
    rate = em.Chain("[0 1; 1 0]").metropolis_hastings([1, "a"]).entropy_rate()
    assert sympy.simplify(rate.subs("a", 2) - 2 * sympy.log(2) / 3) == 0


def test_the_matrix_of_a_derived_chain_is_right_on_the_boundary():
    jumps = em.ContinuousChain("[-a a; 1 -1]", convention="rows", parameters="a >= 0").jump_chain()
    assert jumps.matrix.to_sympy().subs("a", 0).tolist() == [[1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("claim", "status"), [("(1, 0, undetermined)", "undecided"), ("(2, 0, undetermined)", "fails")]
)
def test_an_entry_may_be_called_undetermined(judged, claim, status):
    model = "kind = 'counts'\nsequences = ['a b b a', 'b c']"
    assert judged(model, f"ask = 'hitting_time'\ntargets = ['b']\nanswer = '{claim}'")["status"] == status
