"""Draw a picture as SVG or PNG. The state diagram can also be DOT or Mermaid text.

examples:
  exactmarkov plot '[.8 .2; .3 .7]' --states sun,rain -o weather.svg
  exactmarkov plot '[.8 .2; .3 .7]' convergence epsilon=1/100 scale=log -o mixing.png
  exactmarkov plot hmm.toml posteriors observations=days.txt -o days.svg
"""

import argparse
from pathlib import Path
from typing import Any

from exactmarkov import plots
from exactmarkov.asks.table import Ask, Trait, find_ask
from exactmarkov.cli.inputs import add_model_arguments, named, read_model
from exactmarkov.cli.output import Output
from exactmarkov.cli.reports import add_budget_argument
from exactmarkov.core.budget import each_within
from exactmarkov.errors import InvalidInput, Undecided, listed, unknown
from exactmarkov.plots.picture import require_replaceable, write

_USUAL_PICTURE = "state_diagram"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    choices = f"one of {listed(plots.PICTURES)}; the first by default"
    parser.add_argument("picture", metavar="PICTURE", nargs="?", default=_USUAL_PICTURE, help=choices)
    parser.add_argument("arguments", metavar="name=value", nargs="*", default=[], help="the picture's arguments")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("-o", "--output", metavar="FILE", help="ending in .svg, .png, .dot or .mmd")
    where.add_argument("--format", choices=["svg", "dot", "mermaid"], help="print it in this format instead")
    add_budget_argument(parser)


def run(options: argparse.Namespace, output: Output) -> int:
    if "=" in options.picture:
        options.picture, options.arguments = _USUAL_PICTURE, [options.picture, *options.arguments]
    if options.picture not in plots.PICTURES:
        raise unknown("picture", options.picture, plots.PICTURES)
    function, given = getattr(plots, options.picture), named(options.arguments)
    if str(given.get("value")).startswith("@"):
        given["value"] = Path(str(given["value"])[1:])
    _, arguments = find_ask(
        {options.picture: Ask(options.picture, "record", function, Trait.NONE, None, {})}, options.picture, given
    )
    if options.at is not None and arguments.setdefault("at", options.at) != options.at:
        raise InvalidInput("give the symbols' values once, with --at")
    spec = read_model(options).spec
    if options.output is not None:
        require_replaceable(Path(options.output))

    def drawn(format: str) -> tuple[str, bytes, tuple[str, ...]]:
        picture = function(spec.model, **arguments)
        return picture.description, picture.to_bytes(format), spec.notes

    def stopped(format: str, reason: str) -> Any:
        raise Undecided(f"{reason}; --timeout sets the budget")

    format = options.format or Path(options.output).suffix[1:]
    ((description, content, notes),) = each_within(options.timeout, drawn, [format], stopped)
    if options.format:
        output.data({"text": content.decode(), "description": description, "notes": notes})
        output.lines(content.decode().splitlines())
        for note in () if output.as_json else notes:
            output.error(note)
    else:
        write(Path(options.output), content)
        output.data({"file": options.output, "description": description, "notes": notes})
        output.lines([f"Wrote {options.output}. {description}.", *notes])
    return 0
