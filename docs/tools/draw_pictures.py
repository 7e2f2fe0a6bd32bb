"""Redraws the pictures of the manual: python docs/tools/draw_pictures.py"""

from pathlib import Path

import exactmarkov as em
from exactmarkov import plots
from exactmarkov.problems.problem import read_problem

PICTURES = Path(__file__).parents[1] / "pictures"


def spec(name):
    path = PICTURES.parents[1] / "examples" / name
    return read_problem(path.read_text(encoding="utf-8"), path.parent).spec


def gallery():
    network, umbrella = spec("misprints/network.toml").chain, spec("umbrella.toml").model
    channel = em.HMM(em.Chain("[1-p p; p 1-p]"), "[1-eps eps; eps 1-eps]", ["1/2", "1/2"])
    switching = em.Chain("[1-p p; p 1-p]", parameters=["0.01 < p < 0.99"])
    gaussian, truth = em.HMM(switching, em.Gaussian(["m", 2], [1, 1]), ["1/2", "1/2"]), {"p": 0.2, "m": -1}
    stream = gaussian.sample(100_000, seed=1, at=truth).observations
    return {
        "network": plots.state_diagram(network),
        "tennis": plots.state_diagram(spec("classics/tennis.toml").chain),
        "convergence": plots.convergence(network, epsilon="1/100", scale="log"),
        "eigenvalues": plots.eigenvalues(spec("classics/pagerank.toml").chain, at={"d": "0.85"}),
        "posteriors": plots.posteriors(umbrella, "umbrella umbrella none umbrella umbrella"),
        "float_error": plots.float_error(umbrella, umbrella.sample(500, seed=1).observations),
        "zeros": plots.zeros(channel, "0 0 1 0 1 1 1 0 0 1", at={"p": "3/10", "eps": "1/10"}, parameter="eps"),
        "recursive_ml": plots.recursive_ml(gaussian, stream, start={"p": 0.5, "m": 0}, limit=truth),
    }


if __name__ == "__main__":
    for name, picture in gallery().items():
        picture.save(PICTURES / f"{name}.svg")
