"""The loops behind `packed`, which explains their arguments."""

from exactmarkov.algebra.native.loader import Ints, Kernel

CLOSED = 1


@Kernel
def list_sources(starts: Ints, size: int, sources: Ints) -> int:
    for node in range(size):
        for edge in range(starts[node], starts[node + 1]):
            sources[edge] = node
    return 0


@Kernel
def gather(values: Ints, positions: Ints, count: int, found: Ints) -> int:
    for k in range(count):
        found[k] = values[positions[k]]
    return 0


@Kernel
def group(keys: Ints, size: int, count: int, starts: Ints, positions: Ints) -> int:
    """A counting sort. The counts are shifted by one place, so that the cursors end up as the starts."""
    for position in range(size):
        if keys[position] >= 0:
            starts[keys[position] + 2] += 1
    for key in range(count):
        starts[key + 2] += starts[key + 1]
    for position in range(size):
        key = keys[position]
        if key >= 0:
            positions[starts[key + 1]] = position
            starts[key + 1] += 1
    return 0


@Kernel
def find_components(
    starts: Ints, ends: Ints, limits: Ints, size: int, roots: Ints, root_count: int,
    of: Ints, order: Ints, bounds: Ints, path: Ints, heads: Ints,
) -> int:  # fmt: skip
    """Gabow's algorithm. For an open node, seen but in no component yet, `of` holds -2 - its rank among those.

    `heads` has the ranks at which a component may yet begin. Finished open nodes wait at the back of `order`.
    """
    count, placed, waiting, opened, head_count = 0, 0, size, 0, 0
    for r in range(size if root_count < 0 else root_count):
        node = r if root_count < 0 else roots[r]
        if of[node] != -1:
            continue
        depth, edge, limit, rank = 0, -1, 0, 0
        while True:
            if edge < 0:
                edge, limit, rank = starts[node], limits[node], opened
                of[node], heads[head_count] = -2 - rank, rank
                opened, head_count = opened + 1, head_count + 1
            while edge < limit and of[ends[edge]] != -1:
                while of[ends[edge]] < 0 and heads[head_count - 1] > -2 - of[ends[edge]]:
                    head_count -= 1
                edge += 1
            if edge < limit:
                path[depth], path[depth + 1], path[depth + 2] = node << 32 | rank, edge + 1, limit
                depth, node, edge = depth + 3, ends[edge], -1
                continue
            waiting -= 1
            order[waiting] = node
            if heads[head_count - 1] == rank:
                members = opened - rank
                for k in range(members // 2):
                    first, last = waiting + k, waiting + members - 1 - k
                    order[first], order[last] = order[last], order[first]
                for k in range(members):
                    order[placed + k] = order[waiting + k]
                    of[order[placed + k]] = count
                waiting, placed, opened = waiting + members, placed + members, rank
                count, head_count = count + 1, head_count - 1
                bounds[count] = placed
            if not depth:
                break
            depth -= 3
            node, rank, edge, limit = path[depth] >> 32, path[depth] & 0xFFFFFFFF, path[depth + 1], path[depth + 2]
    return count


@Kernel
def spread_marks(
    starts: Ints, ends: Ints, limits: Ints, of: Ints, order: Ints, bounds: Ints, count: int, marks: Ints, trapped: int
) -> int:
    for component in range(count):
        union, closed = 0, CLOSED
        for place in range(bounds[component], bounds[component + 1]):
            node = order[place]
            union |= marks[node]
            for edge in range(starts[node], limits[node]):
                if of[ends[edge]] != component:
                    union, closed = union | marks[ends[edge]], 0
        union = (union & ~CLOSED or trapped * closed) | closed
        for place in range(bounds[component], bounds[component + 1]):
            marks[order[place]] = union
    return 0


@Kernel
def find_periods(
    starts: Ints, ends: Ints, limits: Ints, of: Ints, order: Ints, bounds: Ints, count: int,
    periods: Ints, levels: Ints, queue: Ints,
) -> int:  # fmt: skip
    """A period is the gcd, over all edges, of the amount by which the edge is out of step with breadth-first levels."""
    for component in range(count):
        queue[0] = order[bounds[component]]
        levels[queue[0]] = 1
        done, queued, period = 0, 1, 0
        while done < queued and period != 1:
            node = queue[done]
            done, level = done + 1, levels[node] + 1
            for edge in range(starts[node], limits[node]):
                end = ends[edge]
                if count == 1 or of[end] == component:
                    if not levels[end]:
                        levels[end], queue[queued] = level, end
                        queued += 1
                    gap = level - levels[end]
                    while gap:
                        period, gap = gap, period % gap
        periods[component] = period
    return 0
