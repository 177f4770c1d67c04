"""`stack`: boosted trees that weigh the evidence for each term, and a regression on the evidence for all terms.

Both learn from rehearsals, in which some training proteins lose annotations and are asked to gain them again.
Start reading at `model.py`.
"""
