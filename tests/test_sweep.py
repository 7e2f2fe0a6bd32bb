"""No ask or command goes untimed."""

import random

from benchmarks import sweep
from exactmarkov.cli import COMMANDS
from exactmarkov.problems.problem import read_question
from exactmarkov.problems.spec import ModelSpec, every_ask


def test_the_sweep_puts_every_ask_to_some_model():
    asked = set()
    for build in sweep.MODELS:
        sample = build(1, random.Random(0))
        spec = ModelSpec.from_table(sample.model)
        asked |= {read_question("q", question, spec).ask.name for question in sweep.questions(sample)}
    assert asked == {ask.name for ask in every_ask()}


def test_the_sweep_runs_every_command_that_takes_a_model(tmp_path):
    outcomes = {work.split("`")[1]: outcome for work, *_, outcome in sweep.rows(sweep.queue, 1, "{file", tmp_path)}
    assert outcomes == dict.fromkeys(COMMANDS.keys() - {"asks", "oracle"}, "answered")
