"""Any number or formula that a user can give, as an exact scalar."""

import numbers
from collections.abc import Iterable, Set
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from math import isfinite
from typing import Any

from flint import fmpq, fmpz

from exactmarkov.domains.conditions import RELATIONS, Condition
from exactmarkov.domains.elementary import FUNCTIONS, call, without_squares
from exactmarkov.domains.functions import ONE, ZERO, RationalFunction, Scalar, symbol
from exactmarkov.domains.region import Region
from exactmarkov.errors import Ambiguous, InvalidInput, NoValue, listed, located, quoted, shortened, unknown
from exactmarkov.reading.dates import is_date
from exactmarkov.reading.formulas import evaluate
from exactmarkov.reading.numbers import float_error, is_float, meant_by, read_float, read_mpmath, read_plain
from exactmarkov.reading.numerals import numeral, with_periods
from exactmarkov.reading.sympy_input import ASSUMPTIONS, is_sympy, to_tree
from exactmarkov.reading.syntax import Node, parse

_NOT_NUMBERS = frozenset({"nan", "na", "none", "null", "inf", "infinity", "oo", "true", "false", "undetermined"})
_SURELY_MEANT = 10**4  # Hardly any float lies by chance beside a fraction with a smaller denominator.
_USUAL_TERMS = 8  # Rounded numbers in a product.
_OTHER_FUNCTIONS = frozenset({"min", "max", "log2", "log10", "erf", "factorial", "floor"})


class Reader:
    """Reads scalars for use on a region, and keeps what it learns about their symbols.

    If `known` is given, no other symbols are accepted. With `binary`, a float is its exact binary value.
    """

    def __init__(self, region: Region, known: frozenset[str] | None = None, *, binary: bool = False) -> None:
        self._region = region
        self.given_symbols = region.symbols
        self._known, self._binary = known, binary
        self._sympy_symbols = dict(region.sympy_symbols)
        self._names: set[str] = set()
        self._rounded_types: set[type] = set()
        self._texts: dict[str, Scalar] = {}
        self.undefined: list[Condition] = []  # Where a formula that was read has no real value.

    def scalar(self, cell: Any) -> Scalar:
        if type(cell) is Fraction or type(cell) is int:
            return fmpq(*cell.as_integer_ratio())
        if isinstance(cell, str):
            if cell not in self._texts:
                self._texts[cell] = self._from_text(cell)
            return self._texts[cell]
        if is_float(cell):
            if self._binary or not isfinite(cell):
                return read_float(cell, binary=self._binary)
            value, is_rounded = meant_by(cell)
            if is_rounded and type(cell) not in self._rounded_types:
                self._rounded_types.add(type(cell))
                self.allow_for(float_error([cell]) * _USUAL_TERMS)
            if value.denominator > _SURELY_MEANT:  # The reading of a small difference may have moved it further.
                self.allow_for(abs(value / read_float(cell, binary=True) - 1) * _USUAL_TERMS)
            return value
        if isinstance(cell, Decimal):
            return self.scalar(str(cell))
        if isinstance(cell, fmpq | fmpz):
            return fmpq(cell)
        if isinstance(cell, RationalFunction):
            return self._region.reduce(cell)
        if hasattr(cell, "_mpf_") and not is_sympy(cell):
            return read_mpmath(cell)
        if is_sympy(cell):
            return self._from_tree(to_tree(cell, self._sympy_symbols))
        if isinstance(cell, numbers.Rational) and not isinstance(cell, bool):
            return fmpq(int(cell.numerator), int(cell.denominator))
        raise InvalidInput(f"{quoted(cell)} is not a number or a formula")

    def scalars(self, cells: Iterable[Any], place: str) -> list[Scalar]:
        """Several scalars. A refusal names the entry by its number, after `place`."""
        values: list[Scalar] = []
        try:
            values.extend(map(self.scalar, cells))
        except Exception:
            with located(f"{place} {len(values) + 1}"):
                raise
        return values

    def conditions(self, given: Any) -> list[Condition]:
        """The conditions in text such as "0 < p < 1", or in a SymPy relation. A bare name states none."""
        if not isinstance(given, str) and not is_sympy(given):
            raise InvalidInput(f"{quoted(given)} is not a condition; write one like '0 < p < 1'")
        if is_sympy(given) and given == True:  # noqa: E712  SymPy has settled it from the symbol's assumptions.
            return []
        pending = [parse(given) if isinstance(given, str) else to_tree(given, self._sympy_symbols)]
        if pending[0].kind == "name":
            return []
        if isinstance(given, str) and "," in given and _reads_as_shared_bounds(pending[0]):
            raise Ambiguous(f"{quoted(given)} has two readings; give each symbol its own, like '0 < a < 1, 0 < b < 1'")
        found = []
        for tree in pending:
            if tree.kind == "and":
                pending.extend(tree.parts)
            elif tree.kind in RELATIONS:
                found.append(Condition(self._from_tree(tree.parts[0]) - self._from_tree(tree.parts[1]), tree.kind))
            else:
                raise InvalidInput(f"{quoted(given)} is not a list of comparisons; write it like 'p > 0, q > 0, p < q'")
        return found

    def region(self, positive: Iterable[Scalar] = ()) -> Region:
        """The region, taking in the symbols read since. A new one ranges over what keeps `positive` so."""
        for name in sorted(self._names - self.given_symbols - self._sympy_symbols.keys()):
            _refuse_joined_symbols(name, self._names | self._region.symbols)
        may_vanish = [
            name
            for name, given in self._sympy_symbols.items()
            if given.is_zero is None and (given.is_nonnegative or given.is_nonpositive)
        ]
        region = self._region.keeping_positive((x for x in positive if isinstance(x, RationalFunction)), may_vanish)
        new = {name: given for name, given in self._sympy_symbols.items() if name not in region.sympy_symbols}
        if not new:
            return region
        assumed = [
            Condition(symbol(name), relation)
            for name, given in new.items()
            for assumption, relation in ASSUMPTIONS.items()
            if given.assumptions0.get(assumption)
        ]
        return replace(region.where(*assumed), sympy_symbols=self._sympy_symbols)

    def allow_for(self, rounding: fmpq) -> None:
        """Record that values may be off by so much, relatively, since floats were given."""
        self._region = replace(self._region, rounding=max(rounding, self._region.rounding))

    def restrict(self, conditions: Iterable[Condition]) -> None:
        self._region = self._region.where(*conditions)

    def _from_text(self, cell: str) -> Scalar:
        if (number := read_plain(cell)) is not None:
            return number
        text = with_periods(numeral(cell))
        if (number := read_plain(text)) is not None:
            return number
        _refuse_placeholder(text)
        symbols = self._region.symbols if self._known is None else self._known
        return self._from_tree(parse(text, shown=cell.strip(), symbols=symbols))

    def _from_tree(self, tree: Node) -> Scalar:
        undefined: list[Condition] = []
        value = without_squares(evaluate(tree, self._symbol, undefined))
        try:
            reduced = [Condition(self._region.reduce(part), relation) for part, relation in undefined]
            if not any(isinstance(when.value, fmpq) and when.is_met({}) for when in reduced):
                self.undefined += [when for when in reduced if isinstance(when.value, RationalFunction)]
                return self._region.reduce(value)
        except ZeroDivisionError:
            pass
        raise NoValue("the formula is undefined at the allowed values of the parameters")

    def _symbol(self, name: str) -> Scalar:
        if name.lower() in _NOT_NUMBERS:
            raise InvalidInput(f"{name} is not a finite number")
        if name in (*FUNCTIONS, "ln", "tan", "sinh", "cosh", "tanh"):
            raise InvalidInput(f"{name} is a function; write {name}(x), and its square as {name}(x)^2")
        if name in _OTHER_FUNCTIONS:
            raise InvalidInput(f"{name} is not supported; the functions are {listed(FUNCTIONS)}")
        if name == "pi":
            return call("pi", ZERO)
        if self._known is not None and name not in self._known:
            if name == "e":
                return call("exp", ONE)
            raise unknown("symbol", name, sorted(self._known))
        self._names.add(name)
        return symbol(name)


def _refuse_placeholder(text: str) -> None:
    """What stands in a spreadsheet's cell where a number was meant."""
    if not text:
        raise InvalidInput("the entry is empty; write 0 if it is zero")
    if text.lower() == "n/a" or text.startswith("#"):
        raise InvalidInput(f"{shortened(text)} is not a number")
    if text.startswith("="):
        raise InvalidInput(f"the formula {quoted(text)} was saved without its value; save it from a spreadsheet")
    if is_date(text):
        raise InvalidInput(
            f"{text} is a date, which a spreadsheet may have made of a fraction; format the cell as text"
        )


def _refuse_joined_symbols(name: str, symbols: Set[str]) -> None:
    if len(name) > 1 and set(name) <= symbols:
        raise Ambiguous(f"{name} may be one symbol or a product; write {'*'.join(name)}, or choose another name")


def _reads_as_shared_bounds(tree: Node) -> bool:
    """Whether this has the shape of "0 < a, b < 1", by which textbooks bound both symbols on both sides."""
    shape = [part.kind in RELATIONS and [side.kind == "name" for side in part.parts] for part in tree.parts]
    return tree.kind == "and" and shape == [[False, True], [True, False]]
