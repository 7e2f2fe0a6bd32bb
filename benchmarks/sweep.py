"""Every ask and command on natural models, at a usual size and ten times that. There is no peer: it finds cliffs.

The asks come from the package's own table, so a new one is timed as soon as its arguments have values here.
"""

import json
import os
import random
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from pathlib import Path
from signal import SIGKILL
from statistics import median
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.timing import best_time, duration
from exactmarkov.core.budget import each_within
from exactmarkov.errors import Error
from exactmarkov.problems.answers import answer_in
from exactmarkov.problems.problem import Problem, read_question, read_sheet
from exactmarkov.problems.spec import ModelSpec
from exactmarkov.report.text import solved_lines

CAP, SLOW = 10, 1.0  # Seconds after which work is stopped, and from which it is listed.
_QUERIES = ["P(X10 = 1 | X0 = 2)", "E_1[hit(0)]", "P_1(hit(3) < hit(0))", "Var_1(visits(2, 0..20))"]
_STUDENTS = 300
_COMMANDS = [
    "analyze {file}",
    "plot {file} --format dot",
    "lint {file}",
    "mark {file} q 1/7",
    "verify {file} --certificate {folder}/out.json",
    "solve {file} --steps",
    "sheet {file} -o {folder}/out.html",
    "convert {file} {folder}/out.drn",
    "grade {file} {folder}/class.csv",
]


class Sample(NamedTuple):
    model: dict[str, Any]  # As in a problem file.
    values: dict[str, Any]  # For each argument by its name, or for one ask's as "ask.name".
    claim: dict[str, Any]  # The question that the commands are run on.


def chain(model: dict[str, Any], count: int, **more: Any) -> Sample:
    """One whose states are 0, 1, 2 and so on."""
    states, steps = list(range(count)), {"t": 2} if model.get("kind") == "ctmc" else {"n": 20}
    values = dict.fromkeys(["f", "rewards"], states) | dict.fromkeys(["start", "initial"], 1) | steps
    values |= {"end": 2, "targets": [0], "subset": states[: count // 2], "order": states[::-1], "lag": 10}
    values |= {"partition": [[0], states[1:]], "distribution": [f"1/{count}"] * count, "target": [1] * count}
    values |= {"samples": 1000, "epsilon": "1/4", "length": 10_000, "convention": "columns", "text": _QUERIES}
    values["tensor_product.matrix"] = "[0 1; 1 0]"
    values |= {"converges_to.target": [1] * count, "audit_sampler.target": [1] * count}
    values |= {"total_reward.discount": "9/10", "resolvent.z": "1/2", "uniformization.rate": 10}
    values["matrix"] = [[int(i == j) for j in states] for i in states]
    return Sample(model, values | more, {"ask": "hitting_probability", "targets": [0], "start": 1, "answer": "0.5"})


def queue(scale: int, _: random.Random) -> Sample:
    rule = "P(i, i+1) = 3/10 if i < N; P(i, i-1) = 2/5 if i > 0; P(i, i) = rest"
    return chain({"states": "0..N", "rule": rule, "parameters": f"N = {100 * scale - 1}"}, 100 * scale)


def queue_in_continuous_time(scale: int, _: random.Random) -> Sample:
    rule = "Q(i, i+1) = 3 if i < N; Q(i, i-1) = 2*min(i, 2)"
    return chain({"kind": "ctmc", "states": "0..N", "rule": rule, "parameters": f"N = {100 * scale - 1}"}, 100 * scale)


def shuffle(scale: int, _: random.Random) -> Sample:
    """Top to random, with 5 cards or 6."""
    cards = 5 if scale == 1 else 6
    decks = {deck: k for k, deck in enumerate(permutations(range(cards)))}
    moves = [[decks[x], decks[*x[1:k], x[0], *x[k:]], f"1/{cards}"] for x in decks for k in range(1, cards + 1)]
    return chain({"states": list(decks.values()), "transitions": moves}, len(decks))


def wright_fisher(scale: int, _: random.Random) -> Sample:
    rule, size = "P(i, j) = binomial(N, j)*(i/N)^j*(1 - i/N)^(N - j)", 10 * scale
    return chain({"states": "0..N", "rule": rule, "parameters": f"N = {size}"}, size + 1, targets=[0, size])


def pagerank(scale: int, rng: random.Random) -> Sample:
    count = 30 * scale
    links = [set(rng.sample(range(count), rng.randint(1, 8))) for _ in range(count)]
    rows = [[f"3/{20 * count}" + (f" + 17/{20 * len(to)}" if j in to else "") for j in range(count)] for to in links]
    return chain({"convention": "rows", "matrix": rows}, count)


def log(scale: int, rng: random.Random) -> Sample:
    count = 5 * scale
    path = " ".join(str(rng.randrange(count)) for _ in range(10_000 * scale))
    return chain({"kind": "counts", "states": list(range(count)), "sequences": [path]}, count)


def tagger(scale: int, rng: random.Random) -> Sample:
    tags, words, length = (12, 200, 20) if scale == 1 else (45, 2000, 200)

    def rows(height: int, width: int) -> list[list[str]]:
        counts = [[rng.randint(1, 30) for _ in range(width)] for _ in range(height)]
        return [[f"{x}/{total}" for x in row] for row, total in zip(counts, map(sum, counts), strict=True)]

    model = {"kind": "hmm", "convention": "rows", "matrix": rows(tags, tags), "emissions": rows(tags, words)}
    observations, path = ([rng.randrange(top) for _ in range(length)] for top in (words, tags))
    values = {
        "pairwise_posterior.t": 2,
        "observations": observations,
        "path": path,
        "quantity": "log_likelihood",
        "length": 10_000,
    }
    claim = {"ask": "log_likelihood", "observations": observations, "answer": "-100.0"}
    return Sample(model | {"initial": "uniform"}, values | {"text": ["P(Y3 = 1 | Y1 = 0, Y2 = 5)"]}, claim)


def signal(scale: int, rng: random.Random) -> Sample:
    """Two Gaussian states, with one mean to learn."""
    model = {"kind": "hmm", "convention": "rows", "matrix": "[.9 .1; .2 .8]", "initial": "stationary"}
    model |= {"emissions": {"family": "gaussian", "means": ["m", 2], "sigmas": [1, 1]}, "parameters": "-2 < m < 1"}
    observations = [f"{rng.gauss(rng.choice((0, 2)), 1):.3f}" for _ in range(100 * scale)]
    values = {"observations": observations, "at": {"m": 0}, "radius": {"m": "0.01"}, "n": 3, "start": {"m": "1/2"}}
    values |= {
        "pairwise_posterior.t": 2,
        "first": 1,
        "last": 10,
        "truth": {"m": 0},
        "quantity": "log_likelihood",
        "length": 10_000,
    }
    claim = {"ask": "log_likelihood", "observations": observations, "at": {"m": 0}, "answer": "-100.0"}
    return Sample(model, values | {"path": [0] * len(observations), "text": []}, claim)


def endless_queue(scale: int, _: random.Random) -> Sample:
    model = {"kind": "birth_death", "up": "lam", "down": "mu*n", "time": "continuous"}
    values = {"state": 10 * scale, "start": 10 * scale, "end": 0}
    return Sample(model, values, {"ask": "stationary_distribution", "state": 0, "answer": "exp(-lam/mu)"})


def autoregression(scale: int, _: random.Random) -> Sample:
    rho = "1/2" if scale == 1 else "r"
    model = {"kind": "density", "density": f"exp(-(y - {rho}*x)^2/2)/sqrt(2*pi)"}
    target = f"exp(-(1 - ({rho})^2)*x^2/2)"
    model |= {} if scale == 1 else {"parameters": "-1 < r < 1"}
    return Sample(model, {"target": target}, {"ask": "is_invariant", "target": target, "answer": True})


def every_size(scale: int, _: random.Random) -> Sample:
    """A buffer of any size: fair, or with a parameter."""
    up = "1/2" if scale == 1 else "p"
    model = {
        "states": "0..N",
        "rule": f"P(i, min(i+1, N)) = {up}; P(i, max(i-1, 0)) = 1 - {up}",
        "parameters": "N >= 3",
    }
    return chain(model, 4, n=2, start="i", distribution="1/(N + 1)")


Build = Callable[[int, random.Random], Sample]

MODELS: list[Build] = [queue, queue_in_continuous_time, shuffle, wright_fisher]
MODELS += [pagerank, log, tagger, signal, endless_queue, autoregression, every_size]


def questions(sample: Sample) -> Iterator[dict[str, Any]]:
    """One for each ask that has values for the arguments that it needs. A start or a time is given if it can be."""
    for name, ask in ModelSpec.from_table(sample.model).asks.items():
        wanted = [key for key, is_needed in ask.arguments.items() if is_needed or key in ("observations", "path", "at")]
        wanted += [key for key in ("n", "initial") if key in ask.arguments and name != "total_reward"]
        wanted += ["t"] if "t" in ask.arguments and "observations" not in ask.arguments else []
        given = {key: sample.values[key] for key in wanted if key in sample.values}
        given |= {key.partition(".")[2]: x for key, x in sample.values.items() if key.startswith(f"{name}.")}
        if name == "query":
            yield from ({"ask": text} for text in sample.values.get("text", ()))
        elif all(key in given for key, is_needed in ask.arguments.items() if is_needed):
            yield {"ask": name, **given}


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


def saved(path: Path, model: dict[str, Any], question: dict[str, Any]) -> Path:
    path.write_text(f"model = {toml(model)}\nquestion = [{toml({'id': 'q', **question})}]\n", encoding="utf-8")
    return path


def in_python(problem: Problem, question: dict[str, Any]) -> tuple[float, str]:
    """The time to answer it and to write the answer out, and whether there was one."""

    def work() -> str:
        try:
            found = answer_in(problem, read_question("q", question, problem.spec), patience=0)  # As `em.verify` does.
            solved_lines(found)
        except Error:  # Some of the work is done only when a value is shown.
            return "refused"
        return "refused" if found.refusal else "no value" if isinstance(found.result, Exception) else "answered"

    return best_time(work, budget=0)


def alone(problem: Problem, question: dict[str, Any]) -> tuple[float, str]:
    """`in_python`, in a fork, so that no question finds another's work done."""
    (found,) = each_within(CAP, partial(in_python, problem), [question], lambda *_: (CAP, "stopped"))
    return found


def in_a_process(words: list[str]) -> tuple[float, str]:
    def work() -> str:
        command = [sys.executable, "-m", "exactmarkov", *words]
        with Popen(command, stdout=DEVNULL, stderr=PIPE, text=True, start_new_session=True) as process:
            try:
                _, complaint = process.communicate(timeout=CAP)
            except TimeoutExpired:
                os.killpg(process.pid, SIGKILL)
                return "stopped"
        if "--help`" in complaint or "Traceback" in complaint:
            raise SystemExit(complaint)
        return "refused" if process.returncode == 2 else "answered"

    return best_time(work, budget=0)


def rows(build: Build, scale: int, only: str, folder: Path) -> Iterator[tuple[Any, ...]]:
    """The work; its seconds in Python, in a whole process and, if it is slow, for six digits; and its outcome."""
    sample, title = build(scale, random.Random(random.random())), f"{build.__name__.replace('_', ' ')}, {scale}×"
    path = saved(folder / "model.toml", sample.model, sample.claim)
    wanted = [each for each in questions(sample) if re.search(only, f"{title}: {each['ask']}")]
    commands = [each for each in _COMMANDS if re.search(only, f"{title}: {each}")]
    answers = "".join(f"student{k},{random.random():.2f}\n" for k in range(_STUDENTS))
    (folder / "class.csv").write_text(f"id,q\n{answers}", encoding="utf-8")
    for command in commands:
        words = command.format(file=path, folder=folder).split()
        seconds, outcome = in_a_process(words)
        yield f"{title}: `{words[0]}`", None, seconds, None, outcome
        for written in folder.glob("out*"):
            written.unlink()
    (problem,) = read_sheet(path.read_text("utf-8"), folder).problems
    _ = wanted and problem.spec.model
    for question in wanted:
        seconds, outcome = alone(problem, question)
        in_digits = alone(problem, question | {"digits": 6})[0] if seconds > SLOW else None
        words = ["solve", str(saved(folder / "question.toml", sample.model, question))]
        whole = in_a_process(words)[0] if seconds < CAP else None
        yield f"{title}: {question['ask']}", seconds, whole, in_digits, outcome


def main(only: str = "") -> None:
    print(f"| work of over {SLOW:g} s | Python | whole process | six digits | outcome |\n|---|---|---|---|---|")
    found: dict[int, list[tuple[Any, ...]]] = {1: [], 10: []}
    with TemporaryDirectory() as folder:
        for build, scale in ((build, scale) for build in MODELS for scale in found):
            for work, *times, outcome in rows(build, scale, only, Path(folder)):
                found[scale].append(times)
                if max(filter(None, times)) > SLOW:
                    shown = " | ".join("" if each is None else duration(each) for each in times)
                    print(f"| {work.replace('|', '∣')} | {shown} | {outcome} |", flush=True)
    slow = f"over {SLOW:g} s | stopped at {CAP} s"
    print(f"\n| size | pieces of work | median in Python | median process | {slow} | for six digits: {slow} |")
    print("|---" * 8 + "|")
    for scale, times in ((scale, times) for scale, times in found.items() if times):
        medians = " | ".join(duration(median([x[k] for x in times if x[k]] or [0])) for k in (0, 1))
        exact, in_digits = [max(filter(None, x[:2])) for x in times], [x[2] for x in times if x[2]]
        counts = (sum(x >= bound for x in each) for each in (exact, in_digits) for bound in (SLOW, CAP))
        print(f"| {scale}× | {len(times)} | {medians} | {' | '.join(map(str, counts))} |")
