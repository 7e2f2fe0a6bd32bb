"""The file of known failures: an id or a pattern on each line, and comments after #."""

from collections.abc import Iterable
from pathlib import Path

from exactmarkov.errors import InvalidInput, located, quoted
from exactmarkov.oracles.running import Result
from exactmarkov.reading.files import read_text
from exactmarkov.writer import write_files


def read(path: Path) -> list[str]:
    patterns = []
    with located(str(path)):
        for number, line in enumerate(read_text(path).splitlines(), 1):
            words = line.partition("#")[0].split()
            if len(words) > 1 or (words and not {"/", "*"} & set(words[0])):
                raise InvalidInput(f"line {number}: {quoted(line)} is not one id or pattern; start a comment with #")
            patterns += words
    return patterns


def record(path: Path, failures: Iterable[Result]) -> None:
    """Add to the end of the file, which keeps what it had."""
    lines = "".join(f"{result.case.id}  # {ascii(result.reason.replace('±', '+/-'))[1:-1]}\n" for result in failures)
    try:
        before = path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    if b"\0" in before:
        raise InvalidInput(f"{path}: save it as UTF-8, so that failures can be added to it")
    if lines and before and not before.endswith(b"\n"):
        before += b"\n"
    write_files([(path, before + lines.encode())])
