"""Everything that a textbook would ask about a model."""

from exactmarkov.errors import Undefined, Varies
from exactmarkov.problems.answers import Answer, answer
from exactmarkov.problems.problem import read_question
from exactmarkov.problems.subject import Subject

MOST_STATES_FOR_MATRICES = 30
MOST_STATES_FOR_VECTORS = 1000

_ABOUT_COUNTS = ("transition_counts", "source_totals", "state_counts", "estimate", "audit")
_ABOUT_CHAINS = (
    "communicating_classes",
    "recurrent_classes",
    "transient_states",
    "absorbing_states",
    "period",
    "is_irreducible",
    "is_aperiodic",
    "is_regular",
    "is_absorbing",
    "is_reversible",
    "has_unique_stationary",
    "stationary_distributions",
    "return_time",
    "fundamental_matrix",
    "absorption_time",
    "absorption_probability",
    "mean_first_passage_time",
    "kemeny_constant",
)
_MATRICES = {"transition_matrix", "transition_counts", "estimate", "fundamental_matrix", "mean_first_passage_time"}
_MATRICES |= {"kemeny_constant"}  # It takes a whole inverse.
_VECTORS = {"stationary_distributions", "return_time", "absorption_time", "absorption_probability"}


def analyze(subject: Subject, at: object = None) -> tuple[list[Answer], list[str]]:
    """The answers that exist, and the asks left out because their answers would be too large to read."""
    size = len(subject.chain_at(at))
    names = [*(_ABOUT_COUNTS if "estimate" in subject.asks else ["transition_matrix"]), *_ABOUT_CHAINS]
    too_large = (_MATRICES if size > MOST_STATES_FOR_MATRICES else set()) | (
        _VECTORS if size > MOST_STATES_FOR_VECTORS else set()
    )

    def asked(name: str, **arguments: object) -> Answer:
        return answer(subject, read_question("", {"ask": name, "at": at, **arguments}, subject))

    found: list[Answer] = []
    for name in (name for name in names if name not in too_large):
        each = asked(name)
        # The first ask about the chain stays even if it has no answer: it says why the others are missing.
        if not isinstance(each.result, Undefined) or isinstance(each.result, Varies) or name == _ABOUT_CHAINS[0]:
            found.append(each)
        elif name == "period":
            larger = [members for members in asked("recurrent_classes").value or () if len(members) > 1]
            found += [asked(name, state=members[0]) for members in larger[:MOST_STATES_FOR_MATRICES]]
    return found, [name for name in names if name in too_large]
