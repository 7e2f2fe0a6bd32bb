"""The ways to write a number that can be told only once an entry stands alone, such as 0,33 and 1 1/2."""

import re

from exactmarkov.errors import Ambiguous, InvalidInput, quoted
from exactmarkov.io.spelling.signs import plain, repeating

_DOTTED = r"(?<![0-9])([0-9]{0,99})\.([0-9]{1,99}) ?(?:\.{2,}|(?:recurring|repeating)\b)"
_GROUPED = r"[1-9][0-9]{0,2},[0-9]{3}"
_COMMA_NUMBER = r"(?<![\w.])[0-9]+(?:,[0-9]+)+"
_COMMA_DECIMAL = re.compile(r"[+-]?([0-9]+),([0-9]+)(?:[eE][+-]?[0-9]+)?\s*%?")
_SCIENTIFIC = r"([+-]?[0-9]*\.[0-9]+) ?(?:[*xX] ?10 ?(?:\^|\*\*)|\*\^) ?[({]?([+-]?[0-9]+)[)}]?"


def numeral(cell: str) -> str:
    """One entry, with any number in it spelled as `read_plain` or the grammar reads it."""
    if re.fullmatch(r"[1-9][0-9]{0,2}(?:[\u00a0\u2009\u202f][0-9]{3})+", cell):  # Spaces that only group digits.
        return "".join(cell.split())
    text = plain(cell).strip()
    if "," in text:
        if re.fullmatch(rf"[+-]?{_GROUPED}(?:(?:,[0-9]{{3}})+(?:\.[0-9]+)?|\.[0-9]+)", text):
            return text.replace(",", "")
        text = with_decimal_points(text) or text
    if text.endswith(("percent", "per cent")):
        text = text.rpartition("per")[0] + "%"
    if "(" in text or "{" in text:
        text = re.sub(r"(?<![\w.])([0-9]{1,99})[.,]\(([0-9]{1,99})\)", lambda x: repeating(x[1], "", x[2]), text)
        if found := re.fullmatch(r"(-?)[({] *([0-9./]+%?) *[)}]( ?%)?", text):
            text = "".join(found.groups(""))
    if found := re.fullmatch(r"(-?)(?:([1-9][0-9]{0,99})\s+)?([0-9]{1,99})/([0-9]{1,99})( ?%)?", text):
        sign, whole, top, bottom, percent = found.groups("")
        if not whole or int(top) < int(bottom):
            return f"{sign}{int(whole or 0) * int(bottom) + int(top)}/{bottom}{'00' if percent else ''}"
    if found := re.fullmatch(_SCIENTIFIC, text):
        return f"{found[1]}e{found[2]}"
    return re.sub(r"(?<=[0-9)]) x (?=[0-9.])|(?<=[0-9])x(?=10\^)", "*", text)


def with_decimal_point(cell: str) -> str:
    """A cell of a saved table, where 1,000 is 1 since it is so common among probabilities."""
    found = _COMMA_DECIMAL.fullmatch(cell)
    if not found:
        return cell
    may_be_grouped = len(found[2]) == 3 and found[1] != "0" and cell != "1,000"
    return (may_be_grouped and with_decimal_points(cell)) or cell.replace(",", ".")


def with_decimal_points(text: str) -> str | None:
    """`text` with each comma between digits as a point; None if they cannot all be that."""
    numbers = re.findall(_COMMA_NUMBER, text)
    if not numbers or re.search(r"[0-9]\.[0-9]", text) or any(number.count(",") > 1 for number in numbers):
        return None
    if all(re.fullmatch(_GROUPED, number) for number in numbers):
        first = numbers[0]
        raise Ambiguous(f"{first!r} has two readings; write {first.replace(',', '')} or {first.replace(',', '.')}")
    return re.sub(_COMMA_NUMBER, lambda found: found[0].replace(",", "."), text)


def without_dots(text: str) -> str | None:
    """The decimal in text such as 0.333... or 33.3...%; None for other text."""
    found = re.fullmatch(rf"([+-]?){_DOTTED} ?(%?)", text) if ".." in text else None
    return found and "{}{}.{}{}".format(*found.groups())


def repeats(text: str) -> bool:
    """Whether the decimal ends in digits that are written twice or more, as 0.1666 does."""
    return bool(_period(text.partition(".")[2].rstrip("%")))


def with_periods(text: str) -> str:
    """`text` with each decimal such as 0.333... as the fraction that it shows."""

    def fraction(found: re.Match[str]) -> str:
        period = _period(found[2]) or (found[2] if len(found[2]) == 1 and found[0].endswith("g") else "")
        if not period:
            raise InvalidInput(f"{quoted(found[0])} does not show which digits repeat; write a fraction")
        return repeating(found[1], found[2], period)

    return numeral(re.sub(_DOTTED, fraction, text)) if ".." in text or "ing" in text else text


def _period(places: str) -> str:
    """The last digits, as many as repeat furthest back."""
    found = re.search(r"([0-9]+?)\1+$", places)
    return found[1] if found else ""


# What a spreadsheet shows after taking 1/3 or 1.5 for a date.

_DAY = r"(?:0?[1-9]|[12][0-9]|3[01])"
_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|mär|mrz|mai|okt|dez"
    r"|janv|févr|mars|avr|juin|juil|août|déc|ene|abr|ago|dic|gen|mag|giu|lug|set|ott|fev|out|mrt|mei)\.?"
)
_YEAR = r"(?:19|20)[0-9]{2}"
_DATE = (
    rf"{_DAY}[-./ ]+{_MONTH}(?:[-./ ]+[0-9]{{2,4}})?|{_MONTH}[-./ ]+[0-9]{{1,4}}|{_DAY}月{_DAY}日"
    rf"|(?:{_YEAR}([-./]){_DAY}\1{_DAY}|{_DAY}([-./]){_DAY}\2{_YEAR})(?:[ T][0-9]+:[0-9:]+)?"
)


def is_date(text: str, *, short_year: bool = False) -> bool:
    """Whether this is a date, such as 3-Jan or 1/3/2025. 1/3/25 and 01/03 are also quotients, so need `short_year`."""
    if not 3 < len(text) < 30:
        return False
    pattern = rf"{_DATE}|{_DAY}([./]){_DAY}\3[0-9]{{2}}|0[1-9]/{_DAY}|{_DAY}/0[1-9]" if short_year else _DATE
    return re.fullmatch(pattern, text, re.IGNORECASE) is not None
