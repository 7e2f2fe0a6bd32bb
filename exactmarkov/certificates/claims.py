"""One claim of a certificate: the answer as it was read, the symbols' values that it is about, and its evidence."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from flint import fmpq

from exactmarkov.certificates import spelling
from exactmarkov.certificates.evidence import Evidence, Piece
from exactmarkov.certificates.spelling import NoCertificate
from exactmarkov.certificates.statements import Data, Statement
from exactmarkov.chains.model import Model
from exactmarkov.checker.judge import Judge
from exactmarkov.checker.refusals import Rejected
from exactmarkov.domains.conditions import Condition, rational_part
from exactmarkov.domains.functions import ZERO, substitute, symbols_in
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import Special
from exactmarkov.errors import InvalidInput, Undefined, Undetermined, Varies
from exactmarkov.problems.answers import Answer
from exactmarkov.problems.claimed import Claim, Figure, read_claim, read_figures
from exactmarkov.problems.entries import figure_agrees
from exactmarkov.problems.judging import as_read, vetted
from exactmarkov.problems.subject import Subject
from exactmarkov.values import Array


def certified(subject: Subject, answer: Answer, statement: Statement, judge: Judge) -> Data:
    """The checker runs as the evidence is found, so nothing is written that it would not accept."""
    if isinstance(answer.result, Undetermined):
        raise NoCertificate("the rules need a row that is undetermined; give it in `rows`, or add `pseudocounts`")
    if answer.parts[1:] and answer.status != "fails":
        raise NoCertificate("the verdict is reached on several parts of the parameters' region; give `at`")
    question, verdict = answer.question, answer.status or "holds"
    read, truth = (None, None) if question.claim is None else _read(subject, answer, statement)
    claim = {"id": question.id, "ask": question.ask.name, "arguments": statement.arguments}
    if question.tolerance is not None and read is not None and read.kind in ("figures", "vectors"):
        claim["tolerance"] = str(question.tolerance)
    claim["answer"] = _own_answer(answer) if read is None else _claimed_answer(read, truth, "tolerance" in claim)
    problem = "no point with rational values was found that shows the verdict"
    for extent, evidence in _attempts(statement, answer, read):
        try:
            if verdict == ("fails" if judge.flaw(claim | extent, evidence) else "holds"):
                return claim | extent | {"verdict": verdict, "evidence": evidence.pieces}
            problem = f"the checker disagrees that the claim {verdict}; trust neither, and please report this"
        except Rejected as error:
            problem = error.problem
    raise NoCertificate(problem)


def _read(subject: Subject, answer: Answer, statement: Statement) -> tuple[Claim, Any]:
    """The claim, and a value of the shape that it should have. Figures for a value that does not exist are read too."""
    question, truth = answer.question, answer.result
    question = vetted(question, subject, lambda text: as_read(answer.question._replace(claim=text), truth, subject))
    claim, given = read_claim(question, truth, subject), question.claim
    if isinstance(truth, Array) and claim.fits(truth.shape):  # Of an entry's forms, a wrong one is the one to show.
        figures = {
            k: min(x.forms, key=lambda form: figure_agrees(form, truth.entries[k], question.tolerance, truth.region))
            for k, x in claim.figures.items()
            if x.others
        }
        claim = replace(claim, figures={**claim.figures, **figures})
    if claim.kind != "absence" or isinstance(claim.value, Special):
        return claim, answer.result
    readings = []
    for count in range(3):  # As a number, a vector or a matrix.
        like = Array((statement.chain.states,) * count, (ZERO,), statement.region)
        with suppress(InvalidInput):
            readings.append((read_figures(given, like), like))
    if not readings:
        raise NoCertificate("there is no such value, and the answer claimed for it cannot be read")
    return max(readings, key=lambda reading: reading[0].fits(reading[1].shape))


def _claimed_answer(claim: Claim, truth: Any, has_tolerance: bool) -> Any:
    match claim.kind:
        case "absence":
            return str(claim.value)
        case "yes/no":
            return claim.value
        case "states" | "path":
            return spelling.labels(claim.states, claim.value)
        case "classes" | "paths":
            return [spelling.labels(claim.states, each) for each in claim.value]
        case "vectors":
            return [_claimed_answer(each, truth[0], has_tolerance) for each in claim.value]
    shape = truth.shape if isinstance(truth, Array) else ()
    texts = {position: _figure(figure, has_tolerance) for position, figure in claim.figures.items()}
    cells = (texts.get(position, "?") for position in range(sum(claim.lengths)))
    if not claim.fits(shape):
        return [list(islice(cells, length)) for length in claim.lengths]
    if len(shape) == 2:
        return [list(islice(cells, shape[1])) for _ in range(shape[0])]
    return list(cells) if shape else next(cells)


def _figure(figure: Figure, has_tolerance: bool) -> str:
    if figure.span is not None:
        if figure.value == figure.span[1] and not has_tolerance:
            raise NoCertificate(f"{figure.text} stands for its digits and for {figure.value}; write one of these")
        return spelling.number(figure.value) if has_tolerance else "{}..{}".format(*figure.span)
    if isinstance(figure.value, fmpq) and figure.slack:
        return spelling.decimal(figure.value, 2 * figure.slack)
    return spelling.number(figure.value)


def _own_answer(answer: Answer) -> Any:
    """With nothing claimed, the true value is the claim."""
    if isinstance(answer.result, Varies):
        raise NoCertificate(str(answer.result))
    if isinstance(answer.result, Undefined):
        return answer.absence
    if answer.question.ask.kind == "yes/no":
        return bool(answer.result)
    if answer.question.ask.kind in ("classes", "paths"):
        return [list(map(str, each)) for each in answer.result]
    if answer.question.ask.kind == "vectors":
        return [each.nested(spelling.number) for each in answer.result]
    if answer.question.ask.kind in ("states", "path"):
        return list(map(str, answer.result))
    return answer.result.nested(spelling.number) if isinstance(answer.result, Array) else str(answer.result)


def _attempts(statement: Statement, answer: Answer, read: Claim | None) -> Iterator[tuple[Data, Evidence]]:
    """The claim's `where`, if it has symbols, with evidence: for an identity, or for each likely counterexample."""
    exceptions = [exclusion.where.negated() for exclusion in answer.exclusions]
    region = replace(statement.region, definitions={}).where(*exceptions)
    figures = [figure.value for figure in read.figures.values()] if read else []
    symbols = sorted(region.symbols | symbols_in([*statement.weights, *figures]))
    if not symbols:
        yield {}, Evidence(statement.chain, None)
        return
    refutes = answer.status == "fails"
    conditions = [*region.conditions, *(() if refutes else _signs(statement, region))]
    extent = {"where": list(dict.fromkeys(map(spelling.condition, conditions)))}
    facts = (answer.verdict.facts if refutes and answer.verdict is not None else None) or {}
    anywhere = dict.fromkeys(symbols, fmpq(1, 2)) | dict(region.find() or {})
    for found in [facts[name] for name in ("at", "holds_at") if name in facts] or [{}]:
        point = rational_part({name: found.get(name, anywhere[name]) for name in symbols})
        if len(point) == len(symbols):
            opening: Piece = {"rule": "counterexample" if refutes else "identity"}
            opening["point"] = {name: str(value) for name, value in point.items()}
            with suppress(ZeroDivisionError):
                yield extent, Evidence(_at(statement.chain, point) if refutes else statement.chain, opening)


def _signs(statement: Statement, region: Region) -> Iterator[Condition]:
    """The signs that the conditions imply for the entries. The checker proves no inequality, so they are stated."""
    for weight in statement.weights:
        if not region.may_allow(Condition(weight, "<")):
            yield Condition(weight, ">=" if region.may_allow(Condition(weight, "=")) else ">")


def _at(model: Model, point: dict[str, fmpq]) -> Model:
    rows = [row and {j: value for j, x in row.items() if (value := substitute(x, point))} for row in model.rows]
    return replace(model, rows=rows, region=Region())
