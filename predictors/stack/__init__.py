"""`stack`: boosted trees that weigh every kind of evidence for each protein and term.

They learn on practice proteins: training proteins that resemble the targets, each hidden from its own evidence.
"""
