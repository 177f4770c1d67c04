"""Annotating new sequences, and writing what was predicted."""
