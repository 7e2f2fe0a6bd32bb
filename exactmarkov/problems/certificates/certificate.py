"""`Certificate`, and `certify`, which makes one."""

import json
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactmarkov.asks.model import Model
from exactmarkov.checker.document import digest, report
from exactmarkov.checker.refusals import Malformed
from exactmarkov.core import writer
from exactmarkov.errors import Error, InvalidInput, located
from exactmarkov.io.files.saved import read_text
from exactmarkov.problems.answers import Answer, answers
from exactmarkov.problems.certificates.evidence import ChainClaim
from exactmarkov.problems.certificates.statements import Data, NoCertificate
from exactmarkov.problems.problem import Problem, read_question, read_sheet
from exactmarkov.problems.spec import ModelSpec

if TYPE_CHECKING:
    from exactmarkov.problems.certificates.families.evidence import FamilyClaim

_MARK = "exactmarkov_certificate"


class Certificate:
    """Claims with their verdicts and evidence, and the questions that have none."""

    def __init__(self) -> None:
        self._models: list[Data] = []
        self._others: list[dict[str, str]] = []

    def add(self, name: str, spec: ModelSpec, found: Iterable[Answer]) -> None:
        """The answers about one model. Each value of `at` gives a model of its own."""
        models: list[tuple[Data, Any]] = []  # Each with the checker's judge of it.
        for answer in found:
            try:
                if answer.status in ("error", "undecided"):
                    raise NoCertificate(str(answer.refusal or "the verdict is undecided"))
                if (asked := answer.spec or spec).is_variant:
                    raise NoCertificate("it was checked on each variant in turn")
                claim = _claim(asked, answer)
                known = next((pair for pair in models if pair[0]["model"] == claim.model), None)
                judge: Any
                entry, judge = known or ({"name": name, "model": claim.model, "claims": []}, claim.new_judge())
                entry["claims"].append(claim.certified(judge))
                models += [] if known else [(entry, judge)]
            except (NoCertificate, Malformed, Error) as error:
                self.add_uncertified(name, answer.id, str(error))
        self._models += [entry for entry, _ in models]

    def extend(self, others: Iterable["Certificate"]) -> None:
        """Take in other certificates' claims. Those about one model stay together."""
        for other in others:
            self._others += other._others
            for entry in other._models:
                if known := next((x for x in self._models if x | {"claims": []} == entry | {"claims": []}), None):
                    known["claims"] += entry["claims"]
                else:
                    self._models.append(entry | {"claims": list(entry["claims"])})

    def add_uncertified(self, name: str, question: str, reason: str) -> None:
        self._others.append({"name": name, "id": question, "reason": reason})

    @property
    def verdicts(self) -> list[tuple[str, str]]:
        """The id of each certified claim, with `holds` or `fails`."""
        return [(claim["id"], claim["verdict"]) for entry in self._models for claim in entry["claims"]]

    @property
    def uncertified(self) -> list[dict[str, str]]:
        """The `name` of the model, the `id` and the `reason`, for each question without a certificate."""
        return [dict(entry) for entry in self._others]

    def to_json(self) -> str:
        has_rules = any(entry["model"]["kind"] == "rule" for entry in self._models)
        version = 2 if has_rules else 1  # The oldest that will do.
        document = {_MARK: version, "models": self._models, "uncertified": self._others}
        return json.dumps(document | {"sha256": digest(document)}, indent=1) + "\n"

    def check(self) -> str:
        """The checker's report. Its last line is a rejection if nothing is certified."""
        lines: list[str] = []
        report(self.to_json(), lines.append)
        return "\n".join(lines)

    def save(self, path: str | PathLike[str]) -> None:
        """Write it to a new file, or over another certificate."""
        require_replaceable(path)
        writer.write_files([(Path(path), self.to_json().encode("ascii"))])

    def __repr__(self) -> str:
        verdicts = [verdict for _, verdict in self.verdicts]
        counts = f"{verdicts.count('holds')} shown to hold, {verdicts.count('fails')} shown to fail"
        return f"Certificate({counts}, {len(self._others)} without a certificate)"


def _claim(spec: ModelSpec, answer: Answer) -> "ChainClaim | FamilyClaim":
    if not hasattr(spec, "rules_at"):
        return ChainClaim(spec, answer)
    from exactmarkov.problems.certificates.families.evidence import claim_about_a_rule  # Only a rule needs all this.

    return claim_about_a_rule(spec, answer)


def require_replaceable(path: str | PathLike[str]) -> None:
    """No input is a certificate, so none is ever overwritten, under any of its names."""
    opening = b'{"%s":' % _MARK.encode()
    writer.require_replaceable(path, "a certificate", lambda start: b"".join(start.split()).startswith(opening))


def certify(model: Model | str | PathLike[str], ask: str | None = None, /, **question: object) -> Certificate:
    """A certificate for a problem file, or for one ask about a model such as a `Chain`, `Counts` or `HMM`.

    `question` has the keys of a problem file's question: the ask's arguments, and any of `answer`, `tolerance`, `at`
    and `id`. Without an answer, the true value is certified. Raises on bad input, as `verify` does.

    >>> certify(Chain("[0.8 0.2; 0.3 0.7]"), "hitting_time", targets=[1], start=0, answer=4).verdicts
    [('hitting_time', 'fails')]
    """
    if isinstance(model, str | PathLike):
        if ask is not None or question:
            raise InvalidInput("a problem file has its own questions; to ask another, pass a Chain, Counts or HMM")
        with located(str(model)):
            return _certificate(str(model), *read_sheet(read_text(Path(model)), Path(model).parent).problems)
    spec = ModelSpec.of(model)
    if ask is None:
        raise InvalidInput("name what to certify, as in certify(chain, 'stationary_distribution')")
    asked = read_question(str(question.get("id", ask)), question | {"ask": ask}, spec)
    return _certificate(type(model).__name__, Problem(spec, (asked,)))


def _certificate(name: str, *problems: Problem) -> Certificate:
    found, certificate = answers(*problems), Certificate()
    for refusal in filter(None, (answer.refusal for answer in found)):
        raise refusal
    certificate.add(name, problems[0].spec, found)
    return certificate
