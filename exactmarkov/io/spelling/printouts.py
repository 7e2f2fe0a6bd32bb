"""What programs print or parse around the entries of a vector or matrix, taken away."""

import re

from exactmarkov.errors import InvalidInput, quoted
from exactmarkov.io.spelling.brackets import GROUP, cut, masked, unwrapped

_NOISE = (
    r"```.*",
    r"(?=[-=+|:_ ]*+$).*(?:--|==|__|:-|-:).*",  # A rule across a table.
    r"(?:Name: .*, )?dtype: \w+",
    r"\[[0-9]+ rows x [0-9]+ columns\]",
    r"[0-9]+(?:[*×][0-9]+|-element) (?:Matrix|Vector|Array)\{.*:",
)
_WRAPPER = r"(?:\w+\.)?(?:(?:as)?array|Array|tensor|mat|matrix|(?:Immutable|Mutable)?(?:Dense)?Matrix|MatrixForm|sym)"
_NAMED = r"[^\W\d][^-+*/=<\n\t,;&|]{0,40}(?:=|<-|:=)\s*(?=\S)|Out\[[0-9]+\](?://\w+)?[:=]\s*"


def tidied(text: str) -> str:
    """The entries, in brackets or in lines."""
    text = re.sub(r"; *\.\.\. *\n", ";\n", tidied_lines(text))  # How MATLAB continues a line.
    refuse_truncated(text)
    text = text.strip()
    if found := re.match(_NAMED, text):
        text = text[found.end() :]
    if not re.search("[a-df-zA-DF-Z]", text):
        return text
    text = without_types(text).removesuffix(";")
    text = text.removesuffix("MatrixForm").rstrip("/ ") if text.endswith("MatrixForm") else text
    return _without_call(text)


def without_types(text: str) -> str:
    """Fraction(1, 3) as (1/3), and np.float64(0.3) as 0.3."""
    text = re.sub(r"\b(?:\w+\.)?(?:Rational|Fraction)[(\[] *(-?\w+) *, *(\w+) *[)\]]", r"(\1/\2)", text)
    return re.sub(r"\bnp\.(?:float|int)[0-9]+\(([^()]*)\)", r"\1", text)


def tidied_lines(text: str) -> str:
    """Lines of entries without the rules, counters and notes that are printed with them."""
    if "\n" in text:
        lines = [re.sub(r"^(?:##|#>) ", "", line) for line in text.splitlines()]
        lines = [line for line in lines if line.strip() and not re.fullmatch("|".join(_NOISE), line.strip())]
        text = "\n".join(_side_by_side(_without_bars(lines) if "|" in text else lines))
    if re.search(r"\[(?:,1|1,)\] ", text + " "):
        text = re.sub(r"(?m)^(?: *\[,[0-9]+\])+ *\n|^ *\[[0-9]+,\] +(?=[^\s,\[])", "", text)
    if re.match(r"\s*\[1\] +(?![-+*/^] |\[)", text):
        text = " ".join(re.sub(r"(?m)^ *\[[0-9]+\] ", "", text).split())
    return text


def refuse_truncated(text: str) -> None:
    if (".." in text and re.search(r"(?<![\w.])\.\.", text)) or "max.print" in text:
        raise InvalidInput("the printout is truncated (...), so entries are missing; print or save all of it")


def _without_bars(lines: list[str]) -> list[str]:
    """Markdown's bars part all the cells of a line; a single bar only parts the labels from the entries."""
    if all(line.count("|") == 1 for line in lines) and len(lines[-1].partition("|")[2].split()) > 1:
        return [line.replace("|", " ") for line in lines]
    lines = [re.sub(r"(?<![\w)])\*\*([^*|]+)\*\*|`", r"\1", line).strip() for line in lines]
    return [line[1:-1] if line[:1] == line[-1:] == "|" else line for line in lines]


def _side_by_side(lines: list[str]) -> list[str]:
    """A wide matrix is printed as blocks of columns, one below another. This puts them together."""
    starts = [i for i, line in enumerate(lines) if re.fullmatch(r"\s*Columns? [0-9]+(?: \w+ [0-9]+)?:?\s*", line)]
    if starts:
        blocks = [lines[start + 1 : end] for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)]
        if len(set(map(len, blocks))) > 1:
            raise InvalidInput("the blocks of columns differ in height; copy the whole printout")
        return lines[: starts[0]] + [" ".join(parts) for parts in zip(*blocks, strict=True)]
    sides = [(line.split(maxsplit=1) or [""])[0] for line in lines]
    if len(lines) < 4 or sides[1] not in sides[3:] or len(lines) % (height := sides.index(sides[1], 3) - 1):
        return lines
    tables = [[line.rstrip("\\ ").split() for line in lines[i : i + height]] for i in range(0, len(lines), height)]
    for header, *rows in tables:
        if [row[:1] for row in rows] != [[side] for side in sides[1:height]] or len(header) != len(rows[0]) - 1:
            return lines
    joined = [[cell for table in tables for cell in table[i][bool(i) :]] for i in range(height)]
    return [" ".join(([side] if i else []) + cells) for i, (side, cells) in enumerate(zip(sides, joined, strict=False))]


def _without_call(text: str) -> str:
    """The data in a call such as np.array([...], dtype=float), Matrix([...]), or R's c, rbind, cbind and matrix."""
    found = re.match(rf"({_WRAPPER}|c|rbind|cbind)(?=[(\[])", text)
    group = found and GROUP.match(masked(text), found.end())
    if not found or not group:
        return text
    arguments = [each.strip() for each in cut(text[group.start() + 1 : group.end() - 1], ",")]
    name, rest = found[1], text[group.end() :]
    if name == "c":
        return text[1:] if len(arguments) > 1 else text  # With one argument, c is a symbol.
    if name in ("rbind", "cbind"):
        return f"[{', '.join(each.removeprefix('c') for each in arguments)}]{'^T' if name == 'cbind' else ''}{rest}"
    if name == "matrix" and arguments[0].startswith("c("):
        return _r_matrix(arguments) + rest
    if any(not re.match(r"(?:dtype|device|requires_grad) *=|$|(?:float|object)$", each) for each in arguments[1:]):
        raise InvalidInput(f"cannot read {quoted(text)}; give the rows alone, like [[0.8, 0.2], [0.3, 0.7]]")
    return re.sub(r"\bS\(([0-9]+)\)", r"\1", arguments[0]) + rest


def _r_matrix(arguments: list[str]) -> str:
    """R fills a matrix by columns unless it is told otherwise."""
    cells = cut(unwrapped(arguments[0][1:]), ",")
    options = {key.strip(): value.strip() for key, sign, value in (each.partition("=") for each in arguments) if sign}
    unnamed = (each for each in arguments[1:] if "=" not in each)
    options |= dict(zip((key for key in ("nrow", "ncol", "byrow") if key not in options), unnamed, strict=False))
    sizes = {
        key: int(options.pop(key)) for key in ("nrow", "ncol") if re.fullmatch("[1-9][0-9]{0,8}", options.get(key, ""))
    }
    by_row = {"TRUE": True, "T": True, "FALSE": False, "F": False}.get(options.pop("byrow", "F"))
    height = sizes.get("nrow") or len(cells) // sizes.get("ncol", 1)
    width = sizes.get("ncol") or len(cells) // height
    if options or by_row is None or height * width != len(cells):
        raise InvalidInput("write R's matrix with all its entries and only nrow, ncol and byrow, or paste its printout")
    rows = (cells[i * width : (i + 1) * width] if by_row else cells[i::height] for i in range(height))
    return f"[{', '.join('[' + ','.join(row) + ']' for row in rows)}]"
