"""Compiling kernels once, and keeping them on disk."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numba import njit, typeof

# Without `_nrt` a function cannot allocate, and spends no atomic instructions counting references.
inline: Any = njit(
    forceinline=True,
    _nrt=False,
    error_model="numpy",
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A compiled entry point. What it calls lives in its own file or in this package."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        compiled = njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package nor the user's cache folder can be written
        compiled = njit(**options)(function)

    entries: dict[Any, Callable[..., Any]] = {}

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if (key := _outline(arguments)) not in entries:
            # Numba numbers its cache files without a lock, so two workers could claim the same.
            folder = compiled.stats.cache_path
            with FileLock(Path(folder, "compiling.lock")) if folder else nullcontext():
                entries[key] = compiled.compile(tuple(map(typeof, arguments)))
        return entries[key](*arguments)

    return call


def _outline(value: Any) -> Any:
    """All that decides a value's Numba type, found ten times faster than by `typeof`."""
    if isinstance(value, tuple):
        return type(value), *map(_outline, value)
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return getattr(value, "type", type(value))
