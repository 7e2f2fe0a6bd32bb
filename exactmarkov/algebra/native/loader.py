"""Kernels on 64-bit integers: plain Python functions that run as machine code once that repays loading it.

A kernel takes arrays and integers, returns an integer, allocates nothing and raises nothing. An array may be of
`Bytes` or `Doubles`, in a file that postpones its annotations. numba compiles a kernel once for each machine. Later
processes load the stored code without numba, in a small part of its start-up time.
"""

from __future__ import annotations

import os
from _thread import allocate_lock
from array import array
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec, source_hash
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeAlias, TypeVar

if TYPE_CHECKING:
    Ints: TypeAlias = array[int]
    Bytes: TypeAlias = array[int]
    Doubles: TypeAlias = array[float]
else:
    Ints = Bytes = Doubles = array
Arguments = ParamSpec("Arguments")
Function = TypeVar("Function", bound=Callable[..., Any])

LARGEST = (1 << 62) - 1  # Two numbers up to this can be added.

# Work is counted in turns of an inner loop, each a fraction of a microsecond when interpreted.
_SMALL_JOB = 300  # Jobs below this never cause compiling, however many there are.
_MUCH_WORK = 20_000  # This repays loading LLVM. Compiling costs far more, but only the first process pays for it.
_OLDEST_LLVMLITE = 0, 45
_ZERO = array("q", [0])
_PARTS: list[Callable[..., Any]] = []
_ONE_AT_A_TIME = allocate_lock()


def ints(values: Iterable[int] = ()) -> Ints:
    return array("q", values)


def filled(size: int, value: int = 0) -> Ints:
    return (array("q", [value]) if value else _ZERO) * size


def part(function: Function) -> Function:
    """Mark a function that kernels in the same file call."""
    _PARTS.append(function)
    return function


class Kernel(Generic[Arguments]):
    """Decorates a kernel. It must use nothing from another file but constants of this one."""

    _is_any_loaded = False

    def __init__(self, function: Callable[Arguments, int]) -> None:
        self.interpreted = function
        self._sources = _source(function.__code__.co_filename), _OWN_SOURCE
        self._loaded: Callable[Arguments, int] | None = None
        self._work = self._large_work = 0

    def for_work(self, work: int) -> Callable[Arguments, int]:
        """The form to call for a job of this size."""
        if self._loaded is None:
            self._work += work
            self._large_work += work * (work >= _SMALL_JOB)
            is_worth_loading = self._work >= (_SMALL_JOB if Kernel._is_any_loaded else _MUCH_WORK)
            may_compile = self._large_work >= _MUCH_WORK and os.environ.get("NUMBA_DISABLE_JIT", "0") in ("", "0")
            if not (may_compile or is_worth_loading) or _llvmlite_version() < _OLDEST_LLVMLITE:
                return self.interpreted
            with _ONE_AT_A_TIME:
                if self._loaded is None and (may_compile or (is_worth_loading and self._stored)):
                    self._loaded, Kernel._is_any_loaded = self.compiled(), True
        return self._loaded or self.interpreted

    def compiled(self) -> Callable[Arguments, int]:
        import ctypes

        from exactmarkov.algebra.native import machine_code

        address, owner = machine_code.loaded(self._stored or self._compile_and_store())
        kinds = [ctypes.c_int64] * self.interpreted.__code__.co_argcount
        native = ctypes.CFUNCTYPE(ctypes.c_int64, *kinds)(address)

        def call(*arguments: Any, _owner: object = owner) -> Any:
            return native(*[x.buffer_info()[0] if type(x) is array else x for x in arguments])

        return call  # type: ignore[return-value]

    @cached_property
    def _paths(self) -> list[Path]:
        """Where the code may be stored. The name covers all that it depends on, so it is never stale."""
        if not all(self._sources):
            return []
        from exactmarkov.algebra.native.machine_code import host

        source = Path(self.interpreted.__code__.co_filename)
        digest = source_hash(b"".join([*self._sources, f"{host()} {_llvmlite_version()}".encode()])).hex()
        personal = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "exactmarkov")
        name = f"{source.stem}.{self.interpreted.__name__}.{digest}.o"
        return [folder / name for folder in (source.parent / "__pycache__", personal) if folder.is_absolute()]

    @cached_property
    def _stored(self) -> bytes | None:
        for path in self._paths:
            with suppress(OSError):
                content = path.read_bytes()
                if content[:8] == source_hash(content[8:]):  # Else it is damaged, or still being written.
                    return content[8:]
        return None

    def _compile_and_store(self) -> bytes:
        from exactmarkov.algebra.native import machine_code

        code = machine_code.compiled(self.interpreted, _PARTS)
        for path in self._paths:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(source_hash(code) + code)
                break
        return code


def _source(path: str) -> bytes:
    """Read on import, since an upgrade may replace the file while this process runs. Empty if there is none."""
    with suppress(OSError), open(path, "rb") as file:
        return file.read()
    return b""


_OWN_SOURCE = _source(__file__) + _source(__file__.replace("loader.py", "machine_code.py"))


@cache
def _llvmlite_version() -> tuple[int, ...]:
    """Empty without numba. Then kernels are interpreted, and so they are with an llvmlite that was never tried."""
    if find_spec("numba") is None or find_spec("llvmlite") is None:
        return ()
    return tuple(map(int, import_module("llvmlite").__version__.split(".")[:2]))
