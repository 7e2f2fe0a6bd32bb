"""mpmath numbers that keep, print and pickle their guaranteed digits, whatever mpmath's own precision is."""

from typing import Any, Self

import mpmath


class mpf(mpmath.mpf):  # type: ignore[misc]
    digits: int

    @classmethod
    def of(cls, mantissa: int, exponent: int, digits: int) -> Self:
        number = object.__new__(cls)  # From mpmath 1.4 on, its constructor gives a plain mpf for any subclass.
        number._mpf_, number.digits = mpmath.libmp.from_man_exp(mantissa, exponent), digits
        return number

    def __str__(self) -> str:
        return str(mpmath.nstr(self, self.digits, strip_zeros=False))

    def __repr__(self) -> str:
        return f"mpf('{self}')"

    def __format__(self, specification: str) -> str:
        return str(super().__format__(specification)) if specification else str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        is_negative, mantissa, exponent, _ = self._mpf_
        return mpf.of, (-int(mantissa) if is_negative else int(mantissa), int(exponent), self.digits)


class mpc(mpmath.mpc):  # type: ignore[misc]
    _parts: tuple[mpf, mpf]

    @classmethod
    def of(cls, real: mpf, imaginary: mpf) -> Self:
        number = object.__new__(cls)
        number._mpc_, number._parts = (real._mpf_, imaginary._mpf_), (real, imaginary)
        return number

    @property
    def real(self) -> mpf:
        return self._parts[0]

    @property
    def imag(self) -> mpf:
        return self._parts[1]

    def __str__(self) -> str:
        return f"({self.real} + {self.imag}j)".replace("+ -", "- ")

    def __repr__(self) -> str:
        return f"mpc(real='{self.real}', imag='{self.imag}')"

    def __format__(self, specification: str) -> str:
        return str(super().__format__(specification)) if specification else str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return mpc.of, self._parts
