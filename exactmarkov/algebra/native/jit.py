"""numba for functions on NumPy arrays. `loader` has the kernels on integers, which start without it."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_on_disk(function: Function, **options: Any) -> Function:
    """Compile `function` on its first call, and keep the code if some cache folder is writable."""
    if find_spec("numba") is None:
        return function
    import numba

    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**options)(function))
