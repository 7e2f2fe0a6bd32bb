"""One spelling for each sign and symbol, so that α is alpha, − is -, and ⅓ is 1/3."""

import re
import unicodedata

from exactmarkov.errors import Ambiguous, InvalidInput, quoted

# The many ways to write one sign or letter.

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau "
    "upsilon phi chi psi omega"
)
LETTERS = {"µ": "mu", "ϵ": "epsilon", "ϕ": "phi", "ϑ": "theta"}
LETTERS |= {chr(ord("α") + offset): name for offset, name in enumerate(_GREEK.split())}
LETTERS |= {letter: LETTERS[letter.lower()].capitalize() for letter in "ΓΔΘΛΞΠΣΦΨΩ"}

INVERSES = ("asin", "acos", "atan")  # Only closed forms and eigenvalues may hold these.

# Stands between two names that must not run together, where a space would separate two entries.
JOINER = "\u2062"

_ON_A_KEYBOARD = {
    "-": "−–—‐‑",
    "*": "×·⋅∗∙•✕",
    "/": "÷⁄∕",
    "<=": "≤⩽",
    ">=": "≥⩾",
    "!=": "≠",
    "≈": "≃≅≒≐∼",
    "→": "⟶⇒➔↦",
    "...": "…⋯⋮⋱",
    "(": "⟨〈",
    ")": "⟩〉",
    ",": "、",
    "'": "‘’′",
    '"': "“”",
    "^T": "ᵀ",
    "": "\u200b\u200e\u200f\u2061\ufeff",
    " ": "\u00a0\u2002\u2003\u2005\u2009\u200a\u202f\u3000⎡⎢⎣⎤⎥⎦⎛⎜⎝⎞⎟⎠",
}
KEYBOARD = {ord(sign): typed for typed, signs in _ON_A_KEYBOARD.items() for sign in signs}
KEYBOARD |= {code + 0xFEE0: chr(code) for code in range(ord("!"), ord("~") + 1)}  # The full-width forms.

RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵏᵐᵗ", "0123456789+-()nikmt")
LOWERED = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


_LATEX = re.compile(r"[\\$\a\b\f\v\t\r]|\{,\}")
_MARKED_DIGITS = r"(?:[0-9][\u0304\u0305]){1,99}|[0-9]\u0307(?:[0-9\u0307]{0,99}[0-9]\u0307)?"
_WHOLE = r"(?<![\w.^/)])([0-9]{1,99})"


def plain(text: str) -> str:
    """`text` as it would be typed on a keyboard, without LaTeX. No entry of a list gains or loses a space."""
    if _LATEX.search(text):
        from exactmarkov.io.spelling.latex import without_latex

        text = without_latex(text)
    if text.isascii():
        return text
    if "·" in text:
        text = _with_raised_points(text)
    text = re.sub("[\U0001d400-\U0001d7ffℎ]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = re.sub("[¼-¾⅐-⅞]|[⁰¹²³⁴-⁹]{1,9}[⁄/][₀-₉]+", _stacked, text)
    text = re.sub(rf"(?:{_WHOLE}(\s{{0,99}}))?\(([0-9]{{1,99}})⁄([0-9]{{1,99}})\)", _mixed, text)
    text = re.sub(rf"(?<![0-9.])([0-9]{{0,99}})[.,]([0-9]{{0,99}}?)({_MARKED_DIGITS})", _overlined, text)
    text = re.sub(f"[{''.join(map(chr, RAISED))}]+", lambda found: f"^({found[0].translate(RAISED)})", text)
    return text.translate(KEYBOARD)


def plain_names(text: str) -> str:
    """`text` with Greek letters spelled out and subscripts flattened. Adjacent letters stay separate symbols."""
    text = re.sub(r"_\{(\w+)\}", r"_\1 ", text)
    if text.isascii():
        return text
    text = re.sub(r"(?<=[^\W\d₀-₉])[₀-₉]+", lambda found: found[0].translate(LOWERED), text)
    letter = f"([{''.join(LETTERS)}])(_[A-Za-z0-9]+|[0-9]*)"
    return re.sub(letter, lambda found: f" {LETTERS[found[1]]}{found[2]} ", text)


def repeating(whole: str, places: str, period: str) -> str:
    """The fraction whose decimal is `whole`.`places` followed by `period` for ever."""
    top = int(whole + places + period) - int(whole + places or 0)
    return f"({top}/{'9' * len(period)}{'0' * len(places)})"


def _with_raised_points(text: str) -> str:
    """0·3 is a decimal in British print, unless it is a term of a sum. 2·5 alone may be that or a product."""
    if found := re.fullmatch(r"\s*([1-9][0-9]*)·([0-9]+)\s*", text):
        raise Ambiguous(f"{quoted(text)} has two readings; write {found[1]}.{found[2]} or {found[1]}*{found[2]}")
    pointed = re.sub(r"(?<![\w.])0·(?=[0-9]++(?![./]))", "0.", text)
    return text if "·" in pointed or "+" in text else pointed


def _stacked(found: re.Match[str]) -> str:
    return f"({unicodedata.normalize('NFKC', found[0]).replace('/', '⁄')})"


def _mixed(found: re.Match[str]) -> str:
    whole, space, top, bottom = found.groups("")
    if not whole or int(top) >= int(bottom):
        return found[0]
    if re.match(r"[^\W\d]|[(^]", found.string[found.end() : found.end() + 1]):
        part = f"{top}/{bottom}"
        raise Ambiguous(f"{whole} beside {part} has two readings; write ({whole} + {part}) or {whole}*({part})")
    # With a space it may be two entries, which only the shape can tell.
    return f"{whole}{space}{top}/{bottom}" if space else f"({int(whole) * int(bottom) + int(top)}/{bottom})"


def _overlined(found: re.Match[str]) -> str:
    if found.string[found.end() : found.end() + 1].isdigit():
        raise InvalidInput(f"in {quoted(found.string)}, the digits that repeat must be the last")
    return repeating(found[1], found[2], re.sub("[^0-9]", "", found[3]))
