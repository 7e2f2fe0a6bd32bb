"""`--html`, as a file and in a browser, and display in notebooks."""

import importlib.util
import re
import shutil
import subprocess
import time
from html.parser import HTMLParser
from pathlib import Path

import pytest

import exactmarkov as em

SCRIPT = "<script>document.title='ran'</script>"
PROBLEM = f'''title = "</title>{SCRIPT}"
[model]
states = ["<script>", "\\"><img src=x>"]
matrix = {{ file = 'matrix.txt' }}
[[question]]
id = 'law'
ask = 'stationary_distribution'
answer = [0.6, 0.4]
prompt = "{SCRIPT}"
'''


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href") or name.startswith("on")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("set.toml").write_text(PROBLEM)
    Path("matrix.txt").write_text("0.8 0.2\n0.3 0.7\n")
    Path("class.csv").write_text(f'name,law\n<script>,"0.6, 0.4"\nAda,{SCRIPT}\n')
    return [["analyze", "set.toml"], ["verify", "set.toml"], ["grade", "set.toml", "class.csv"]]


def assert_is_inert(page):
    parsed = Parsed(page)
    assert not {"script", "link", "iframe", "a"} & set(parsed.tags)
    assert all(link.startswith("data:image/svg+xml") for link in parsed.links)
    assert "<script>" in parsed.text
    return parsed


def test_pages_are_whole_and_inert_in_chromium_too(run, commands):
    pages = []
    for words in commands:
        pages.append(Path(f"{words[0]}.html").absolute())
        assert run(*words, "--html", pages[-1]) == run(*words)
        tags = assert_is_inert(pages[-1].read_text(encoding="utf-8")).tags
        if words[0] != "grade":
            assert "mfrac" in tags
            assert ("img" in tags) == bool(importlib.util.find_spec("matplotlib"))
    if not shutil.which("chromium"):
        pytest.skip("the files are right, but there is no Chromium to open them in")
    for page in pages[1:]:
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={page.parent / 'profile'}", "--dump-dom"]
        built = subprocess.run(
            ["chromium", *flags, page.as_uri()], capture_output=True, check=True, timeout=60
        ).stdout.decode()
        assert assert_is_inert(built).tags == Parsed(page.read_text(encoding="utf-8")).tags
        assert "<title>ran</title>" not in built


@pytest.mark.parametrize("target", ["set.toml", "matrix.txt", "class.csv", "link.html", "."])
def test_no_input_is_overwritten(run, commands, target):
    Path("link.html").symlink_to("set.toml")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert [run(*words, "--html", target).status for words in commands] == [2, 2, 2]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_page_replaces_a_page_but_no_other_output(run, commands):
    assert [run(*commands[2], "--html", "out.html").err for _ in range(2)] == ["", ""]
    assert run(*commands[1], "--html", "same", "--certificate", "same").status == 2
    assert run(*commands[2], "--html", "same.csv", "-o", "same.csv").status == 2


def test_a_question_past_its_budget_is_undecided_on_the_page(run, commands, monkeypatch):
    monkeypatch.setattr("exactmarkov.problems.spec.ModelSpec.run", lambda *_: time.sleep(30))
    assert run(*commands[1], "--html", "out.html", "--timeout", "0.1").status == 3
    assert "over the budget" in Path("out.html").read_text(encoding="utf-8")


def shown_things():
    chain = em.Chain("[0.8 0.2; 0.3 0.7]", states=["<script>", "$x_1$"])
    return [
        em.ContinuousChain("[-1 1; 2 -2]", states=chain.states),
        em.HMM(chain, "[.9 .1; .2 .8]", initial="[.5 .5]"),
        em.HMM(chain, em.Gaussian(means=["m", 2], sigmas=[1, 1]), initial="[.5 .5]"),
        chain.is_stationary(["1/2", "1/2"]),
        em.explain(chain, "hitting_time", targets=["<script>"]),
    ]


def test_notebooks_show_labels_as_text(commands):
    for thing in [*shown_things(), em.verify("set.toml"), *em.verify("set.toml")]:
        assert_is_inert(thing._repr_html_())
        assert "<script>" not in thing._repr_markdown_()
        assert not re.search(r"x_1|<script>", thing._repr_latex_())


def test_a_large_model_is_abridged():
    ring = em.ContinuousChain.from_transitions((i, (i + 1) % 5000, 1) for i in range(5000))
    parsed = Parsed(ring._repr_html_())
    assert parsed.tags.count("td") == 100
    assert "5,000 states" in parsed.text
    assert "4999" in parsed.text
