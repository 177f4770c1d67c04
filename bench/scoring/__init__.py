"""Scoring predictions from files, tables and matrices against a truth."""
