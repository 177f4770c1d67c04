"""The global random generators of Python, NumPy and, if it is loaded, torch."""

import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from cafabench.runtime.errors import InputError


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators, and afterwards put them back as they were."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            # Asking a GPU for its state would start CUDA, which a method's forked workers could then not use.
            devices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
            stack.enter_context(torch.random.fork_rng(devices))
            torch.manual_seed(seed)
        yield


def checked_seeds(given: int | str | Iterable[int | str]) -> list[int]:
    """The distinct seeds in a number, a list, or text such as "0,1,2"."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    texts = [text.strip() for seeds in listed for text in str(seeds).split(",")]
    if not texts or not all(text.isdecimal() and int(text) < 2**32 for text in texts):
        raise InputError(f"A seed is a whole number from 0 to {2**32 - 1}. List several as 0,1,2.")
    return list(dict.fromkeys(map(int, texts)))
