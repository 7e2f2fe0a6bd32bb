"""Kernels on 64-bit integers: plain Python functions that run as machine code once that repays loading it.

A kernel takes arrays and integers, returns an integer, allocates nothing and raises nothing. numba compiles it once
for each machine. Later processes load the stored code with llvmlite alone, in a twentieth of numba's start-up time.
"""

from __future__ import annotations

import os
from _thread import allocate_lock
from array import array
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeAlias, TypeVar

if TYPE_CHECKING:
    Ints: TypeAlias = array[int]
else:
    Ints = array
Arguments = ParamSpec("Arguments")
Function = TypeVar("Function", bound=Callable[..., Any])

LARGEST = (1 << 62) - 1  # Two numbers up to this can be added.

# Work is counted in turns of an inner loop, each a fraction of a microsecond when interpreted.
_SMALL_JOB = 300  # Jobs below this never cause loading, however many there are.
_LOADING = 6_000
_COMPILING = 20_000  # Far below its cost, which only the first process pays.
_OLDEST_LLVMLITE = 0, 45
_PARTS: list[Callable[..., Any]] = []
_ONE_AT_A_TIME = allocate_lock()


def ints(values: Iterable[int] = ()) -> Ints:
    return array("q", values)


def filled(size: int, value: int = 0) -> Ints:
    return array("q", [value]) * size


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
        self._work = 0

    def for_work(self, work: int) -> Callable[Arguments, int]:
        """The form to call for a job of this size."""
        if self._loaded is None and work >= _SMALL_JOB:
            self._work += work
            is_worth_loading = Kernel._is_any_loaded or self._work >= _LOADING
            may_compile = self._work >= _COMPILING and os.environ.get("NUMBA_DISABLE_JIT", "0") in ("", "0")
            if not (may_compile or is_worth_loading) or not _can_compile():
                return self.interpreted
            with _ONE_AT_A_TIME:
                if self._loaded is None and (may_compile or (is_worth_loading and self._stored)):
                    self._loaded, Kernel._is_any_loaded = self.compiled(), True
        return self._loaded or self.interpreted

    def compiled(self) -> Callable[Arguments, int]:
        import ctypes

        llvm = _llvm()
        machine = _target()
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        engine.add_object_file(llvm.ObjectFileRef.from_data(self._stored or self._compile_and_store()))
        engine.finalize_object()
        kinds = [ctypes.c_int64] * self.interpreted.__code__.co_argcount
        native = ctypes.CFUNCTYPE(ctypes.c_int64, *kinds)(engine.get_function_address("kernel"))

        def call(*arguments: Any, _owner: object = engine) -> Any:
            return native(*[x.buffer_info()[0] if type(x) is array else x for x in arguments])

        return call  # type: ignore[return-value]

    @cached_property
    def _paths(self) -> list[Path]:
        """Where the code may be stored. The name covers all that it depends on, so it is never stale."""
        if not all(self._sources):
            return []
        llvm = _llvm()
        source = Path(self.interpreted.__code__.co_filename)
        host = f"{llvm.llvm_version_info} {llvm.get_process_triple()} {_processor()}"
        digest = _digest(b"".join([*self._sources, host.encode()])).hex()[:20]
        personal = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "exactmarkov")
        name = f"{source.stem}.{self.interpreted.__name__}.{digest}.o"
        return [folder / name for folder in (source.parent / "__pycache__", personal) if folder.is_absolute()]

    @cached_property
    def _stored(self) -> bytes | None:
        for path in self._paths:
            with suppress(OSError):
                content = path.read_bytes()
                if content[:32] == _digest(content[32:]):  # Else it is damaged, or still being written.
                    return content[32:]
        return None

    def _compile_and_store(self) -> bytes:
        code = _object_code(self.interpreted)
        for path in self._paths:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(_digest(code) + code)
                break
        return code


def _source(path: str) -> bytes:
    """Read on import, since an upgrade may replace the file while this process runs. Empty if there is none."""
    with suppress(OSError), open(path, "rb") as file:
        return file.read()
    return b""


_OWN_SOURCE = _source(__file__)


def _digest(content: bytes) -> bytes:
    from hashlib import sha256

    return sha256(content).digest()


@cache
def _can_compile() -> bool:
    """Without numba the kernels are interpreted, and so they are with an llvmlite that this file was not tried on."""
    if find_spec("numba") is None or find_spec("llvmlite") is None:
        return False
    return tuple(map(int, import_module("llvmlite").__version__.split(".")[:2])) >= _OLDEST_LLVMLITE


@cache
def _llvm() -> Any:
    llvm = import_module("llvmlite.binding")
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm


@cache
def _processor() -> tuple[str, str]:
    return _llvm().get_host_cpu_name(), _llvm().get_host_cpu_features().flatten()


def _target() -> Any:
    llvm = _llvm()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    placement = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(*_processor(), opt=3, reloc=placement, codemodel="jitdefault", jit=True)


def _object_code(function: Callable[..., int]) -> bytes:
    """Machine code that exports the function as `kernel`, and needs nothing of numba's."""
    import numba

    llvm = _llvm()
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
    while _PARTS:
        numba.extending.register_jitable(forceinline=True, **options)(_PARTS[0])
        del _PARTS[0]  # Only now, in case of Ctrl-C.
    types: Any = numba.types
    kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
    signature = types.int64(*(types.int64 if kind in (int, "int") else types.CPointer(types.int64) for kind in kinds))
    callback = numba.cfunc(signature, forceinline=True, **options)(function)

    module, machine = llvm.parse_assembly(callback.inspect_llvm()), _target()
    for each in (*module.functions, *module.global_variables):
        if each.name == callback.native_name:
            each.name = "kernel"
        elif not each.is_declaration:
            each.linkage = "internal"
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)  # This drops the reporting of exceptions, which has no use.
    if needed := [each.name for each in module.functions if each.is_declaration and not each.name.startswith("llvm.")]:
        raise TypeError(f"the kernel {function.__name__} is not self-contained: it needs {needed}")
    return bytes(machine.emit_object(module))
