"""Checking a submission against a competition's rules."""
