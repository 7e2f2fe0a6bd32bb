"""Numbering the unknowns of x = Qx + b, component by component, with one slot for states that must be equal.

Two states are equal if they gain the same and have the same entries towards the same slots. Hashing proposes which
are, and a comparison of their rows then confirms it, so no answer rests on a hash.
"""

from typing import NamedTuple

from exactmarkov.algebra.graph.packed import Components
from exactmarkov.algebra.linear.sparse import SparseRows
from exactmarkov.algebra.native.loader import LARGEST, Ints, Kernel, filled, part

AT_ZERO, AT_ONE, UNKNOWN = 0, 1, -1  # The first two slots stand for those values.
_PATIENT_ROUNDS = 16


class Slots(NamedTuple):
    of: Ints  # Each state's; UNKNOWN if it was not reached.
    members: Ints  # A state for each slot.
    blocks: Ints  # The first slot of each component in turn, and then the end.


def assign(matrix: SparseRows, components: Components, known: Ints, gains: Ints | None = None) -> Slots:
    """`known` says for each state whether it is AT_ZERO, AT_ONE or UNKNOWN, and agrees within a component.

    States are merged only if `gains` are given, which is for a stochastic matrix alone. They number the states'
    constants, with 0 for none.
    """
    size, run = len(matrix), _assign.for_work(matrix.graph.work)
    # Interpreted, merging costs more than the arithmetic that it saves, unless that is on formulas.
    is_merging = gains is not None and size > 8 and (run is not _assign.interpreted or not matrix.values.is_rational)
    room = (2 << size.bit_length()) * is_merging
    while True:
        slots = Slots(filled(size, UNKNOWN), filled(size + 2), filled(size + 1, 2))
        scratch = filled(size * is_merging), filled(2 * size * is_merging), filled(room), filled(room)
        count = run(
            *matrix.graph, matrix.codes, gains or known, known, components.order, components.bounds, components.count,
            *slots, room, *scratch,
        )  # fmt: skip
        if count >= 0:
            del slots.blocks[count + 1 :], slots.members[slots.blocks[-1] :]
            return slots
        room = 0  # Two hashes collided.


@Kernel
def _assign(
    starts: Ints, ends: Ints, codes: Ints, gains: Ints, known: Ints, order: Ints, bounds: Ints, count: int,
    slots: Ints, members: Ints, blocks: Ints, room: int, colours: Ints, spare: Ints, seen: Ints, table: Ints,
) -> int:  # fmt: skip
    """The number of blocks, or -1 if a proposed merger is wrong. With no `room` for hashing, nothing is merged."""
    block_count = 0
    for component in range(count):
        first, last, used = bounds[component], bounds[component + 1], blocks[block_count]
        shared, classes, new = known[order[first]], 0, 0
        if shared == UNKNOWN and room:
            shared = _only_exit(starts, ends, gains, order, first, last, slots)
            if shared == UNKNOWN:
                classes = _refine(starts, ends, codes, gains, order, first, last, slots, colours, spare, seen)
        for back in range(last - first):  # Backwards, so that the state by which it is entered gets the last slot.
            state, slot, place = order[last - 1 - back], shared, 0
            if classes:
                place = colours[state] & (room - 1)
                while table[place] and colours[members[table[place]]] != colours[state]:
                    place = (place + 1) & (room - 1)
                slot = table[place] or UNKNOWN
            if slot == UNKNOWN:
                new += 1
                slot = used + (classes or last - first) - new
                members[slot] = state
                if classes:
                    table[place] = slot
            slots[state] = slot
        if classes:
            if new and new != classes:
                return -1
            for place in range(first, last):
                state, other = order[place], members[slots[order[place]]]
                if state != other and not _are_alike(starts, ends, codes, gains, slots, state, other, spare):
                    return -1
        if new:
            block_count += 1
            blocks[block_count] = used + new
    return block_count


@part
def _only_exit(starts: Ints, ends: Ints, gains: Ints, order: Ints, first: int, last: int, slots: Ints) -> int:
    """The slot whose value a component shares, since it gains nothing and leaves for that slot alone."""
    found = UNKNOWN
    for place in range(first, last):
        state = order[place]
        if gains[state]:
            return UNKNOWN
        for edge in range(starts[state], starts[state + 1]):
            slot = slots[ends[edge]]
            if slot != UNKNOWN:
                if found != UNKNOWN and found != slot:
                    return UNKNOWN
                found = slot
    return found


@part
def _refine(
    starts: Ints, ends: Ints, codes: Ints, gains: Ints, order: Ints, first: int, last: int, slots: Ints,
    colours: Ints, fresh: Ints, seen: Ints,
) -> int:  # fmt: skip
    """Colour a component's states by their rows, until no colour splits. The number of colours, or 0 on giving up."""
    size, classes, rounds, room = last - first, 1, 0, 2
    while room < 2 * size:
        room *= 2
    while True:
        for place in range(first, last):
            state = order[place]
            total = gains[state]
            for edge in range(starts[state], starts[state + 1]):
                end = ends[edge]
                towards = colours[end] if slots[end] == UNKNOWN else slots[end] + 1
                total = (total + _mixed(towards ^ _mixed(codes[edge] + 1))) & LARGEST
            fresh[state] = _mixed(total) | 1 << 61
        before, classes, rounds, signature = classes, 0, rounds + 1, 0
        typical, unlike = fresh[order[first + size // 3]], 0
        for place in range(room):
            seen[place] = 0
        for place in range(first, last):
            colour = colours[order[place]] = fresh[order[place]]
            spot, unlike = colour & (room - 1), unlike + (colour != typical)
            while seen[spot] and seen[spot] != colour:
                spot = (spot + 1) & (room - 1)
            if not seen[spot]:
                seen[spot], classes, signature = colour, classes + 1, (signature + colour) & LARGEST
        if classes <= before:
            break
        # Give up if little is left to gain, or if colours split as slowly as along a path.
        if size > 64 and (4 * classes > 3 * size or (rounds > 2 and unlike < 3 * rounds)):
            return 0
        if rounds > _PATIENT_ROUNDS and 8 * classes < rounds * rounds:
            return 0
    for place in range(first, last):  # Only a copy of the whole component has the same signature.
        colours[order[place]] = _mixed(colours[order[place]] ^ _mixed(signature))
    return classes


@part
def _mixed(word: int) -> int:
    word = (word * 0x1E3779B97F4A7C15) & LARGEST
    word = ((word ^ word >> 31) * 0x3F58476D1CE4E5B9) & LARGEST
    return word ^ word >> 29


@part
def _are_alike(starts: Ints, ends: Ints, codes: Ints, gains: Ints, slots: Ints, a: int, b: int, keys: Ints) -> bool:
    degree = starts[a + 1] - starts[a]
    if gains[a] != gains[b] or degree != starts[b + 1] - starts[b]:
        return False
    for side in range(2):
        start, base = starts[b if side else a], side * degree
        for k in range(degree):
            keys[base + k] = slots[ends[start + k]] << 32 | codes[start + k]
        gap = degree
        while gap > 1:  # Shell's sort.
            gap = (gap + 1) // 3
            for k in range(base + gap, base + degree):
                key, hole = keys[k], k
                while hole >= base + gap and keys[hole - gap] > key:
                    keys[hole] = keys[hole - gap]
                    hole -= gap
                keys[hole] = key
    k = 0
    while k < degree and keys[k] == keys[degree + k]:
        k += 1
    return k == degree
