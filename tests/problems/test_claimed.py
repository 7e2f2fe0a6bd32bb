from dataclasses import replace
from pathlib import Path

from flint import fmpq

from exactmarkov.problems.answers import answer
from exactmarkov.problems.claims.reading import read_claim
from exactmarkov.problems.claims.verdicts import agrees, judge_claim
from exactmarkov.problems.problem import read_problem


def test_a_claim_is_read_once_and_tried_against_other_values():
    text = "[model]\nmatrix = '[.8 .2; .3 .7]'\n[[question]]\nask = 'stationary_distribution'"
    spec, (question,), *_ = read_problem(text, Path())
    truth = answer(spec, question).result
    claim = read_claim(question._replace(claim="0.40 6/10"), truth, spec)
    swapped = replace(truth, entries=truth.entries[::-1])
    assert claim.shown == "(0.40, 3/5)"
    assert [figure[:2] for figure in claim.figures.values()] == [(fmpq(2, 5), fmpq(1, 200)), (fmpq(3, 5), 0)]
    assert [figure.significant for figure in claim.figures.values()] == [2, None]
    assert (agrees(claim, truth), agrees(claim, swapped)) == (False, True)
    assert (judge_claim(claim, truth).status, judge_claim(claim, swapped).status) == ("fails", "holds")


def test_absence_may_be_named(judged):
    question = "ask = 'stationary_distribution'\nanswer = 'π = DNE'"
    assert judged("matrix = '[1 0; 0 1]'", question)["status"] == "holds"
