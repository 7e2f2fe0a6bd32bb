"""Check a problem set before it is set: its own answers, and whether a common mistake would be marked correct."""

import argparse

from exactmarkov.cli.output import Output, exit_status
from exactmarkov.grading import lint
from exactmarkov.report.text import indented, wrapped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a problem file")
    parser.add_argument("--strict", action="store_true", help="let a warning fail the check")


def run(options: argparse.Namespace, output: Output) -> int:
    findings = lint(options.file)
    for each in findings:
        output.lines([f"  {each.status:9}  {each.id}", *indented(wrapped(each.explanation), 13)])
    output.lines([] if findings else ["Nothing was found."])
    output.data({"findings": [each._asdict() for each in findings]})
    return exit_status("fails" if options.strict and each.status == "warning" else each.status for each in findings)
