"""What quiz systems write into a cell around a student's answer."""

import re
from html.parser import HTMLParser

_STACK_INPUT = re.compile(r"(?:^|; )\w+: (.*?) \[(?:score|valid|invalid)\](?=;|$)", re.DOTALL)
_MARKUP = re.compile(r"<(?:p|div|span|pre|table)\b[^<>]*>.*</\w+>", re.DOTALL)
# For each tag, the text that opens and closes it. Any other, such as one that strikes out, may change the meaning.
_TAGS = {
    **dict.fromkeys(["span", "b", "strong", "i", "em", "u", "code", "table", "tbody", "thead"], ("", "")),
    **dict.fromkeys(["p", "div", "pre", "tr"], ("\n", "\n")),
    **dict.fromkeys(["td", "th"], ("", "\t")),
    "br": ("\n", ""),
    "sup": ("^(", ")"),
    "sub": ("_{", "}"),
}


def boxes_in(cell: str) -> list[str] | None:
    """The answer in each box of a question, from Moodle's summary of a Cloze or a STACK question."""
    if cell.startswith("part 1:"):
        return [part.strip() or "?" for part in re.split(r"(?:^|;\s*)part [0-9]+:", cell)[1:]]
    if re.match(r"Seed: [0-9]+(?:;|$)", cell) or _STACK_INPUT.match(cell):
        found = _STACK_INPUT.findall(re.sub(r"^Seed: [0-9]+", "", cell))
        return [_from_maxima(each) for each in found]
    return None


def _from_maxima(text: str) -> str:
    text = re.sub(r"%(e|pi|i)\b", r"\1", text)
    return f"[{found[1]}]" if (found := re.fullmatch(r"matrix\((\[.*\])\)", text)) else text


def is_markup(cell: str) -> bool:
    return cell.startswith("<") and _MARKUP.fullmatch(cell) is not None


def text_of(markup: str) -> str | None:
    """The text of an essay box; None if it holds anything that is not plain text or a formula."""
    parser = _Text()
    parser.feed(markup)
    parser.close()
    lines = (line.strip() for line in "".join(parser.pieces).replace("\xa0", " ").splitlines())
    return "\n".join(filter(None, lines)) if parser.is_plain else None


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.is_plain = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if formula := attributes.get("data-equation-content"):  # Canvas's picture of a formula.
            self.pieces.append(formula)
        elif tag in _TAGS and "line-through" not in (attributes.get("style") or ""):
            self.pieces.append(_TAGS[tag][0])
        else:
            self.is_plain = False

    def handle_endtag(self, tag: str) -> None:
        self.pieces.append(_TAGS.get(tag, ("", ""))[1])

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)
