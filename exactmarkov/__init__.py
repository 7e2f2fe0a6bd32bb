"""Know that a Markov-chain answer is right: exact values, and verdicts that hold, fail with a witness, or say so."""

from importlib import import_module
from typing import TYPE_CHECKING

from exactmarkov.api.chain import Chain
from exactmarkov.api.counts import Counts
from exactmarkov.api.matrices import is_stochastic, preserves_counts
from exactmarkov.domains.enclosures import Enclosure
from exactmarkov.domains.scalars import Special
from exactmarkov.errors import Error, InvalidInput, LimitExceeded, Undecided, Undefined
from exactmarkov.problems.answers import Answer, verify
from exactmarkov.values import Matrix, Vector
from exactmarkov.verdict import Verdict

if TYPE_CHECKING:
    from exactmarkov.api.callables import check_analytic
    from exactmarkov.api.hmm import HMM
    from exactmarkov.api.learning import RecursiveML
    from exactmarkov.hmm.emissions.densities import Density, Exponential, Mixture, Poisson
    from exactmarkov.hmm.emissions.gaussian import Gaussian

__version__ = "0.1.0"

UNDETERMINED = Special.UNDETERMINED

__all__ = [
    "HMM",
    "UNDETERMINED",
    "Answer",
    "Chain",
    "Counts",
    "Density",
    "Enclosure",
    "Error",
    "Exponential",
    "Gaussian",
    "InvalidInput",
    "LimitExceeded",
    "Matrix",
    "Mixture",
    "Poisson",
    "RecursiveML",
    "Undecided",
    "Undefined",
    "Vector",
    "Verdict",
    "check_analytic",
    "is_stochastic",
    "preserves_counts",
    "verify",
]

# Loaded on first use, so that a question about a chain starts quickly.
_LATE = {
    "check_analytic": "api.callables",
    "HMM": "api.hmm",
    "RecursiveML": "api.learning",
    "Density": "hmm.emissions.densities",
    "Exponential": "hmm.emissions.densities",
    "Mixture": "hmm.emissions.densities",
    "Poisson": "hmm.emissions.densities",
    "Gaussian": "hmm.emissions.gaussian",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LATE[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
