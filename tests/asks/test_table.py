"""Every ask is documented and declared whole, and a kind of model is one class and one registration."""

from itertools import permutations
from pkgutil import resolve_name

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.model import Kind, Model
from exactmarkov.asks.table import ask
from exactmarkov.asks.verdicts import fails, holds
from exactmarkov.grading.marks import MISTAKES
from exactmarkov.problems import spec
from exactmarkov.problems.claims.verdicts import matching

MODELS = {spec.kind_named(name).model for name in spec.KINDS}
ASKS = {each.function.__qualname__: (model, each) for model in MODELS for each in model.asks().values()}


@pytest.mark.parametrize("name", sorted(ASKS))
def test_an_ask_is_declared_whole(name):
    model, declared = ASKS[name]
    docstring = resolve_name(f"{declared.function.__module__}:{name}").__doc__
    assert f".{declared.name}(" in docstring.partition(">>> ")[2]
    assert [each for each in declared.arguments if f"    {each}: " not in docstring] == []
    assert declared.mistaken_for.keys() <= model.asks().keys()
    assert set(declared.mistaken_for.values()) <= set(MISTAKES)
    if declared.derivation:
        assert callable(resolve_name(f"exactmarkov.report.derivations.{declared.derivation}"))


class Coin(Model):
    region = Region()

    def __init__(self, heads):
        self.heads = heads

    def on(self, region):
        return self

    def _at(self, at):
        return self

    @ask("yes/no")
    def is_fair(self):
        """Whether heads has the probability 1/2."""
        return holds("It is.") if self.heads == "1/2" else fails("It is not.")


def test_a_new_kind_needs_one_class_and_one_registration(monkeypatch, judged):
    monkeypatch.setattr(spec, "COIN", Kind(Coin, Coin, sources=("heads",), options=()), raising=False)
    monkeypatch.setitem(spec.KINDS, "coin", "problems.spec:COIN")
    question = "ask = 'is_fair'\nanswer = 'yes'"
    assert judged("kind = 'coin'\nheads = '1/3'", question)["status"] == "fails"
    assert em.mark(f"[model]\nkind = 'coin'\nheads = '1/2'\n[[question]]\n{question}", 1, "Yes.").outcome == "correct"
    assert Coin("1/2").ask("is_fair")
    assert "No derivation" in str(Coin("1/2").explain("is_fair"))


def test_counts_answer_the_asks_of_their_estimate():
    assert em.Counts.from_sequences("a a b a b a").ask("P(X1 = b | X0 = a)") * 3 == 2


def test_the_states_of_a_birth_death_ask_are_named():
    with pytest.raises(TypeError):
        em.BirthDeathChain("1/3").hitting_time(0, 1)


@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4))))
def test_a_matching_is_as_large_as_any(pairs):
    found = matching(sorted(pairs))
    assert set(found.items()) <= pairs
    assert len(set(found.values())) == len(found)
    assert len(found) == max(len(pairs & set(enumerate(order))) for order in permutations(range(5)))
