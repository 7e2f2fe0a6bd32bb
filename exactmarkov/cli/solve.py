"""Give one value, or the value of every question in a problem file."""

import argparse
import re
from pathlib import Path

from exactmarkov.api.arguments import digits
from exactmarkov.cli.models import add_model_arguments, read_model
from exactmarkov.cli.output import Output, exit_status
from exactmarkov.display import text
from exactmarkov.display.data import answer_data
from exactmarkov.errors import InvalidInput, quoted
from exactmarkov.problems.answers import answers
from exactmarkov.problems.problem import read_question


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("ask", metavar="ASK", nargs="?", help="see `exactmarkov asks`; or 'P(X2 = a | X0 = b)'")
    parser.add_argument("arguments", metavar="name=value", nargs="*", default=[], help="the ask's arguments")
    parser.add_argument("--digits", help="the significant digits of decimals")


def run(options: argparse.Namespace, output: Output) -> int:
    problem = read_model(options)
    flags = {key: getattr(options, key) for key in ("at", "digits") if getattr(options, key) is not None}
    if options.ask is None:
        flags |= {"digits": digits(flags["digits"])} if "digits" in flags else {}
        questions = tuple(question._replace(claim=None, **flags) for question in problem.questions)
    else:
        table = {**flags, **_named(options.arguments), "ask": options.ask}
        questions = (read_question("", table, problem.subject),)
    found = answers(problem._replace(questions=questions))
    notes = problem.subject.notes

    for refusal in dict.fromkeys(str(each.refusal) for each in found if each.refusal):
        output.error(refusal)
    if output.as_json:
        data = list(map(answer_data, found))
        output.data({**({"questions": data} if options.ask is None else data[0]), "notes": notes})
    elif options.ask is None:
        output.lines([*notes, *(line for each in found for line in text.solved_lines(each))])
    else:
        output.lines([*text.value_lines(found[0]), *text.remark_lines(found[0]), *notes])
    return exit_status(each.status for each in found)


def _named(words: list[str]) -> dict[str, str | Path]:
    named: dict[str, str | Path] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or name in named:
            raise InvalidInput(f"{quoted(word)}: give each argument once, as name=value")
        is_file = name == "observations" and re.fullmatch(r"@.+|.*\.(txt|csv|tsv|npy)", value, re.IGNORECASE)
        named[name] = Path(value.removeprefix("@")) if is_file else value
    return named
