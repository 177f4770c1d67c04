"""A CAFA-style benchmark for protein function prediction: frozen splits, baselines, and a fast, exact scorer.

Run methods on a split of real data, and get one row of scores for each method, aspect and subset:

    >>> import cafabench
    >>> scores = cafabench.run("prior[top=100]", split="human", resamples=100)
    >>> scores.query("subset == 'all'").aspect.tolist()
    ['MF', 'BP', 'CC']

Where to look, by what you want to do:

- Score predictions that you have: `score`, or `Evaluator` to score many against one truth. `cafabench.metrics` has
  plain functions on arrays.
- Write a method: decorate a function of a `Task` with `predictor`. `cafabench.methods` has the built-in methods,
  to call from yours.
- Benchmark it: `run` tunes and scores, `compare` tests whether a gain is real, and `latex_table` gives a paper's table.
- Improve it: `errors` shows what it gets wrong, `blend` combines it with others, and `check` guards its scores.
- Annotate new sequences: `predict`, `annotate` and `explain`. `validate` checks a competition's submission.
- Look at the data: `load_split` and `read_ontology`.

Input that cannot be used raises `InputError`, with the cause and a remedy. Messages go to the logger "cafabench".
"""

import sys

import lazy_loader

__version__ = "0.2.0"

# A plain `pip install -e` finds `datasets`, which has no __init__.py, only through this hook of setuptools.
__path__ += [hook for hook in sys.path if hook.startswith("__editable__.cafabench-")]

# Each public name is imported when first used, so that a command pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
