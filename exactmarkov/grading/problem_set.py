"""A problem file as it is used for marking."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from exactmarkov.asks.verdicts import Verdict
from exactmarkov.errors import InvalidInput, LimitExceeded, Undetermined, located, unknown
from exactmarkov.grading.follow_through import can_follow
from exactmarkov.grading.keys import Key, VaryingKey
from exactmarkov.grading.scheme import Rules, read_scheme
from exactmarkov.grading.variations import Asked
from exactmarkov.io.files.saved import read_text
from exactmarkov.problems.answers import answer
from exactmarkov.problems.claims.judging import has_own_judge
from exactmarkov.problems.problem import is_file, parse_toml, read_problem

Source: TypeAlias = str | PathLike[str]


class ProblemSet:
    """The questions, how each is marked, and which earlier answer it follows. Keys are computed on first use."""

    def __init__(self, source: Source) -> None:
        """`source` is the path of a problem file, or its text."""
        path = None if isinstance(source, str) and "\n" in source else Path(source)
        self._place, self._path = str(path or "the problem"), path
        with located(self._place):
            self._text = read_text(path) if path else str(source)
            self.problem = read_problem(self._text, path.parent if path else Path())
            self.asked = {each.id: Asked(self.problem.spec, each) for each in self.problem.questions}
            if not self.asked:
                raise InvalidInput("there are no questions; add a [[question]]")
            self.scheme = read_scheme(self.problem.marking, self.asked)
            self.rules, self.follows = {}, {}
            for name, asked in self.asked.items():
                with located(f"question {name}"):
                    self.rules[name] = self.scheme.rules.changed(asked.question.marking)
                    if (followed := self._followed(name)) is not None:
                        self.follows[name] = followed
        self._keys: dict[str, Key] = {}

    def id(self, name: object) -> str:
        if str(name) not in self.asked:
            raise unknown("question", str(name), self.asked)
        return str(name)

    def key(self, name: str) -> Key:
        if name not in self._keys:
            with located(self._place):
                self._keys[name] = key_to(self.asked[name], self.rules[name])
        return self._keys[name]

    @property
    def files(self) -> list[Path]:
        """The problem file, and those that it names."""
        folder = self._path.parent if self._path else Path()
        return [*filter(None, [self._path]), *(folder / name for name in _file_names(parse_toml(self._text)))]

    def _followed(self, name: str) -> str | None:
        wanted, earlier = self.rules[name].follows, list(self.rules)[:-1]
        possible = [each for each in earlier if wanted and can_follow(self.asked[name], self.asked[each])]
        if isinstance(wanted, bool):
            return possible[-1] if possible else None
        with located("follows"):
            if self.id(wanted) not in possible and "follows" in self.asked[name].question.marking:
                raise InvalidInput(f"{wanted} is not an earlier question whose answer is the matrix that this one uses")
        return wanted if wanted in possible else None


def key_to(asked: Asked, rules: Rules) -> Key:
    found = answer(asked.spec, asked.question._replace(claim=None))
    truth = found.result
    if isinstance(truth, InvalidInput | LimitExceeded):
        raise truth
    if isinstance(truth, Mapping):
        raise InvalidInput(f"question {asked.question.id}: {asked.name} has no one value to mark an answer against")
    if isinstance(truth, Undetermined) or (found.parts[1:] and not isinstance(truth, Verdict)):
        return VaryingKey(asked, rules, found)
    if not has_own_judge(asked.question._replace(claim=None), truth):
        return Key(asked, rules, truth)
    from exactmarkov.grading.formulas import FormulaKey

    return FormulaKey(asked, rules, truth)


def _file_names(value: Any) -> Iterator[str]:
    if is_file(value):
        yield str(value["file"])
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _file_names(item)
