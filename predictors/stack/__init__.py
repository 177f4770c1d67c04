"""`stack`: boosted trees that weigh the evidence for each term, and a regression on the evidence for all terms.

Both learn on practice proteins: training proteins that resemble the targets, each hidden from its own evidence.
"""
