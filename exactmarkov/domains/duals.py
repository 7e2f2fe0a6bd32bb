"""Numbers that carry their derivatives, over any other arithmetic. Duals of duals carry second derivatives."""

from __future__ import annotations

from collections.abc import Callable

from flint import fmpq

from exactmarkov.domains.arithmetic import Analytic, Number, Numbers


class Dual:
    __slots__ = ("slopes", "value", "varies")

    def __init__(self, value: Number, slopes: Numbers, varies: bool) -> None:
        """A number that does not vary is constant by its formula. Slopes may vanish at one point without that."""
        self.value, self.slopes, self.varies = value, slopes, varies

    def through(self, value: Number, derivative: Number) -> Dual:
        """The chain rule, for a function with that value and derivative here."""
        return Dual(value, [derivative * slope for slope in self.slopes], self.varies)

    def __add__(self, other: Dual) -> Dual:
        slopes = [a + b for a, b in zip(self.slopes, other.slopes, strict=True)]
        return Dual(self.value + other.value, slopes, self.varies or other.varies)

    def __mul__(self, other: Dual | int) -> Dual:
        if isinstance(other, int):
            return self.through(self.value * other, other)
        pairs = zip(self.slopes, other.slopes, strict=True)
        slopes = [a * other.value + self.value * b for a, b in pairs]
        return Dual(self.value * other.value, slopes, self.varies or other.varies)

    __rmul__ = __mul__

    def __neg__(self) -> Dual:
        return self * -1

    def __sub__(self, other: Dual) -> Dual:
        return self + -other

    def __truediv__(self, other: Dual) -> Dual:
        return self * (1 / other)

    def __rtruediv__(self, other: int) -> Dual:
        inverse = 1 / self.value
        return self.through(inverse, -inverse * inverse) * other

    def __pow__(self, power: int) -> Dual:
        return self.through(self.value**power, self.value ** max(power - 1, 0) * power)


class Duals(Analytic):
    """Derivatives by each symbol of the base arithmetic's point, in its order."""

    def __init__(self, base: Analytic) -> None:
        self.base, size = base, len(base.point)
        self._still = [base.zero] * size
        self.zero, self.one = Dual(base.zero, self._still, False), Dual(base.one, self._still, False)
        self.point = {
            name: Dual(value, [base.one if other == name else base.zero for other in base.point], True)
            for name, value in base.point.items()
        }

    def rational(self, value: fmpq) -> Number:
        return Dual(self.base.rational(value), self._still, False)

    @property
    def pi(self) -> Number:
        return Dual(self.base.pi, self._still, False)

    def is_zero(self, value: Number) -> bool:
        return self.base.is_zero(value.value)

    def is_negative(self, value: Number) -> bool:
        return self.base.is_negative(value.value)

    def function(self, name: str) -> Callable[[Number], Number]:
        of = self.base.function
        derivatives: dict[str, Callable[[Number, Number], Number]] = {
            "exp": lambda x, y: y,
            "log": lambda x, y: 1 / x,
            "sin": lambda x, y: of("cos")(x),
            "cos": lambda x, y: -of("sin")(x),
            "sqrt": lambda x, y: 1 / (y * 2),
            "abs": lambda x, y: x / y,
        }

        def apply(number: Dual) -> Dual:
            value = of(name)(number.value)
            if not number.varies:  # As abs(y) at 0, and the factorial of an observation, have to be.
                return Dual(value, self._still, False)
            return number.through(value, derivatives[name](number.value, value))

        return apply
