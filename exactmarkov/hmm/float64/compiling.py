"""How kernels are compiled and cached, and the types of their arguments."""

from hashlib import sha256
from importlib.resources import files
from typing import Any, TypeAlias, cast

import numba
import numpy as np
from numpy.typing import NDArray

from exactmarkov.algebra.native.jit import Function, cached_on_disk

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.uint64]  # Unsigned, which spares numba its test for a negative index.
Unrolled: TypeAlias = tuple[int, ...]

_MOST_UNROLLED = 7
_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract"},  # Fused multiply-add, and no other liberty.
    "error_model": "numpy",
    "_nrt": False,  # Kernels allocate nothing, so they need not count references to their arrays.
}


def unrolled_for(size: int) -> Unrolled:
    """A tuple of length `size` if that is small, or else an empty one.

    Its length is part of its type. So a kernel that takes it is compiled for each small size, with its loops unrolled.
    """
    return (0,) * size if size <= _MOST_UNROLLED else ()


def _source_digest() -> str:
    sources = sorted(file.read_bytes() for file in files(__package__).iterdir() if file.name.endswith(".py"))
    return sha256(b"".join(sources)).hexdigest()[:12]


_DIGEST = _source_digest()


def kernel(function: Function) -> Function:
    """A function that is called from Python, and runs compiled."""
    # numba watches only the function's own file, and would serve stale code after a callee elsewhere changed.
    # It names the cache after the function, so the name carries a digest of the whole package.
    function.__qualname__ += f"_{_DIGEST}"
    return cached_on_disk(function, **_OPTIONS)


def inlined(function: Function) -> Function:
    """A part of a kernel, which is not called from Python."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))
