"""The loops of `lifting`. The prime is a little under 2³¹, and a digit lies between -prime/2 and prime/2.

Sparse rows come in two parts: row i has its first from starts[2i] and its second from starts[2i + 1].
"""

from exactmarkov.algebra.native.loader import Ints, Kernel, part

BITS = 31
_LOW = (1 << BITS) - 1


@Kernel
def factorise(
    starts: Ints, columns: Ints, values: Ints, prime: int, first: int, last: int,
    lu_starts: Ints, lu_columns: Ints, lu_values: Ints, inverses: Ints, work: Ints,
) -> int:  # fmt: skip
    """Rows of -L and -U, in that order, for the first parts of the rows given. 0 if a pivot is zero."""
    wrap = prime << BITS
    for i in range(first, last):
        low, high, used = i, i, lu_starts[2 * i]
        for entry in range(starts[2 * i], starts[2 * i + 1]):
            j = columns[entry]
            work[j] = (work[j] + values[entry]) % prime
            low, high = j if j < low else low, j if j > high else high
        for k in range(low, i):
            if work[k]:
                factor, work[k] = work[k] % prime * inverses[k] % prime, 0
                lu_columns[used], lu_values[used] = k, prime - factor
                used += 1
                for entry in range(lu_starts[2 * k + 1], lu_starts[2 * k + 2]):
                    total = work[lu_columns[entry]] + factor * lu_values[entry]
                    work[lu_columns[entry]] = total - wrap if total > wrap else total
                if lu_starts[2 * k + 2] > lu_starts[2 * k + 1] and lu_columns[lu_starts[2 * k + 2] - 1] > high:
                    high = lu_columns[lu_starts[2 * k + 2] - 1]
        lu_starts[2 * i + 1] = used
        for j in range(i + 1, high + 1):
            if work[j]:
                lu_columns[used], lu_values[used], work[j] = j, prime - work[j] % prime, 0
                used += 1
        lu_starts[2 * i + 2] = used
        a, b, inverse, other, work[i] = prime, work[i] % prime, 0, 1, 0
        while b:
            a, b, inverse, other = b, a % b, other, inverse - a // b * other
        if a != 1:
            return 0
        inverses[i] = inverse % prime
    return 1


@part
def _dot(columns: Ints, values: Ints, first: int, last: int, vector: Ints, offset: int, prime: int) -> tuple[int, int]:
    """The sum of the products, exactly, as high · prime + rest."""
    high, low = 0, 0
    for entry in range(first, last):
        product = values[entry] * vector[offset + columns[entry]]
        high, low = high + (product >> BITS), low + (product & _LOW)
    return high, high * (_LOW + 1 - prime) + low


@Kernel
def lift(
    starts: Ints, columns: Ints, values: Ints, lu_starts: Ints, lu_columns: Ints, lu_values: Ints, inverses: Ints,
    prime: int, size: int, first: int, last: int, digits: Ints, carries: Ints, mix: Ints, mixed: Ints,
) -> int:  # fmt: skip
    """Replace the digits of the constants, a row of `size` for each step, by those of the solution.

    The second part of a row holds the higher digits of its entries, with columns that reach back to earlier steps.
    The carries are exact, whatever the factors are; the result is 0 if the new digits leave a remainder.
    """
    for step in range(first, last):
        offset = step * size
        for i in range(size):
            high, rest = _dot(columns, values, starts[2 * i + 1], starts[2 * i + 2], digits, offset, prime)
            rest = carries[i] + digits[offset + i] - rest
            carries[i], carries[size + i] = -high, rest
            _, more = _dot(lu_columns, lu_values, lu_starts[2 * i], lu_starts[2 * i + 1], digits, offset, prime)
            digits[offset + i] = (rest + more) % prime
        for i in range(size - 1, -1, -1):
            _, more = _dot(lu_columns, lu_values, lu_starts[2 * i + 1], lu_starts[2 * i + 2], digits, offset, prime)
            digit = (digits[offset + i] + more) % prime * inverses[i] % prime
            digits[offset + i] = digit - prime if 2 * digit > prime else digit
        total = 0
        for i in range(size):
            high, rest = _dot(columns, values, starts[2 * i], starts[2 * i + 1], digits, offset, prime)
            rest = carries[size + i] - rest
            quotient = rest // prime
            if quotient * prime != rest:
                return 0
            carries[i] += quotient - high
            total += mix[i] * digits[offset + i]
        mixed[step - first] = total
    return 1
