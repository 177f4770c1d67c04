"""The limits on input that depend on the machine."""

import os
import sys


def most_in_memory(bytes_each: int) -> int:
    """How many things of a size fit into this machine's memory, or under this process's `ulimit -v`."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    cap, _ = resource.getrlimit(resource.RLIMIT_AS)
    return (memory if cap == resource.RLIM_INFINITY else min(memory, cap)) // bytes_each
