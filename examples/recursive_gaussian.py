"""Recursive maximum likelihood recovers a 2-state Gaussian model from a stream, seeing each observation once."""

import exactmarkov as em

TRUTH = {"a": 0.1, "b": 0.2, "m0": -1, "m1": 2, "s0": 1, "s1": 0.5}
START = {"a": 0.4, "b": 0.4, "m0": -0.5, "m1": 1, "s0": 1.5, "s1": 1}


def main() -> em.RecursiveML:
    hmm = em.HMM(
        em.Chain("[1-a, a; b, 1-b]", convention="rows", parameters=["0.01 < a < 0.99", "0.01 < b < 0.99"]),
        em.Gaussian(means=["m0", "m1"], sigmas=["s0", "s1"]),
        initial="stationary",
        parameters=["s0 > s1", "s1 > 0.1"],  # This names the states, and keeps the variances apart.
    )
    observations = hmm.sample(200_000, seed=1, at=TRUTH).observations
    run = em.RecursiveML(hmm, START, c=2, a=0.8, every=100)
    print(run.assumptions(truth=TRUTH))
    for begin in range(0, len(observations), 50_000):
        run.feed(observations[begin : begin + 50_000])
        print(f"{run.count:7}", *(f"{name} = {run.estimate[name]:6.3f}" for name in run.symbols), sep="   ")
    print(run.replay(observations[:10]))
    allowed, measured = run.rates(exponent=2, limit=TRUTH).distance
    print(f"The distance to the truth fell like clock^-{measured:.2f}; the theorem allows rates below {allowed}.")
    return run


if __name__ == "__main__":
    main()
