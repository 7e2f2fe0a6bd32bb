"""The kinds of model that a problem can have."""

from collections.abc import Callable, Mapping
from typing import Any

from exactmarkov.asks import Ask
from exactmarkov.errors import located, unknown
from exactmarkov.problems.subject import CountsSubject, Subject


def _hidden() -> type[Subject]:
    from exactmarkov.problems.hidden import HiddenSubject  # Half the package, which a chain does not need.

    return HiddenSubject


KINDS: dict[str, Callable[[], type[Subject]]] = {
    "chain": lambda: Subject,
    "counts": lambda: CountsSubject,
    "hmm": _hidden,
}


def every_ask() -> list[Ask]:
    return list({name: ask for kind in KINDS.values() for name, ask in kind().asks.items()}.values())


def subject_of(table: Mapping[str, Any]) -> Subject:
    with located("model"):
        kind = table.get("kind", "chain")
        if not isinstance(kind, str) or kind not in KINDS:
            raise unknown("kind", kind, KINDS)
        return KINDS[kind]()({key: value for key, value in table.items() if key != "kind"})
