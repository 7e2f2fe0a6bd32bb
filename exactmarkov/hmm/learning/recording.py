"""Recording formulas, and their derivatives, as instructions for the tape kernel."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import numpy as np
from flint import fmpq, fmpz_mpoly

from exactmarkov.domains.functions import ATOMS, RationalFunction, Scalar, factors
from exactmarkov.hmm.doubles import double, doubles
from exactmarkov.hmm.floats import tape
from exactmarkov.hmm.floats.tape import ADD, DIVIDE, GATE, MULTIPLY, SUBTRACT, Program

_FUNCTIONS = {"exp": tape.EXP, "log": tape.LOG, "sin": tape.SIN, "cos": tape.COS, "sqrt": tape.SQRT, "abs": tape.ABS}


class Recorder:
    """A value is the number of its register, and the `inputs` come first. Nothing is computed twice."""

    def __init__(self, inputs: Sequence[str]) -> None:
        self._inputs = {name: register for register, name in enumerate(inputs)}
        self.registers = [0.0] * len(inputs)  # As a run starts: the constants are in place.
        self._sources = [frozenset({register}) for register in range(len(inputs))]  # The inputs that each one uses.
        self._instructions: dict[int, tuple[int, int, int]] = {}
        self._known: dict[object, int] = {}
        self._slopes: dict[tuple[int, int], int] = {}
        self.zero, self.one = self.constant(0), self.constant(1)

    def constant(self, value: float) -> int:
        return self._register(float(value), float(value), frozenset())

    def apply(self, operation: int, a: int, b: int | None = None) -> int:
        b = a if b is None else b
        if operation in (ADD, MULTIPLY):
            a, b = sorted((a, b), key=lambda each: (each in (self.zero, self.one), each == self.zero, each))
        if (operation in (ADD, SUBTRACT) and b == self.zero) or (operation in (MULTIPLY, DIVIDE) and b == self.one):
            return a
        if (operation in (MULTIPLY, GATE) and b == self.zero) or (operation == DIVIDE and a == self.zero):
            return self.zero
        register = self._register((operation, a, b), 0.0, self._sources[a] | self._sources[b])
        self._instructions[register] = operation, a, b
        return register

    def total(self, values: Iterable[int]) -> int:
        return reduce(lambda a, b: self.apply(ADD, a, b), values, self.zero)

    def product(self, *values: int) -> int:
        return reduce(lambda a, b: self.apply(MULTIPLY, a, b), values, self.one)

    def scalar(self, value: Scalar) -> int:
        """The formula in factored form, which cancels less than the expanded one."""
        if not isinstance(value, RationalFunction) or not value.symbols:
            return self.constant(doubles([value])[0])
        if value not in self._known:
            self._known[value] = self.apply(DIVIDE, self._factored(value.numerator), self._factored(value.denominator))
        return self._known[value]

    def slope(self, value: int, by: int) -> int:
        """The derivative by an input."""
        pending, missing = [value], set()  # No recursion, since a long sum is a deep chain.
        while pending:
            each = pending.pop()
            if by in self._sources[each] and (each, by) not in self._slopes and each not in missing:
                missing.add(each)
                pending += self._instructions[each][1:] if each != by else ()
        for each in sorted(missing):
            self._slopes[each, by] = self.one if each == by else self._chain_rule(each, by)
        return self._slopes.get((value, by), self.zero)

    def slopes(self, value: int, count: int) -> Iterator[tuple[int, int]]:
        """The derivatives by the first `count` inputs that are not plainly zero, each after its input."""
        return ((by, slope) for by in range(count) if (slope := self.slope(value, by)) != self.zero)

    def programs(self, outputs: Iterable[int], count: int) -> tuple[Program, Program]:
        """What the outputs need: the part that uses only the first `count` inputs, and the rest."""
        needed = set(outputs)
        parts: tuple[list[tuple[int, ...]], ...] = [], []
        for register, (operation, a, b) in reversed(self._instructions.items()):
            if register in needed:
                needed |= {a, b}
                parts[max(self._sources[register], default=0) >= count].append((operation, register, a, b))
        return table(parts[0][::-1], 4), table(parts[1][::-1], 4)

    def _register(self, key: object, value: float, sources: frozenset[int]) -> int:
        if key not in self._known:
            self._known[key] = len(self.registers)
            self.registers.append(value)
            self._sources.append(sources)
        return self._known[key]

    def _factored(self, polynomial: fmpz_mpoly) -> int:
        constant, found = factors(polynomial)
        powers = (self._power(self._expanded(factor.numerator), power) for factor, power in found)
        return self.product(*powers, self.constant(double(fmpq(constant))))

    def _expanded(self, polynomial: fmpz_mpoly) -> int:
        names, total = polynomial.context().names(), self.zero
        for powers, coefficient in sorted(polynomial.terms(), key=lambda term: term[1] < 0):
            used = (self._power(self._generator(name), int(k)) for name, k in zip(names, powers, strict=True) if k)
            term = self.product(*used, self.constant(double(abs(fmpq(coefficient)))))
            total = self.apply(ADD if coefficient > 0 else SUBTRACT, total, term)
        return total

    def _power(self, base: int, exponent: int) -> int:
        if exponent == 1:
            return base
        half = self._power(base, exponent // 2)
        return self.product(half, half, base if exponent % 2 else self.one)

    def _generator(self, name: str) -> int:
        if name not in ATOMS:
            return self._inputs[name]
        function, argument, _ = ATOMS[name]
        return self.constant(math.pi) if function == "pi" else self.apply(_FUNCTIONS[function], self.scalar(argument))

    def _chain_rule(self, value: int, by: int) -> int:
        (operation, a, b), apply = self._instructions[value], self.apply
        da, db = self.slope(a, by), self.slope(b, by)
        match operation:
            case tape.ADD | tape.SUBTRACT:
                return apply(operation, da, db)
            case tape.MULTIPLY:
                return apply(ADD, self.product(da, b), self.product(a, db))
            case tape.DIVIDE:
                return apply(DIVIDE, apply(SUBTRACT, da, self.product(value, db)), b)
            case tape.GATE:
                return apply(GATE, a, db)
            case tape.EXP:
                return self.product(da, value)
            case tape.LOG:
                return apply(DIVIDE, da, a)
            case tape.SIN:
                return self.product(da, apply(tape.COS, a))
            case tape.COS:
                return apply(SUBTRACT, self.zero, self.product(da, apply(tape.SIN, a)))
            case tape.SQRT:
                return apply(DIVIDE, da, apply(ADD, value, value))
        assert operation == tape.ABS  # The log-gamma function is only ever taken of an observation.
        return self.product(da, apply(DIVIDE, a, value))


def table(rows: Sequence[Sequence[int]], width: int) -> Program:
    return np.array(rows, np.uint64).reshape(len(rows), width)
