"""Yes or no, as a word or as a short sentence. A reason is read only to see that it takes nothing back."""

import re

from exactmarkov.errors import Ambiguous, InvalidInput, quoted
from exactmarkov.io.prose.statements import bare
from exactmarkov.io.spelling.signs import plain

# A spreadsheet saves a typed TRUE in its own language.
_ALONE = {
    True: r"y|t|yep|yeah|ja|oui|s[íi]|wahr|vrai|verdadero|vero|waar",
    False: r"n|f|nope|nein|non|falsch|faux|falso|onwaar",
}
_OPPOSITES = {"regular": "irregular", "irreducible": "reducible", "aperiodic": "periodic", "reversible": "irreversible"}
_WITH_REASON = (
    r"(yes|true|no|false)"
    r"(\s*[-,.;:!(\n].*|\s+(?:it|its|because|since|as|the|this|not)\b.*|(?<=yes)\s+(?!or\b|and\b)\w.*)?"
)
_YES_OR_NO = r"\b(yes|no|true|false)\b(?! +(?!(?:it|if|when|for|wait|sorry|actually|statement)\b)\w)"
_HEDGE = (
    r"\b(?:maybe|perhaps|unless|depends|or not|not sure|no idea|don'?t know|do not know)\b"
    r"|^\W*(?:but )?(?:only|if|when|provided)\b"
)
_IT_IS = r"(?:it|this|(?:(?:the|this) )?(?:markov )?(?:chain|matrix)) is"
_CLAUSE_END = r"(?= *(?:[-,.;:!()\n]|$)| (?:because|since|as)\b)"


def yes_or_no(given: object, ask: str = "") -> bool:
    """`ask` names the property, so that for `is_regular` "it is not regular" is no."""
    is_word = isinstance(given, str | bool) or getattr(getattr(given, "dtype", None), "kind", "") == "b"
    text = bare(str(given)).lower().removeprefix("[1] ") if is_word else ""
    for answer, words in _ALONE.items():
        if re.fullmatch(words, text):
            return answer
    whole = plain(str(given)).lower().strip() if is_word else ""
    whole = re.sub(r"\bit'?s\b", "it is", re.sub(r"\bisn'?t\b", "is not", whole))
    clauses = _clauses(whole, ask.removeprefix("is_"))
    if found := re.fullmatch(_WITH_REASON, text, re.DOTALL):
        answer, reason = found[1] in ("yes", "true"), found[2] or ""
    elif 0 in clauses:
        answer, reason = clauses[0], whole
    else:
        raise InvalidInput(f"{quoted(given)} does not answer a yes/no question; write true or false, or yes or no")
    said = {*clauses.values(), *(word in ("yes", "true") for word in re.findall(_YES_OR_NO, reason))}
    if said - {answer} or re.search(_HEDGE, reason):
        raise Ambiguous(f"{quoted(given)} says both yes and no; give one")
    return answer


def recurrence_class(given: object) -> str:
    """`transient`, `null recurrent` or `positive recurrent`, in any of their usual spellings."""
    text = re.sub(rf"^{_IT_IS} ", "", " ".join(bare(str(given)).lower().replace("-", " ").split()))
    words = sorted(text.replace("persistent", "recurrent").replace("positively", "positive").split())
    if words == ["recurrent"]:
        raise Ambiguous(f"{quoted(given)} may be null or positive recurrent; say which")
    if words not in (["transient"], ["null", "recurrent"], ["positive", "recurrent"]):
        raise InvalidInput(f"{quoted(given)} is none of transient, null recurrent and positive recurrent")
    return " ".join(words)


def _clauses(text: str, quality: str) -> dict[int, bool]:
    """What each clause such as "it is", "not regular" or "the chain is irregular" says, by where it starts."""
    opposite = _OPPOSITES.get(quality, f"non{quality}")
    adjective = rf"(?:an? )?(?P<non>non-?)?(?:{re.escape(quality)}|(?P<opposite>{re.escape(opposite)}))(?: chain)?"
    clause = (
        rf"(?:^|(?<=[,.;:!(] )|(?<=\byes )|(?<=\bno )|(?<=\bso )|(?<=\bbut )|(?<=\bor )"
        rf"|(?<=\bbecause )|(?<=\bsince )|(?<=\bas ))(?=[a-z])"
        rf"(?:{_IT_IS} ?)?(?P<not>not ?)?(?:{adjective})?(?<=[a-z])(?<!^not){_CLAUSE_END}"
    )
    return {found.start(): sum(map(bool, found.groupdict().values())) % 2 == 0 for found in re.finditer(clause, text)}
