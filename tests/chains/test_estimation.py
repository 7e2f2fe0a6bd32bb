from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em

TABLE = em.Counts([[3, 1], [2, 5]], states="a b", convention="rows")
UNSEEN = em.Counts.from_sequences(["a b b a", "b c"])


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=2, max_size=8), min_size=1, max_size=3))
def test_the_estimate_is_the_observed_proportions(sequences):
    counts = em.Counts.from_sequences(sequences, states="a b c")
    moves = [pair for sequence in sequences for pair in pairwise(sequence)]
    for source in "abc":
        ends = [end for start, end in moves if start == source]
        expected = [Fraction(ends.count(end), len(ends)) if ends else em.UNDETERMINED for end in "abc"]
        assert counts.estimate().matrix[source] == expected
        assert counts.state_counts()[source] == sum(sequence.count(source) for sequence in sequences)
    assert counts.estimate().distribution(1, counts.source_totals()) == counts.destination_totals()
    assert counts.audit(counts.estimate("columns"))


def test_an_undetermined_row_is_refused_only_where_it_is_needed():
    chain = UNSEEN.estimate()
    assert chain.hitting_time(["c"], start="a") == 5
    assert chain.ask("P(X2 = c | X0 = a)") == Fraction(1, 3)
    for question in ("stationary_distribution", "is_irreducible", "absorbing_states", "P(X3 = a | X0 = a)"):
        with pytest.raises(em.Undefined, match="state c"):
            chain.ask(question)


def test_an_undetermined_row_can_be_supplied_or_smoothed():
    assert UNSEEN.estimate(rows={"c": {"c": 1}}).absorbing_states() == ("c",)
    assert UNSEEN.estimate(pseudocounts="1/2").matrix["a"] == [Fraction(1, 5), Fraction(3, 5), Fraction(1, 5)]
    with pytest.raises(em.InvalidInput, match="the data determine"):
        UNSEEN.estimate(rows={"a": [1, 0, 0]})
    with pytest.raises(em.InvalidInput, match="sum to 2"):
        UNSEEN.estimate(rows={"c": [1, 1, 0]})


@pytest.mark.parametrize(
    ("matrix", "failing", "words"),
    [
        ("[3/4 1/4; 2/7 5/7]", set(), "all right"),
        ("[3/4 2/7; 1/4 5/7]", {"layout", "denominators", "sums", "totals"}, "transposed"),
        ("[3/5 2/5; 1/6 5/6]", {"layout", "denominators", "totals"}, "swapped"),
        ("[3/5 1/6; 2/5 5/6]", {"denominators", "sums", "totals"}, "destination's total"),
        ("[3/11 1/11; 2/11 5/11]", {"denominators", "sums", "totals"}, "grand total"),
    ],
)
def test_the_audit_names_the_slip(matrix, failing, words):
    verdict = TABLE.audit(matrix)
    assert {name for name, part in verdict.parts.items() if not part} == failing
    assert bool(verdict) == (not failing)
    assert words in verdict.explanation


@pytest.mark.parametrize("last_row", ["0 0 0", "1/3 1/3 1/3"])
def test_the_audit_refuses_an_invented_row(last_row):
    assert "never left" in UNSEEN.audit(f"[0 1 0; 1/3 1/3 1/3; {last_row}]").explanation


@pytest.mark.parametrize(
    "sequences",
    ["a b b", ["a b b"], ["a", "b", "b"], [["a", "b", "b"]], "a, b, b", "a\nb\nb", "[a, b, b]", "a -> b → b"],
)
def test_ways_to_write_a_sequence(sequences):
    assert em.Counts.from_sequences(sequences, states="a b").transition_counts() == [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    ("sequences", "states", "message"),
    [("1 2 12", [1, 2], "unknown state '12'"), (["very hot", "cold"], None, "give `states`"), ("abba", None, "spaces")],
)
def test_bad_sequences(sequences, states, message):
    with pytest.raises(em.InvalidInput, match=message):
        em.Counts.from_sequences(sequences, states)


@pytest.mark.parametrize(
    ("matrix", "convention", "message"),
    [
        ([[3, 1], [2, 5]], None, "which way"),
        ([[3, -1], [2, 5]], "rows", "negative"),
        ("[a 1; 1 1]", "rows", "symbols"),
        ("[1.200 15; 7 9]", "rows", "thousands"),
    ],
)
def test_bad_tables(matrix, convention, message):
    with pytest.raises(em.InvalidInput, match=message):
        em.Counts(matrix, convention=convention)


@pytest.mark.parametrize(
    ("claim", "status"), [("false", "undecided"), ("true", "fails"), ("'undetermined'", "undecided")]
)
def test_a_claim_fails_only_if_some_missing_row_would_make_it_false(judged, claim, status):
    model = "kind = 'counts'\nconvention = 'rows'\nmatrix = '[0 1 1 0; 0 1 0 0; 0 0 0 0; 0 0 0 1]'"
    assert judged(model, f"ask = 'is_irreducible'\nanswer = {claim}")["status"] == status
