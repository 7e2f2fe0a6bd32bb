"""Give one value, check one answer, or give the value of every question in a problem file.

examples:
  exactmarkov solve '[.8 .2; .3 .7]' stationary_distribution --steps
  exactmarkov solve '[.8 .2; .3 .7]' hitting_time start=0 targets=1 answer=5
  exactmarkov solve '[.8 .2; .3 .7]' --states sun,rain 'P(X2 = rain | X0 = sun)'
"""

import argparse
import re
from itertools import chain
from typing import Any

from exactmarkov.chains.asks.arguments import digits
from exactmarkov.cli.documents import Documents, add_html_argument, add_steps_argument
from exactmarkov.cli.documents import parse as parse
from exactmarkov.cli.inputs import add_model_arguments, named, read_model
from exactmarkov.cli.output import Output, exit_status
from exactmarkov.cli.reports import add_budget_argument, notes_of, refusals_of, reports
from exactmarkov.errors import InvalidInput, listed, shortened, unknown
from exactmarkov.problems.answers import Answer
from exactmarkov.problems.problem import read_question
from exactmarkov.problems.spec import KINDS, ModelSpec, kind_named
from exactmarkov.report import text
from exactmarkov.report.data import answer_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("ask", metavar="ASK", nargs="?", help="see `exactmarkov asks`; or 'P(X2 = a | X0 = b)'")
    words = "the ask's arguments, and answer=... to have yours checked"
    parser.add_argument("arguments", metavar="name=value", nargs="*", default=[], help=words)
    parser.add_argument("--digits", help="the significant digits of decimals")
    add_steps_argument(parser)
    add_html_argument(parser)
    add_budget_argument(parser)


def run(options: argparse.Namespace, output: Output) -> int:
    problem, documents = read_model(options), Documents(options, output, [options.model])
    flags = {key: getattr(options, key) for key in ("at", "digits") if getattr(options, key) is not None}
    if options.ask is None:
        flags |= {"digits": digits(flags["digits"])} if "digits" in flags else {}
        questions = tuple(question._replace(claim=None, **flags) for question in problem.questions)
    else:
        _require_ask(options.ask, problem.spec)
        table = {**flags, **named(options.arguments), "ask": options.ask}
        questions = (read_question("", table, problem.spec),)

    def show(answer: Answer) -> Any:
        if output.as_json:
            return answer_data(answer)
        if options.ask is None:
            return text.solved_lines(answer)
        if answer.question.claim is not None:
            return text.verified_lines(answer, 0)
        return [*text.value_lines(answer), *text.remark_lines(answer)]

    def with_steps(answer: Answer) -> Any:
        return documents.with_steps(show(answer), answer, 4 if options.ask is None else 0)

    found = reports(problem.spec, questions, with_steps, options.timeout, section=documents.section)
    shown, notes = [each.shown for each in found], notes_of(found)
    output.reported.update(notes)
    for refusal in refusals_of(found):
        output.error(refusal)
    if output.as_json:
        output.data({**({"questions": shown} if options.ask is None else shown[0]), "notes": notes})
    else:
        documents.lines(chain(notes, *shown) if options.ask is None else chain(*shown, notes))
    documents.add(problem.title or shortened(options.model), problem.spec, options.at, found, ())
    documents.finish("Solution")
    return exit_status(each.status for each in found)


def _require_ask(name: str, spec: ModelSpec) -> None:
    """Say which kind of model has an ask that this one lacks, or where to look for its name."""
    if name in spec.asks or not re.fullmatch(r"[\w -]+", name):
        return
    if kinds := [kind for kind in KINDS if name in kind_named(kind).model.asks()]:
        raise InvalidInput(f"{name} is not asked of this kind of model, but of {listed(kinds)}; see --kind")
    raise InvalidInput(f"{unknown('ask', name, spec.asks)} To search the asks, run `exactmarkov asks WORD`")
