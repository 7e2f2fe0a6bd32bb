"""List what can be asked, with each ask's arguments."""

import argparse

from exactmarkov.cli.output import Output
from exactmarkov.display.text import indented, wrapped
from exactmarkov.problems.kinds import every_ask


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none of its own."""


def run(options: argparse.Namespace, output: Output) -> int:
    asks = every_ask()
    output.data({"asks": [{"ask": ask.name, "arguments": ask.arguments, "summary": ask.summary} for ask in asks]})
    for ask in asks:
        output.lines([f"{ask.name} {ask.usage}".strip(), *indented(wrapped(ask.summary))])
    return 0
