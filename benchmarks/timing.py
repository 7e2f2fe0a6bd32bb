"""Timing two ways to one answer, side by side."""

import time
from collections.abc import Callable
from typing import Any

_BUDGET = 1.0  # Seconds spent repeating a quick task.


def best_time(task: Callable[[], Any]) -> tuple[float, Any]:
    """The shortest of as many runs as fit the budget, and the last result."""
    best, spent = float("inf"), 0.0
    while spent < _BUDGET:
        start = time.perf_counter()
        result = task()
        elapsed = time.perf_counter() - start
        best, spent = min(best, elapsed), spent + elapsed
    return best, result


def print_header() -> None:
    print("| work | exactmarkov | peer | peer's time | ratio |\n|---|---|---|---|---|", flush=True)


def compare(
    work: str, ours: Callable[[], Any], peers: dict[str, Callable[[], Any]], agree: Callable[[Any, Any], bool]
) -> float:
    """Print a row against the fastest of the peers, and return the ratio. Stops if any answer differs."""
    seconds, answer = best_time(ours)
    times = {}
    for name, peer in peers.items():
        times[name], theirs = best_time(peer)
        if not agree(answer, theirs):
            raise SystemExit(f"{work}: the answer differs from that of {name}")
    fastest = min(times, key=times.__getitem__)
    ratio = times[fastest] / seconds
    print(f"| {work} | {_duration(seconds)} | {fastest} | {_duration(times[fastest])} | {ratio:.1f} |", flush=True)
    return ratio


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
