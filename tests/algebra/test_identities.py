import pytest

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.regions.transcendental import vanishes
from exactmarkov.io.grammar.reader import Reader


@pytest.mark.parametrize(
    "text",
    [
        "sqrt(8) - 2*sqrt(2)",
        "sqrt(5 + 2*sqrt(6)) - sqrt(2) - sqrt(3)",
        "cos(pi/5) - (1 + sqrt(5))/4",
        "cos(pi/7) - cos(2*pi/7) + cos(3*pi/7) - 1/2",
        "(2^(1/3))^3 - 2",
        "exp(p/2)^2*sqrt(12) - 2*exp(p)*sqrt(3)",
    ],
)
def test_identities_are_proved_and_near_misses_are_not(text):
    read = Reader(Region()).scalar
    assert vanishes(read(text))
    assert not vanishes(read(f"{text} + 10^(-300)"))


def test_a_famous_near_integer_is_not_zero():
    assert not vanishes(Reader(Region()).scalar("exp(pi*sqrt(163)) - 262537412640768744"))
