"""Settings and fixtures for every test, those in docstrings and the manual included."""

import json
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _names_for_docstrings(doctest_namespace, request):
    """A page of the manual gets none, so that it runs as it would if pasted."""
    import exactmarkov

    doctest_namespace.clear()
    if request.path.suffix != ".md":
        doctest_namespace.update({name: getattr(exactmarkov, name) for name in exactmarkov.__all__})


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def data(self):
        return json.loads(self.out)


@pytest.fixture
def run(capsys):
    """The command line, in this process."""
    from exactmarkov.cli import main

    return lambda *words: Run(main([str(word) for word in words]), *capsys.readouterr())


@pytest.fixture
def judged(run, tmp_path):
    """The JSON report on one question, from the TOML of a model and of the question."""

    def judge(model, question):
        path = tmp_path / "problem.toml"
        path.write_text(f"[model]\n{model}\n[[question]]\nid = 'q'\n{question}\n", encoding="utf-8")
        report = run("verify", path, "--json").data
        return report["questions"][0] if "questions" in report else {"status": "error", "explanation": report["error"]}

    return judge
