"""Rewards and archives as PRISM and Storm write them."""

import tarfile
from fractions import Fraction

import pytest

import exactmarkov as em


def drn(names, first, row="1 : 1"):
    states = f"state 0 {first}\naction 0\n{row}\nstate 1\naction 0\n1 : 1\n"
    return f"@type: DTMC\n@reward_models\n{names}\n@nr_states\n2\n@model\n{states}"


def opened(tmp_path, files, **options):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return em.Chain.from_file(tmp_path / next(iter(files)), **options)


TWO_ACTIONS = "2 3\n0 1 0.25 a\n0 1 0.75 b\n1 1 1"


@pytest.mark.parametrize(
    ("files", "rewards"),
    [
        ({"m.drn": drn("cost", "init [3]")}, {"cost": 3}),
        ({"m.drn": drn("cost  ", "[3, 5] init")}, {"cost": 3, "reward": 5}),
        ({"m.drn": drn(" cost ", "[3, 5] init")}, {"reward": 3, "cost": 5}),
        ({"m.tra": "2 3\n0 0.25:0 0.75:1\n1 1:1", "m.trew": "2 2\n0 4:0 8:1\n1"}, {"reward": 7}),
        ({"m.tra": TWO_ACTIONS, "m.trew": "2 2\n0 1 4\n0 1 8"}, {"reward": 7}),
        ({"m.tra": "dtmc\n0 1 1\n1 1 1", "m.state.rew": "0 5", "m.trans.rew": "0 1 2"}, {"reward": 7}),
    ],
)
def test_rewards(tmp_path, files, rewards):
    assert {name: vector[0] for name, vector in opened(tmp_path, files).rewards.items()} == rewards


def test_one_reward_for_two_actions_is_refused(tmp_path):
    with pytest.raises(em.InvalidInput, match="one reward for each"):
        opened(tmp_path, {"m.tra": TWO_ACTIONS, "m.trew": "2 1\n0 1 4"})


@pytest.mark.parametrize("rounded", ["simplest", "normalize"])
def test_a_one_may_be_rounded(tmp_path, rounded):
    chain = opened(tmp_path, {"m.drn": drn("", "init", "0 : 1e-13\n1 : 1")}, rounded=rounded)
    assert abs(chain.matrix[0, 0] / Fraction("1e-13") - 1) <= Fraction(1, 10**10)


def test_a_compressed_drn_file_is_an_archive(tmp_path):
    chain = em.Chain("[1/3 2/3; 1 0]")
    (path,) = chain.to_file(tmp_path / "m.drn.gz")
    with tarfile.open(path) as archive:
        assert archive.getnames() == ["m.drn"]
    assert em.Chain.from_file(path) == chain
