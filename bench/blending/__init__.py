"""Combining the predictions of several methods: their weighted mean, and the search for its weights."""
