"""Three states fitted to data from two. The maxima are not isolated, yet each run settles at one point.

The points differ from run to run, while their likelihoods nearly agree: compare fits by likelihood, not by parameters.
"""

from typing import NamedTuple

import numpy as np

import exactmarkov as em

LENGTH = 300_000
ROUGH_GUESS = [2, 0, 0, 2, -1, -1, 1, 0, -1, -1, 0, 0]  # States that persist, and differ in their favourite symbol.


class Outcome(NamedTuple):
    estimate: np.ndarray
    late_movement: float  # The farthest that the last fifth of the run is from its end.
    log_likelihood: float  # For each observation, on fresh data.


def softmax_rows(letter: str) -> list[list[str]]:
    terms = [[f"exp({letter}{i}0)", f"exp({letter}{i}1)", "1"] for i in range(3)]
    return [[f"{term} / ({' + '.join(row)})" for term in row] for row in terms]


def main() -> list[Outcome]:
    truth = em.HMM(em.Chain("[.9 .1; .2 .8]"), "[.8 .15 .05; .1 .2 .7]", initial="stationary")
    hmm = em.HMM(em.Chain(softmax_rows("p"), convention="rows"), softmax_rows("q"), initial=["1/3"] * 3)
    names = [f"{letter}{i}{j}" for letter in "pq" for i in range(3) for j in range(2)]
    fresh, outcomes = truth.sample(100_000, seed=0).observations, []
    print(f"truth   log-likelihood {truth.numeric().log_likelihood(fresh) / len(fresh):.5f}")
    for seed in (1, 2, 3):
        start = dict(zip(names, np.random.default_rng(seed).normal(ROUGH_GUESS, 0.7).round(2), strict=True))
        run = em.RecursiveML(hmm, start, c=20, n0=1000, every=1000).feed(truth.sample(LENGTH, seed).observations)
        late = run.trajectory.estimates[-LENGTH // 5000 :]
        fit = hmm.numeric(at=run.estimate.to_dict()).log_likelihood(fresh) / len(fresh)
        outcomes.append(Outcome(run.estimate, np.abs(late - run.estimate).max(), fit))
        print(f"run {seed}   log-likelihood {fit:.5f}   late movement {outcomes[-1].late_movement:.3f}")
        print("       ", run.estimate.round(1).tolist())
    return outcomes


if __name__ == "__main__":
    main()
