"""Merging states. A partition is lumpable if all the states of a block move to each block alike."""

from collections.abc import Iterator, Sequence

from exactmarkov.chains.model import Model
from exactmarkov.domains.functions import ZERO
from exactmarkov.domains.scalars import brief
from exactmarkov.linalg.solver import Row
from exactmarkov.states import States
from exactmarkov.verdict import Flaw

Partition = Sequence[Sequence[int]]


def flaws(model: Model, blocks: Partition) -> Iterator[Flaw]:
    rows = _to_blocks(model, blocks)
    for first, *others in blocks:
        for other in others:
            for block in sorted(rows[first].keys() | rows[other].keys()):
                left, right = rows[first].get(block, ZERO), rows[other].get(block, ZERO)
                if left != right:
                    a, b = model.states[first], model.states[other]
                    yield Flaw.unequal(
                        f"The probability of moving into {model.states.named(blocks[block])} is {brief(left)} "
                        f"from state {a}, but {brief(right)} from state {b}.",
                        {"pair": (a, b), "block": model.states.at(blocks[block]).labels, "left": left, "right": right},
                        left,
                        right,
                    )


def lumped(model: Model, blocks: Partition) -> Model:
    rows = _to_blocks(model, blocks)
    labels = States.distinct("+".join(map(str, model.states.at(block))) for block in blocks)
    return Model(labels, [dict(sorted(rows[block[0]].items())) for block in blocks], model.region, model.convention)


def _to_blocks(model: Model, blocks: Partition) -> list[Row]:
    block_of = {state: number for number, block in enumerate(blocks) for state in block}
    merged: list[Row] = [{} for _ in range(len(model))]
    for total, row in zip(merged, model.all_rows, strict=True):
        for j, entry in row.items():
            total[block_of[j]] = total.get(block_of[j], ZERO) + entry
    return merged
