"""The experiments of the SMISS and GMUP papers, repeated on our splits, and a few of our own."""
