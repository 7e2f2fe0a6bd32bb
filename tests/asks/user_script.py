"""What a user writes, for mypy. With --strict, an ignore comment that is not needed is an error too."""

from fractions import Fraction
from pathlib import Path
from typing import assert_type

import numpy as np

import exactmarkov as em

chain = em.Chain([[0.8, "1/5"], [Fraction(3, 10), 0.7]], states=["sun", "rain"], convention="rows")
assert_type(chain.stationary_distribution(), em.Vector)
assert_type(chain.stationary_distribution("sun"), em.Value)
assert_type(chain.hitting_time(["rain"]), em.Vector)
assert_type(chain.hitting_time(["rain"], start="sun"), em.Value)
assert_type(chain.distribution(2, initial={"sun": 1}, state="rain"), em.Value)
assert_type(chain.transition_matrix(2)["sun", "rain"], em.Value)
assert_type(chain.transition_matrix("n")["sun"], em.Vector)
assert_type(chain.is_stationary([0.6, "2/5"]), em.Verdict)
assert_type(chain.explain("period").to_latex(), str)
assert_type(float(chain.spectral_gap() + 1), float)
assert_type(em.Chain(np.eye(2)).substitute({"p": "1/2"}), em.Chain)
assert_type(em.Counts.from_sequences(Path("paths.csv"), column="state").estimate(), em.Chain)
assert_type(em.samplers.metropolis_hastings([1, 3], "[0 1; 1 0]"), em.Chain)
assert_type(em.samplers.audit(chain, [3, 2]).converges, em.Verdict)

hmm = em.HMM(chain, em.Gaussian([0, 2], [1, 1]), initial="stationary")
assert_type(hmm.likelihood([0.5, 1.5]), em.Value)
assert_type(hmm.filter([0.5, 1.5]), em.Matrix)
assert_type(hmm.filter([0.5, 1.5], t=1), em.Vector)
assert_type(hmm.numeric().log_likelihood(np.zeros(3)), float)

em.Chain("[1]", convention="rowz")  # type: ignore[arg-type]
em.Chain("[1]", rounded="yes")  # type: ignore[arg-type]
chain.kemeny_constant("nil")  # type: ignore[arg-type]
em.BirthDeathChain("1/3").hitting_time(0, 1)  # type: ignore[call-arg]
