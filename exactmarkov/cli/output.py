"""Where reports go: text or JSON to standard output, errors to standard error."""

import io
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

from exactmarkov.core.characters import printable

EXIT_STATUS = {"error": 2, "fails": 1, "undecided": 3}  # The first that applies wins.
_COLOURS = {"holds": 32, "fails": 31, "undecided": 33, "error": 31}


def exit_status(statuses: Iterable[str | None]) -> int:
    seen = set(statuses)
    return next((code for status, code in EXIT_STATUS.items() if status in seen), 0)


class Output:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self._coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        self.reported: set[str] = set()  # The notes that the report has. Any other goes to standard error.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")

    def lines(self, lines: Iterable[str]) -> None:
        for line in map(printable, () if self.as_json else lines):
            status = self._coloured and re.match(rf"  ({'|'.join(_COLOURS)}) ", line)
            print(f"\x1b[{_COLOURS[status[1]]}m{status[0]}\x1b[0m{line[status.end() :]}" if status else line)

    def data(self, data: Any) -> None:
        if self.as_json:
            import json

            print(json.dumps(data))

    def error(self, error: object) -> None:
        print(printable(f"exactmarkov: {error}"), file=sys.stderr)
