"""One spelling for each sign and symbol, so that α is alpha and − is -."""

import re
from itertools import accumulate

from exactmarkov import limits

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau "
    "upsilon phi chi psi omega"
)
_LETTERS = {chr(ord("α") + offset): name for offset, name in enumerate(_GREEK.split())}
_LETTERS |= {"µ": "mu", "ϵ": "epsilon", "ϕ": "phi"}
_SIGNS = {"−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/", "⁄": "/", "≤": "<=", "≥": ">=", "≠": "!="}
_SPACES = {"\u00a0": " ", "\u2009": " ", "\u202f": " ", "\u200b": "", "\ufeff": ""}
_PLAIN = str.maketrans(_SIGNS | _SPACES | {"‘": "'", "’": "'", "“": '"', "”": '"'})
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


def plain(text: str) -> str:
    """`text` with typographic signs and spaces replaced by the ones on a keyboard."""
    return text if text.isascii() else text.translate(_PLAIN)


def plain_names(text: str) -> str:
    """`text` with Greek letters spelled out and subscripts flattened. Adjacent letters stay separate symbols."""
    text = re.sub(r"_\{(\w+)\}", r"_\1", text)
    if text.isascii():
        return text
    letter = f"([{''.join(_LETTERS)}])(_\\w+|[0-9]*)"
    return re.sub(letter, lambda found: f" {_LETTERS[found[1]]}{found[2]} ", text.translate(_SUBSCRIPTS))


def check_nesting(text: str) -> None:
    depths = accumulate(1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", text))
    limits.NESTING.check(max(depths, default=0), "the text")
