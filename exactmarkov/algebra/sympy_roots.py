"""Roots of polynomials as SymPy expressions. SymPy's own `CRootOf` and `RootSum` take minutes from degree 5 or so."""

from typing import Any

import sympy
from flint import fmpz

from exactmarkov.algebra.algebraic import Root
from exactmarkov.algebra.numbers.entries import to_sympy
from exactmarkov.algebra.numbers.reals import exact_value


class AlgebraicRoot(sympy.Expr):  # type: ignore[misc]
    """One root of `minimal_polynomial`. `evalf`, `float` and `complex` give it to any precision."""

    is_number = is_commutative = is_algebraic = True

    def __new__(cls, coefficients: Any, index: Any) -> Any:
        return super().__new__(cls, sympy.Tuple(*map(sympy.Integer, coefficients)), sympy.Integer(index))

    @property
    def minimal_polynomial(self) -> Any:
        return sympy.PurePoly(self.args[0][::-1], sympy.Symbol("x"))

    @property
    def _root(self) -> Root:
        return Root(tuple(fmpz(int(each)) for each in self.args[0]), int(self.args[1]))

    def _eval_evalf(self, bits: int) -> Any:
        ball = self._root.enclose(-(-bits // 64) * 64 + 64)
        real, imaginary = (to_sympy(exact_value(part), {})._evalf(bits) for part in (ball.real, ball.imag))
        return real + imaginary * sympy.I

    def _eval_is_extended_real(self) -> bool:
        return self._root.is_real

    def _eval_subs(self, old: Any, new: Any) -> Any:
        return self

    def _sympystr(self, printer: Any) -> str:
        return self._root.to_text().replace("^", "**")

    def _latex(self, printer: Any) -> str:
        polynomial, nearby = sympy.latex(self.minimal_polynomial.as_expr()), sympy.latex(self.n(6))
        return rf"\operatorname{{Root}}\left({polynomial}, {nearby}\right)"


class RootSum(sympy.RootSum):  # type: ignore[misc]
    """SymPy's, but once the summand is a rational function it is summed as a trace, not through symmetric functions."""

    @classmethod
    def _rational_case(cls, polynomial: Any, function: Any) -> Any:
        (root,), summand = function.variables, function.expr
        parts = (polynomial.as_expr(root), *sympy.fraction(sympy.together(summand)))
        (minimal, top, bottom), _ = sympy.parallel_poly_from_expr(parts, root, field=True)
        remainder = (top * minimal.diff(root)).rem(minimal) * bottom.invert(minimal) % minimal
        return remainder.nth(minimal.degree() - 1) / minimal.LC()
