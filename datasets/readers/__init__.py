"""Readers for the files that users have. Each gives the same result however the file was saved, or names the cause."""
