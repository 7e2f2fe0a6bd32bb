"""Report everything that a textbook would ask about a model."""

import argparse
from typing import Any

from exactmarkov.chains.finite import FiniteChain, HasChain
from exactmarkov.cli.documents import Documents, add_html_argument, add_steps_argument
from exactmarkov.cli.documents import parse as parse
from exactmarkov.cli.inputs import add_model_arguments, read_model
from exactmarkov.cli.output import Output, exit_status
from exactmarkov.cli.reports import add_budget_argument, reports
from exactmarkov.errors import listed, shortened
from exactmarkov.problems.analysis import questions_about, worth_reporting
from exactmarkov.problems.answers import Answer
from exactmarkov.report import text
from exactmarkov.report.data import answer_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_steps_argument(parser)
    add_html_argument(parser)
    add_budget_argument(parser)


def run(options: argparse.Namespace, output: Output) -> int:
    def show(answer: Answer) -> Any:
        shown = answer._replace(question=answer.question._replace(at=None))
        if output.as_json:
            return documents.with_steps(answer_data(answer) | {"id": text.heading(shown.question)}, answer, 4)
        is_plain_yes = answer.shown_verdict is not None and answer.shown_verdict.status == "holds"
        return documents.with_steps(text.solved_lines(shown, explained=not is_plain_yes), answer, 4)

    documents, problem = Documents(options, output, [options.model]), read_model(options)
    spec = problem.spec
    asked, left_out = questions_about(spec, options.at)
    found = reports(spec, asked, show, options.timeout, worth_reporting, documents.section)
    about: dict[str, Any] = {}
    model = spec.model_at(options.at)
    chain = model.chain if isinstance(model, HasChain) else model
    title = repr(chain)
    if isinstance(chain, FiniteChain):
        about = {"states": list(map(str, chain.states)), "convention": chain.convention}
        title = f"{len(chain)} state{'s' if len(chain) > 1 else ''}, by {chain.convention}: {listed(chain.states)}"
    omissions = [f"Left out, as they can be slow; use `exactmarkov solve`: {listed(left_out)}"] if left_out else []
    if output.as_json:
        about["parameters"] = chain.parameters
        output.data(about | {"notes": spec.notes, "questions": [x.shown for x in found], "left_out": left_out})
    else:
        documents.lines([title, *spec.notes])
        documents.lines(text.wrapped(f"Parameters: {', '.join(chain.parameters)}") if chain.parameters else [])
        documents.lines(line for each in found for line in each.shown)
        documents.lines(line for omission in omissions for line in text.wrapped(omission))
    documents.add(problem.title or shortened(options.model), spec, options.at, found, omissions)
    documents.finish("Analysis")
    return exit_status(each.status for each in found)
