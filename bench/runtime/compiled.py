"""The decorator for hot loops that no array call covers."""

from collections.abc import Callable
from typing import TypeVar

import numba

from cafabench.runtime.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile a function with numba, to run without the GIL, and keep its machine code for later processes.

    Numba keeps the code beside the source or under the home folder. Where both are read-only, as in a container, it
    goes to our cache. Numba notices an edit only to the function's own file, not to those of the functions it calls.
    """
    jit = numba.njit(nogil=True, cache=True, error_model="numpy")
    try:
        return jit(function)
    except RuntimeError:  # numba found no folder that it can write
        numba.config.CACHE_DIR = str(cache_folder("compiled"))
        return jit(function)
