"""PRISM's explicit format, and Storm's dialect of it: .tra with .lab, .srew and .trew beside it, or one .pexp."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from operator import add
from typing import Any

from flint import fmpq

from exactmarkov.algebra.native.loader import Ints, ints
from exactmarkov.algebra.numbers.entries import as_written, to_text
from exactmarkov.algebra.numbers.formulas import Scalar
from exactmarkov.chains.building.matrices import Earnings, Listing
from exactmarkov.chains.model_files.archives import Companion
from exactmarkov.chains.model_files.numbering import Outline
from exactmarkov.errors import InvalidInput, located, quoted
from exactmarkov.io.grammar.numbers import read_plain

# What the readers of both formats refuse.


def require_dtmc(kind: str) -> None:
    if kind.lower() != "dtmc":
        raise InvalidInput(f"the model's type is {quoted(kind)}, and only a discrete-time chain (DTMC) can be read")


def whole(text: str, what: str = "a state's number") -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise InvalidInput(f"{quoted(text)} is not {what}")
    return int(text)


def require_states(states: Collection[int], size: int) -> None:
    for state in (min(states), max(states)) if states else ():
        if not 0 <= state < size:
            raise InvalidInput(f"there is no state {state}: the {size:,} states are numbered from 0 to {size - 1}")


def require_count(found: int, stated: int | None, what: str) -> None:
    if stated is not None and found != stated:
        raise InvalidInput(f"the header announces {stated:,} {what}, but there are {found:,}; is the file complete?")


# The long lists in PRISM's files, where each line has one or two states and then an entry.

_ACTION = re.compile(r"(?<=[^\s+\-*/^(])\s+\[?[A-Za-z_]\w*\]?$")
_CHUNK = 1 << 20


def read_columns(body: str, form: str) -> tuple[list[Ints], list[str]]:
    """The columns of states, and the cells. `form` names the words of a line."""
    states, cells = [ints() for _ in form.split()[1:]], list[str]()
    shared: dict[str, str] = {}  # So that equal cells are one object.
    start = 0
    while start < len(body):
        stop = body.find("\n", start + _CHUNK) + 1 or len(body)
        *numbers, texts = _columns(body[start:stop].strip(), form, len(states))
        for column, more in zip(states, numbers, strict=True):
            column.fromlist(more)
        cells += map(shared.setdefault, texts, texts)
        start = stop
    return states, cells


def _columns(lines: str, form: str, indices: int) -> list[list[Any]]:
    words = lines.replace("\n", " # ").split()  # Comments are gone, so each # marks the end of a line.
    count, width = lines.count("\n") + 1, indices + 2
    if len(words) == width * count - 1 and words[width - 1 :: width].count("#") == count - 1:
        states = [words[k::width] for k in range(indices)]
        digits = "".join(map("".join, states))
        if digits.isascii() and digits.encode().isdigit() and max(map(len, chain(*states))) < 19:
            return [*(list(map(int, column)) for column in states), words[indices::width]]
    entries = [entry for line in lines.splitlines() if line.strip() for entry in _line(line.strip(), form, indices)]
    return [[entry[k] for entry in entries] for k in range(indices + 1)]


def _line(line: str, form: str, indices: int) -> list[tuple[Any, ...]]:
    """An action may follow the entry. The row form is `source entry:end[:action] ...`."""
    with located(f"the line {quoted(line)}"):
        words = line.split(None, indices)
        if indices == 2 and len(words) > 1 and ":" in words[1]:
            pairs = [(*word.split(":"), "") for word in line.split()[1:]]
            return [(whole(words[0]), whole(pair[1]), pair[0]) for pair in pairs]
        if len(words) <= indices:
            raise InvalidInput(f"it is not `{form}`")
        return [(*map(whole, words[:-1]), _cell(words[-1]))]


def _cell(text: str) -> str:
    cell = _ACTION.sub("", text)
    if re.search(r"[\w.)]\s+[\w.(]", cell):
        raise InvalidInput(f"{quoted(text)} is not one number or formula")
    return cell


COMPANIONS = {
    "lab": "labels",
    **dict.fromkeys(["srew", "rews"], "state rewards"),
    **dict.fromkeys(["trew", "rewt"], "transition rewards"),
    "rew": "rewards",  # Storm's: NAME.state.rew, NAME.trans.rew, or either with no tag.
}
UNNAMED = "reward"

_KINDS = ("state", "trans", "transition")
_HEADING = re.compile(r"(?i)#\s*(transitions|states|labels|state rewards|transition rewards)(?: \((\w+)\))?")
_REWARD_NAME = re.compile(r'(?i)#\s*reward structure:?\s*(?:"([^"]*)")?')


def read(text: str, companions: Sequence[Companion]) -> Listing:
    sections = list(_sections(text, "transitions", ""))
    if [kind for kind, _, _ in sections].count("transitions") != 1:
        raise InvalidInput("it needs one list of transitions: a line `states transitions`, then lines like `0 1 0.5`")
    listing = next(_transitions(body) for kind, _, body in sections if kind == "transitions")
    sets: dict[str, list[int]] = {}
    rewards: dict[tuple[str, str], Earnings] = {}

    def take(kind: str, name: str, body: str) -> None:
        if kind == "labels":
            sets.update(_labels(body, listing.size))
        elif kind.endswith("rewards"):
            if (name, kind) in rewards:
                raise InvalidInput(f"there are two lists of {kind} named {quoted(name)}; keep one")
            rewards[name, kind] = _rewards(body, listing, on_states=kind == "state rewards")

    for section in sections:
        take(*section)
    for companion in companions:
        with located(companion.name):
            kind, tag = COMPANIONS[companion.suffix], companion.tag
            if kind == "rewards":
                is_on_states = len(companion.text.strip().rpartition("\n")[2].split()) < 3
                kind, tag = f"{'state' if is_on_states else 'transition'} rewards", "" if tag in _KINDS else tag
            for section in _sections(companion.text, kind, tag):
                take(*section)
    by_name: dict[str, list[Earnings]] = {}
    for (name, _), earnings in rewards.items():
        by_name.setdefault(name, []).append(earnings)
    return listing._replace(sets=sets, rewards=by_name)


def _sections(text: str, kind: str, tag: str) -> Iterator[tuple[str, str, str]]:
    """The kind, reward name and lines of each part, without comments. The first part need have no heading."""
    name = unnamed = tag if tag.isidentifier() else UNNAMED + tag
    first, *others = text.split("#")
    lines = [first]
    for piece in others:
        comment, _, rest = piece.partition("\n")
        heading, named = _HEADING.fullmatch(f"#{comment}".strip()), _REWARD_NAME.fullmatch(f"#{comment}".strip())
        if heading or named:
            if body := "\n".join(lines).strip():
                yield kind, name, body
            lines, kind = [], heading[1].lower() if heading else kind
            name = (named[1] or unnamed) if named else name
            if heading and heading[2]:
                require_dtmc(heading[2])
        lines += ([f"#{comment.strip()}"] if comment.strip() in ("DECLARATION", "END") else []) + [rest]
    if body := "\n".join(lines).strip():
        yield kind, name, body


def _transitions(body: str) -> Listing:
    header, _, body = body.partition("\n")
    words, counts = header.split(), None
    if len(words) == 1 and words[0].isalpha():  # Storm has the type in place of the counts.
        require_dtmc(words[0])
    elif len(words) == 2:
        counts = [whole(word, "a count; the first line is `states transitions`") for word in words]
    else:
        is_choice = all(map(str.isdecimal, words)) and words[0] != "0"
        kind = "that of an MDP, and only a discrete-time chain can be read" if is_choice else "not `states transitions`"
        raise InvalidInput(f"the first line, {quoted(header)}, is {kind}")
    (sources, ends), cells = read_columns(body, "source destination probability")
    require_count(len(cells), counts[1] if counts else None, "transitions")
    size = counts[0] if counts else max(sources, default=-1) + 1
    if not 0 < size <= len(cells):
        raise InvalidInput(f"there are {len(cells):,} transitions for {size:,} states; every state needs one")
    require_states(sources, size)
    require_states(ends, size)
    return Listing(size, sources, ends, cells)


def _labels(body: str, size: int) -> dict[str, list[int]]:
    if body.startswith("#DECLARATION"):
        header, _, body = body.removeprefix("#DECLARATION").partition("#END")
        names = {name: name for name in header.split()}
    else:
        header, _, body = body.partition("\n")
        if re.sub(r'\d+\s*=\s*"[^"]+"', "", header).strip():
            raise InvalidInput(f'the first line, {quoted(header)}, does not name the labels like 0="init" 1="goal"')
        names = dict(re.findall(r'(\d+)\s*=\s*"([^"]+)"', header))
    sets: dict[str, list[int]] = {name: [] for name in names.values()}
    for state, *keys in filter(None, map(str.split, body.replace(":", " ").splitlines())):
        for key in keys:
            if key not in names:
                raise InvalidInput(f"state {state} has the label {quoted(key)}, which the header does not name")
            sets[names[key]].append(whole(state))
    for members in sets.values():
        require_states(members, size)
    return sets


def _rewards(body: str, listing: Listing, *, on_states: bool) -> Earnings:
    """PRISM's first line is `states rewards`. Storm has no such line, and lists the states in order."""
    (first, _, rest), size = body.partition("\n"), listing.size
    if ":" in rest:  # The row form has a line for every state.
        rest = re.sub(r"(?m)^\s*[0-9]+\s*$", "", rest)
    form, words = "state reward" if on_states else "source destination reward", first.split()
    columns, cells = read_columns(rest, form)
    is_counts = len(words) == 2 and all(map(str.isdecimal, words))
    if is_counts and on_states and words[0] != str(size):  # Then it may be those of another model.
        is_counts = words[1] == str(len(cells)) and whole(words[0]) > max(columns[0], default=size)
    if is_counts:
        require_count(size, whole(words[0], "a count"), "states")
        require_count(len(cells), whole(words[1], "a count"), "rewards")
    else:
        heads, head_cells = read_columns(first, form)
        columns, cells = list(map(add, heads, columns)), head_cells + cells
    for column in columns:
        require_states(column, size)
    if not on_states:
        return _per_pair(columns[0], columns[1], cells, listing)
    if len(set(columns[0])) < len(cells):
        raise InvalidInput(f"there are two rewards for {Counter(columns[0]).most_common(1)[0][0]}; keep one")
    return Earnings(columns[0], None, cells)


def _per_pair(sources: Ints, ends: Ints, cells: list[str], listing: Listing) -> Earnings:
    """Several actions may lead from one state to another. Each has its line in both files, in the same order."""

    def has_repeats(first: Ints, second: Ints) -> bool:
        return len(set(map(add, map(listing.size.__mul__, first), second))) < len(first)

    if not has_repeats(sources, ends) and not has_repeats(listing.sources, listing.ends):
        return Earnings(sources, ends, cells)
    rewards: dict[tuple[int, int], list[str]] = {}
    chances: dict[tuple[int, int], list[str]] = {}
    for found, *lines in ((rewards, sources, ends, cells), (chances, *listing[1:4])):
        for source, end, cell in zip(*lines, strict=True):
            found.setdefault((source, end), []).append(f"({cell})")
    means = []
    for pair, earned in rewards.items():
        weights = chances.get(pair, ["1"])
        if len(weights) != len(earned):
            counts = f"{len(earned)} rewards for {pair[0]} → {pair[1]}, and {len(weights)} transitions"
            raise InvalidInput(f"there are {counts}; give one reward for each, in their order")
        means.append(f"({'+'.join(map('*'.join, zip(weights, earned, strict=True)))})/({'+'.join(weights)})")
    return Earnings(ints(source for source, _ in rewards), ints(end for _, end in rewards), means)


def written(outline: Outline) -> dict[str, str]:
    """The text of each part, by the ending of its file."""
    size, numbers = len(outline.rows), {name: str(number) for number, name in enumerate(outline.sets)}
    parts = {
        ".tra": ["# Transitions (DTMC)", f"{size} {len(outline.rows.codes)}"]
        + [f"{i} {j} {text}" for i, row in enumerate(outline.texts(_text)) for j, text in row],
        ".lab": ["# Labels", " ".join(f'{number}="{name}"' for name, number in numbers.items())]
        + [
            f"{i}: {' '.join(map(numbers.__getitem__, names))}" for i, names in sorted(outline.names_by_state().items())
        ],
    }
    for name, reward in outline.rewards.items():
        header = [f'# Reward structure "{name}"', "# State rewards", f"{size} {len(reward)}"]
        ending = f".{name}.srew" if len(outline.rewards) > 1 else ".srew"
        parts[ending] = header + [f"{state} {_text(value)}" for state, value in reward.items()]
    return {ending: "\n".join(lines) + "\n" for ending, lines in parts.items()}


def _text(value: Scalar) -> str:
    """A decimal where that is exact, as every version of PRISM reads those."""
    if isinstance(value, fmpq) and read_plain(as_written(value)) == value:
        return as_written(value)
    return to_text(value).replace(" ", "")
