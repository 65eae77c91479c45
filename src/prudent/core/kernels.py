"""The decorators that compile our inner loops.

Kernels run without the GIL and without Numba's reference counting, whose atomic operations
would cost more than the work on a small tree node. So a kernel can't allocate: its caller hands
it every array that it writes.
"""

import functools
import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "forceinline": False,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "fastmath": False,
}

# Casts for kernels. Numba tests a signed index for being negative, which can keep a loop from being
# vectorised; and its int() leaves a narrow or unsigned integer as it is.
unsigned: Callable[[Any], Any] = np.uint64
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    depth = 0
    seconds = 0.0

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Compile once for all integers, and not again for each constant that a caller passes."""
        return super().get_call_template(tuple(map(numba.types.unliteral, arguments)), keywords)

    @global_compiler_lock  # type: ignore[untyped-decorator]
    def compile(self, signature: Any) -> Any:
        _Dispatcher.depth += 1
        started = time.monotonic()
        _set_passes("false")
        try:
            return super().compile(signature)
        finally:
            _Dispatcher.depth -= 1
            if not _Dispatcher.depth:
                _Dispatcher.seconds += time.monotonic() - started
                _set_passes("true")  # For other people's code.


def _set_passes(state: str) -> None:
    """Two LLVM passes guess wrong about our loops. One unrolls them, though most are short, so that they
    take longer to compile and to run. The other makes branches of conditions that can't be predicted."""
    llvm.set_option("", f"-unroll-runtime={state}")
    if llvm.get_process_triple().startswith("x86"):
        llvm.set_option("", f"-x86-cmov-converter={state}")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    dispatcher = _Dispatcher(function, targetoptions=_OPTIONS)
    with suppress(RuntimeError):  # No folder is writable: compile in each process.
        dispatcher.enable_caching()
        # Numba alone would miss an edit to a callee in another file.
        dispatcher._cache._cache_file._version += _digest_of_kernel_sources()
    return cast(Function, dispatcher)


def subroutine(function: Function, **options: object) -> Function:
    """Compile a function that only kernels may call. It is cached as part of them."""
    return cast(
        Function, _Dispatcher(function, targetoptions=_OPTIONS | {"no_cpython_wrapper": True} | options)
    )


def summing(function: Function) -> Function:
    """A subroutine that may add floats in any order, so that its sums are vectorised."""
    return subroutine(function, fastmath={"reassoc"})


def inline(function: Function) -> Function:
    """A subroutine so small, or called so often, that it is compiled into its callers."""
    return subroutine(function, forceinline=True)


@functools.cache
def _digest_of_kernel_sources() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    compiled = (source for source in sources if b"core.kernels import" in source or b"import numba" in source)
    return hashlib.sha256(b"".join(compiled)).hexdigest()


def seconds_compiling() -> float:
    """The time that this process has spent compiling kernels or loading them."""
    return _Dispatcher.seconds


@contextmanager
def when_compiling(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if anything inside the block has to be compiled, before the wait begins."""
    notify_once = functools.cache(notify)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            notify_once()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
