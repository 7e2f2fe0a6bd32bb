"""Outputs, signals, threads and pickles."""

import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flint
import mpmath
import pytest

import exactmarkov as em
from exactmarkov import oracles
from exactmarkov.core.writer import write_files

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = [sys.executable, "-m", "exactmarkov"]
PROBLEM = EXAMPLES / "misprints" / "network.toml"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and /dev/full")


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "marks.csv").write_text("old")
    path.chmod(0o600)
    write_files([(path, b"new")])
    assert (path.read_text(), path.stat().st_mode & 0o777, len(os.listdir(tmp_path))) == ("new", 0o600, 1)


@on_linux
@pytest.mark.parametrize(
    "words", [["verify", PROBLEM, "--certificate"], ["verify", PROBLEM, "--html"], ["plot", PROBLEM, "-o"]]
)
def test_a_failed_write_loses_nothing(tmp_path, words):
    import resource

    command = [*COMMAND, *words, path := tmp_path / "out.svg"]
    subprocess.run(command, capture_output=True)
    before = path.read_bytes()
    again = subprocess.run(
        command, capture_output=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    )
    assert (again.returncode, path.read_bytes(), os.listdir(tmp_path)) == (2, before, ["out.svg"])


@on_linux
def test_a_full_disk_is_no_failed_claim():
    with open("/dev/full", "w") as full:
        found = subprocess.run(
            [*COMMAND, "solve", "[1 0; 0 1]", "transition_matrix"], stdout=full, stderr=subprocess.PIPE
        )
    assert (found.returncode, b"Traceback" in found.stderr) == (2, False)


def test_redirected_output_is_utf8():
    found = subprocess.run(
        [*COMMAND, "verify", PROBLEM], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "π(3) is 1/7" in found.stdout.decode("utf-8")


@on_linux
def test_sigterm_ends_the_worker():
    code = "import os, time; from exactmarkov.core.budget import each_within as e\n"
    code += "list(e(0, lambda _: (time.sleep(0.2), print(os.getpid(), flush=True), time.sleep(60)), [0], None))"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        start = time.monotonic()
        process.terminate()
        process.stdout.read()  # The worker holds the pipe open for as long as it lives.
    assert (process.returncode, time.monotonic() - start < 30) == (-signal.SIGTERM, True)


def test_threads_leave_the_precision_as_found():
    hmm = em.HMM(em.Chain("[.7 .3; .3 .7]"), em.Gaussian([0, 2], [1, 1]), [0.5, 0.5])
    expected = {digits: str(hmm.log_likelihood([0.5] * 30, digits=digits)) for digits in (20, 200)}
    before, interval = (flint.ctx.prec, mpmath.mp.prec), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda digits: str(hmm.log_likelihood([0.5] * 30, digits=digits)), [20, 200] * 30))
    finally:
        sys.setswitchinterval(interval)
    assert (found, (flint.ctx.prec, mpmath.mp.prec)) == ([expected[20], expected[200]] * 30, before)


def test_digits_print_and_pickle():
    hmm = em.HMM(em.Chain("[1-a a; .3 .7]"), em.Gaussian([0, 2], [1, 1]), [0.5, 0.5])
    value = hmm.log_likelihood([0.5], digits=50, at={"a": "1/3"})
    copy = pickle.loads(pickle.dumps(value))
    assert len(str(value).lstrip("-").replace(".", "")) == 50
    assert (copy, str(copy), f"{copy}", isinstance(copy, mpmath.mpf)) == (value, str(value), str(value), True)


def results():
    chain, hmm = em.Chain("[0 1/2 1/2; 1/3 0 2/3; 1 0 0]"), em.HMM(em.Chain("[1-a a; .3 .7]"), "[.9 .1; .2 .8]", 0)
    queue, gaussian = em.ContinuousChain("[-1 1; 2 -2]"), em.HMM(chain, em.Gaussian([0, 1, 2], [1, 1, 1]), 0)
    counts, walk, fixed = em.Counts.from_sequences("a a b b a b"), em.BirthDeathChain("1/3"), hmm.substitute(a="1/4")
    yield from (chain, hmm, queue, gaussian, counts, counts.estimate(), walk, em.DensityKernel("1", [0, 1]))
    yield from (chain.transition_matrix("n"), chain.eigenvalues(), chain.entropy_rate(), chain.is_reversible())
    yield from (chain.audit_sampler([1, 1, 1], f=[0, 1, 2]), chain.simulate(5, 0), chain.explain("return_time"))
    yield from (queue.transition_matrix(1), queue.transition_matrix("t"), counts.order_test(), counts.audit())
    yield from (gaussian.smooth([0.5, 1]), gaussian.viterbi_path([0.5]), gaussian.cross_check([0.5]))
    yield from (hmm.filter([0, 1], at={"a": "1/2 + i"}), hmm.log_likelihood([0, 1], at={"a": "i"}), fixed.sample(3))
    yield from (fixed.entropy_rate(), hmm.gradient([0, 1], at={"a": "1/3"}), fixed.baum_welch_step([0, 1, 1]))
    yield from (
        hmm.numeric({"a": 0.25}).gradient([0, 1]),
        em.Chain("[1-p p; 0 1]", parameters="0<=p<=1").hitting_time([1]),
    )
    yield from (*em.verify(PROBLEM), em.certify(PROBLEM), em.mark(PROBLEM, "as-printed", "1"))
    yield em.grade(EXAMPLES / "homework" / "set.toml", EXAMPLES / "homework" / "class.csv")


def test_results_pickle():
    for result in results():
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_an_implementation_that_cannot_start_ends_the_run(run):
    found = run("oracle", "run", "--quantity", "period", "--", sys.executable, "-c", "import no_such_library")
    assert (found.status, "no_such_library" in found.err) == (2, True)


def test_oracles_run_without_process_groups(monkeypatch):
    monkeypatch.delattr(os, "killpg", raising=False)
    cases = [case for case in oracles.generate("stationary_distribution", "dense") if case.family == "dense"][:2]
    assert oracles.run(cases, [sys.executable, EXAMPLES / "adapters" / "minimal.py"], tier="basic")
