"""Vector-matrix products, in sums of products and in maxima of sums.

A matrix is stored as panels of WIDTH columns. The results for one panel stay in vector registers while its rows
stream past. numba does not make such code of a plain loop, so that one loop is spelled out for LLVM.
A matrix small enough to be unrolled is faster without vectors.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped, unused-ignore]
from numba import extending, types
from numba.core import cgutils

from exactmarkov.hmm.float64.compiling import Floats, Unrolled, inlined

Product: TypeAlias = Callable[[Floats, Floats, Floats, int, Unrolled], None]

WIDTH = 32
_CACHE_LINE = 64


def padded(size: int) -> int:
    """The length of an array that receives a product with `size` entries."""
    return -(-size // WIDTH) * WIDTH


def as_panels(matrix: Floats) -> Floats:
    """A square matrix as an array [panel][row][column], starting on a cache line."""
    size = len(matrix)
    blocks = np.pad(matrix, ((0, 0), (0, padded(size) - size))).reshape(size, -1, WIDTH).swapaxes(0, 1)
    memory = np.empty(blocks.size + _CACHE_LINE)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    panels = memory[start : start + blocks.size].reshape(blocks.shape)
    panels[...] = blocks
    return panels


def _product(empty: float, fold: Callable[[float, float, float], float], fold_lanes: Callable[..., Any]) -> Product:
    """The function (vector, panels, result, step, unrolled) that folds each column of the matrix, from the top."""
    panel_product, fold = _panel_product(empty, fold_lanes), inlined(fold)

    def product(vector: Floats, panels: Floats, result: Floats, step: int, unrolled: Unrolled) -> None:
        if len(unrolled):
            for j in range(len(unrolled)):
                total = empty
                for i in range(len(unrolled)):
                    total = fold(total, vector[i], panels[0, i, j])
                result[j] = total
        else:
            for turn in range(len(panels)):
                # Odd steps go backwards, and so begin with the part of a large matrix that is still in the cache.
                panel = len(panels) - 1 - turn if step & 1 else turn
                panel_product(vector, panels[panel], result[panel * WIDTH :])

    product.__qualname__ += fold_lanes.__name__  # Compiled code is linked by name.
    return inlined(product)


def _panel_product(empty: float, fold_lanes: Callable[..., Any]) -> Any:
    lanes = ir.VectorType(ir.DoubleType(), WIDTH)
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector, panel, result = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        rows = builder.bitcast(panel.data, lanes.as_pointer())
        totals = cgutils.alloca_once_value(builder, lanes([empty] * WIDTH))  # type: ignore[no-untyped-call, unused-ignore]
        with cgutils.for_range(builder, builder.extract_value(panel.shape, 0)) as loop:
            entry = builder.load(builder.gep(vector.data, [loop.index]))
            spread = builder.insert_element(lanes(None), entry, ir.IntType(32)(0))
            spread = builder.shuffle_vector(spread, spread, first_lane)
            row = builder.load(builder.gep(rows, [loop.index]), align=8)
            builder.store(fold_lanes(builder, builder.load(totals), spread, row), totals)
        builder.store(builder.load(totals), builder.bitcast(result.data, lanes.as_pointer()), align=8)

    def declare(_context: Any, vector: Any, panel: Any, result: Any) -> Any:
        return types.void(vector, panel, result), generate

    return extending.intrinsic(declare)


def _add_product(total: float, entry: float, weight: float) -> float:
    return total + entry * weight


def _add_products(builder: Any, totals: Any, entry: Any, row: Any) -> Any:
    return builder.fadd(totals, builder.fmul(entry, row, flags=["contract"]), flags=["contract"])


def _keep_larger_sum(total: float, entry: float, weight: float) -> float:
    return max(total, entry + weight)


def _keep_larger_sums(builder: Any, totals: Any, entry: Any, row: Any) -> Any:
    sums = builder.fadd(entry, row)
    return builder.select(builder.fcmp_ordered(">", totals, sums), totals, sums)


sum_product = _product(0.0, _add_product, _add_products)
max_sum = _product(-math.inf, _keep_larger_sum, _keep_larger_sums)
