"""Save a chain as PRISM's .tra or .pexp, or Storm's .drn. A name that ends in .gz is compressed."""

import argparse

from exactmarkov.chains.chain import Chain
from exactmarkov.cli.inputs import add_model_arguments, read_model
from exactmarkov.cli.output import Output
from exactmarkov.errors import InvalidInput, listed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("output", metavar="OUTPUT", help="the file to write, whose ending gives the format")
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")


def run(options: argparse.Namespace, output: Output) -> int:
    spec = read_model(options).spec
    chain = spec.chain_at(options.at)
    if not isinstance(chain, Chain):
        raise InvalidInput("these formats hold chains in discrete time")
    files = list(map(str, chain.to_file(options.output, overwrite=options.overwrite)))
    lost = [f"The format has no place for the conditions {listed(chain.parameters)}."] if chain.parameters else []
    output.data({"files": files, "notes": [*spec.notes, *lost]})
    output.lines([f"Wrote {listed(files)}.", *spec.notes, *lost])
    return 0
