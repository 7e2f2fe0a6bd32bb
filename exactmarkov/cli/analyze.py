"""Report everything that a textbook would ask about a model."""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import Any

from exactmarkov.chains.finite import FiniteChain, HasChain
from exactmarkov.cli.documents import PATIENCE, Documents, add_html_argument, add_steps_argument
from exactmarkov.cli.documents import parse as parse
from exactmarkov.cli.inputs import add_model_arguments, read_model
from exactmarkov.cli.output import Output, exit_status
from exactmarkov.cli.reports import add_budget_argument, reports
from exactmarkov.core.states import Label
from exactmarkov.errors import listed, shortened
from exactmarkov.problems.analysis import added_states, questions_about, worth_reporting
from exactmarkov.problems.answers import Answer
from exactmarkov.report import text
from exactmarkov.report.data import answer_data
from exactmarkov.report.summary import in_decimals, summary_lines

_CUT = (
    "Long answers are cut down, and long fractions rounded. For all of one, use `exactmarkov solve MODEL ASK`, "
    "with `--digits 6` for decimals; for all of each, use `--full`."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--full", action="store_true", help="on a large model, give every entry of a vector, exactly")
    add_steps_argument(parser)
    add_html_argument(parser)
    add_budget_argument(parser)


def run(options: argparse.Namespace, output: Output) -> int:
    def show(answer: Answer) -> tuple[Any, bool]:
        """The answer as data or lines, and whether it was cut down."""
        shown = answer._replace(question=answer.question._replace(at=None))
        if output.as_json:
            data = answer_data(in_decimals(answer) if answer.question.digits else answer)
            return documents.with_steps(data | {"id": text.heading(shown.question)}, answer, 4), False
        is_plain_yes = answer.shown_verdict is not None and answer.shown_verdict.status == "holds"
        summary = None if options.full else summary_lines(shown)
        lines = summary or text.solved_lines(shown, explained=not is_plain_yes)
        return documents.with_steps(lines, answer, 4), summary is not None

    documents, problem = Documents(options, output, [options.model]), read_model(options)
    spec = problem.spec
    patience = None if options.full or documents.patience is None else PATIENCE / 3  # For three laws.
    asked, left_out = questions_about(spec, options.at)
    found = reports(spec, asked, show, options.timeout, partial(worth_reporting, patience=patience), documents.section)
    shown, remarks = [each.shown[0] for each in found], _on_added_states(added_states(spec, options.at))
    about: dict[str, Any] = {}
    model = spec.model_at(options.at)
    chain = model.chain if isinstance(model, HasChain) else model
    title = repr(chain)
    if isinstance(chain, FiniteChain):
        about = {"states": list(map(str, chain.states)), "convention": chain.convention}
        title = f"{len(chain)} state{'s' if len(chain) > 1 else ''}, by {chain.convention}: {listed(chain.states)}"
    omissions = [f"Left out, as they can be slow; use `exactmarkov solve`: {', '.join(left_out)}"] if left_out else []
    cuts = [_CUT] if any(each.shown[1] for each in found) else []
    if output.as_json:
        about["parameters"] = chain.parameters
        output.data(about | {"notes": [*spec.notes, *remarks], "questions": shown, "left_out": left_out})
    else:
        documents.lines([title, *spec.notes, *(line for note in remarks for line in text.wrapped(note))])
        documents.lines(text.wrapped(f"Parameters: {', '.join(chain.parameters)}") if chain.parameters else [])
        documents.lines(line for lines in shown for line in lines)
        documents.lines(line for omission in [*cuts, *omissions] for line in text.wrapped(omission))
    documents.add(problem.title or shortened(options.model), spec, options.at, found, [*remarks, *omissions])
    documents.finish("Analysis")
    return exit_status(each.status for each in found)


def _on_added_states(added: Sequence[Label]) -> list[str]:
    words = f"The listed states are no whole chain, so the hidden chain is shown with {listed(added)} added"
    return [f"{words}, and its long run is not asked about. In Python it is `hmm.chain`."] if added else []
