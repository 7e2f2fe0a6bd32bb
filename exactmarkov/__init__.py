"""Know that a Markov-chain answer is right: exact values, and verdicts that hold, fail with a witness, or say so."""

from exactmarkov.api.chain import Chain
from exactmarkov.api.counts import Counts
from exactmarkov.api.hmm import HMM
from exactmarkov.api.learning import RecursiveML
from exactmarkov.api.matrices import is_stochastic, preserves_counts
from exactmarkov.domains.enclosures import Enclosure
from exactmarkov.domains.scalars import Special
from exactmarkov.errors import Error, InvalidInput, LimitExceeded, Undecided, Undefined
from exactmarkov.hmm.emissions.densities import Density, Exponential, Mixture, Poisson
from exactmarkov.hmm.emissions.gaussian import Gaussian
from exactmarkov.problems.answers import Answer, verify
from exactmarkov.values import Matrix, Vector
from exactmarkov.verdict import Verdict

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
    "is_stochastic",
    "preserves_counts",
    "verify",
]
