"""The manual says what the package does. Its Python examples run as doctests."""

import re
import shlex
from pathlib import Path

import pytest

from exactmarkov import limits
from exactmarkov.problems.kinds import every_ask

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
TRANSCRIPTS = [
    transcript.split("\n", 1)
    for page in PAGES.values()
    for block in re.findall(r"```console\n(.*?)```", page, re.DOTALL)
    for transcript in block.split("$ exactmarkov ")[1:]
]


@pytest.mark.parametrize(("command", "printed"), TRANSCRIPTS, ids=[command for command, _ in TRANSCRIPTS])
def test_commands_print_what_is_shown(run, monkeypatch, command, printed):
    monkeypatch.chdir(ROOT)
    assert run(*shlex.split(command)).out == printed


def test_the_problem_file_shown_holds(run, tmp_path):
    path = tmp_path / "shown.toml"
    path.write_text(re.search(r"```toml\n(.*?)```", PAGES["problems.md"], re.DOTALL)[1])
    assert run("verify", path).out.endswith("1 right, 0 wrong\n")


def ask_rows():
    return [f"| `{ask.name}` | {ask.usage} | " + ask.summary.replace("|", "\\|") + " |" for ask in every_ask()]


def test_every_ask_is_listed():
    assert [row for row in ask_rows() if row not in PAGES["asks.md"]] == []


def test_every_limit_is_listed():
    stated = [value for value in vars(limits).values() if isinstance(value, limits.Limit)]
    assert [limit for limit in stated if f"| {limit.most:,} | {limit.unit} |" not in PAGES["limits.md"]] == []
