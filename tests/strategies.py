"""Random laws and chains, with enough zeros to be periodic, reducible or absorbing."""

from fractions import Fraction

from hypothesis import strategies as st


def laws(size):
    support = st.dictionaries(st.integers(0, size - 1), st.integers(1, 5), min_size=1, max_size=size)
    return support.map(lambda weights: [Fraction(weights.get(i, 0), sum(weights.values())) for i in range(size)])


@st.composite
def matrices(draw, smallest=1, largest=6):
    size = draw(st.integers(smallest, largest))
    return [draw(laws(size)) for _ in range(size)]


@st.composite
def symbolic_matrices(draw, largest=4):
    """Each row is a mixture of two laws, by a weight that is a formula in p and q."""
    size, rows = draw(st.integers(2, largest)), []
    for _ in range(size):
        weight = draw(st.sampled_from(["p", "q", "p*q", "p/(1+q)", "1/2"]))
        pairs = zip(draw(laws(size)), draw(laws(size)), strict=True)
        rows.append([f"({weight})*({a}) + (1 - {weight})*({b})" for a, b in pairs])
    return rows


def subsets(size, smallest=1):
    return st.lists(st.integers(0, size - 1), min_size=smallest, max_size=max(1, size // 2), unique=True)


inside_unit_interval = st.integers(1, 11).map(lambda top: Fraction(top, 12))
