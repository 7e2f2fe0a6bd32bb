"""The reference tables, from the code. `python -m docs.tools.references` rewrites them in docs/."""

import re
from collections.abc import Iterator
from pathlib import Path

from exactmarkov.core import limits
from exactmarkov.problems.spec import KINDS, kind_named

DOCS = Path(__file__).parents[1]
_GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end -->\n)", re.DOTALL)


def ask_tables() -> Iterator[str]:
    """Each ask under the first kind of model that has it."""
    seen = set()
    for kind in KINDS:
        asks = kind_named(kind).model.asks()
        if own := [ask for ask in asks.values() if ask not in seen]:
            yield from [f"## {kind}", "", "| ask | arguments | value |", "|---|---|---|"]
            yield from (_row(f"`{ask.name}`", ask.usage, ask.summary) for ask in sorted(own, key=lambda x: x.name))
            shared = [f"`{name}`" for name, ask in asks.items() if ask in seen]
            yield from ["", f"Also {', '.join(shared)}.", ""] if 0 < len(shared) < 20 else [""]
            seen.update(own)


def limit_table() -> Iterator[str]:
    yield from ["| at most | what |", "|---|---|"]
    yield from (_row(f"{x.most:,}", x.unit) for x in vars(limits).values() if isinstance(x, limits.Limit))
    yield ""


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def pages() -> dict[Path, str]:
    """Each reference page as it should be."""
    tables = {DOCS / "asks.md": ask_tables, DOCS / "limits.md": limit_table}
    texts = {path: "".join(f"{line}\n" for line in ["", *lines()]) for path, lines in tables.items()}
    return {path: _GENERATED.sub(lambda _, text=text: text, path.read_text("utf-8")) for path, text in texts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
