"""Progress of a long run, for someone at a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

QUIET_SECONDS = 0.5


@contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    """A function to tell how many observations are done. Its line on standard error is erased at the end."""
    is_terminal, last, line = sys.stderr is not None and sys.stderr.isatty(), monotonic(), ""

    def report(done: int) -> None:
        nonlocal last, line
        if is_terminal and monotonic() - last >= QUIET_SECONDS:
            last, line = monotonic(), f"{done:,} of {total:,} observations ({done / total:.0%})"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
