"""Give a verdict on each answer in problem files."""

import argparse
from typing import Any

from exactmarkov.cli.models import read_source
from exactmarkov.cli.output import Output, exit_status
from exactmarkov.display import text
from exactmarkov.display.data import answer_data
from exactmarkov.errors import Error
from exactmarkov.problems.answers import Answer, answers
from exactmarkov.problems.problem import read_problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="a problem file, or - for standard input")


def run(options: argparse.Namespace, output: Output) -> int:
    reports: list[dict[str, Any]] = []
    everything: list[Answer] = []
    for name in options.files:
        try:
            problem = read_problem(*read_source(name))
            found = answers(problem)
        except Error as error:
            output.error(f"{name}: {error}")
            reports.append({"file": name, "error": str(error)})
            continue
        everything += found
        notes = problem.subject.notes
        for refusal in dict.fromkeys(str(each.refusal) for each in found if each.refusal):
            output.error(f"{name}: {refusal}")
        about = {"file": name, "title": problem.title, "source": problem.source, "notes": notes}
        reports.append(about | {"questions": list(map(answer_data, found)) if output.as_json else []})
        output.lines([": ".join(filter(None, [name, problem.title or problem.source])), *text.indented(notes, 2)])
        output.lines(text.verified_lines(found))
    unread = sum("error" in report for report in reports)
    if everything:
        output.lines([text.tally(everything) + (f"; {unread} of {len(reports)} files not read" if unread else "")])
    output.data(reports[0] if len(reports) == 1 else {"files": reports})
    return exit_status([*(each.status for each in everything), *["error"] * unread])
