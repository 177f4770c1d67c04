"""A CAFA-style benchmark for protein function prediction."""

import sys

import lazy_loader

__version__ = "0.2.0"

# A plain `pip install -e` finds `datasets`, which has no __init__.py, only through this hook of setuptools.
__path__ += [hook for hook in sys.path if hook.startswith("__editable__.cafabench-")]

# Each public name is imported when first used, so that a command pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
