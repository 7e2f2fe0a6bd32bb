"""Pictures as files, from Python and the command line."""

import os
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest

import exactmarkov as em
from exactmarkov import plots

ROOT = Path(__file__).parents[2]
WEATHER = "[.8 .2; .3 .7]"


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<svg"), ("a.PNG", b"\x89PNG"), ("a.dot", b"digraph"), ("a.mmd", b"flowchart")]
)
def test_the_command_writes_what_python_does_and_can_write_it_again(run, tmp_path, name, start):
    path = tmp_path / name
    plots.state_diagram(em.Chain(WEATHER)).save(path)
    content = path.read_bytes()
    assert run("plot", WEATHER, "state_diagram", "-o", path, "--json").data["file"] == str(path)
    assert path.read_bytes() == content
    assert content.startswith(start)


def test_no_input_is_overwritten_under_any_name(run, tmp_path):
    (tmp_path / "matrix.svg").write_text(WEATHER)
    (tmp_path / "problem.toml").write_text("model.matrix.file = 'matrix.svg'")
    (tmp_path / "link.png").symlink_to("problem.toml")
    before = [path.read_bytes() for path in sorted(tmp_path.iterdir())]
    for name in "matrix.svg", "link.png":
        assert "is not a picture" in run("plot", tmp_path / "problem.toml", "-o", tmp_path / name).err
    assert [path.read_bytes() for path in sorted(tmp_path.iterdir())] == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["eigen", "-o", "a.svg"], "did you mean 'eigenvalues'"),
        (["convergence", "eps=1/9", "-o", "a.svg"], "did you mean 'epsilon'"),
        (["eigenvalues", "-o", "a.dot"], "the choices are svg, png"),
        (["-o", "missing/a.dot"], "cannot write"),
        ([], "-o/--output"),
    ],
)
def test_bad_commands_write_nothing(run, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    result = run("plot", WEATHER, *words)
    assert (result.status, message in result.err, list(tmp_path.iterdir())) == (2, True, [])


def test_observations_and_values_come_from_files(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("seen.txt").write_text("umbrella\nnone\n")
    Path("logs.txt").write_text("loglik\n-0.5978370007556204\n-inf\n")
    words = "float_error", "observations=seen.txt", "value=@logs.txt", "-o", "a.svg"
    assert "past the bound by step 2" in run("plot", ROOT / "examples/umbrella.toml", *words).out


def test_the_users_settings_neither_matter_nor_change():
    picture = plots.state_diagram(em.Chain(WEATHER))
    usual = picture._repr_svg_()
    theirs = {"text.usetex": True, "font.size": 30, "savefig.bbox": "tight", "svg.fonttype": "path"}
    with matplotlib.rc_context(theirs):
        assert picture.to_svg() == usual
        assert {key: matplotlib.rcParams[key] for key in theirs} == theirs


def python(code, hash_seed=0):
    command, environment = [sys.executable, "-c", code], os.environ | {"PYTHONHASHSEED": str(hash_seed)}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, encoding="utf-8")


def test_another_process_gives_the_same_bytes_without_pyplot(run):
    words = ["plot", str(ROOT / "examples/misprints/network.toml"), "--format", "svg"]
    done = python(f"import sys, exactmarkov.cli as c; sys.modules['matplotlib.pyplot'] = None; c.main({words})", 7)
    assert done.stdout == run(*words).out != ""


def test_without_the_extra_text_works_and_drawing_says_what_to_install():
    done = python(
        "import sys, exactmarkov.cli as c; sys.modules['matplotlib'] = sys.modules['numpy'] = None\n"
        "c.main(['plot', '[1]', '--format', 'mermaid']); sys.exit(c.main(['plot', '[1]', '--format', 'svg']))"
    )
    assert done.stdout.startswith("flowchart")
    assert (done.returncode, "pip install 'exactmarkov[plot]'" in done.stderr) == (2, True)


def test_the_gallery_shows_what_its_script_draws():
    folder = ROOT / "docs/pictures"
    drawn = {
        name: each.description
        for name, each in runpy.run_path(ROOT / "docs/tools/draw_pictures.py")["gallery"]().items()
    }
    assert drawn == {path.stem: ElementTree.parse(path).findtext("{*}title") for path in folder.glob("*.svg")}
