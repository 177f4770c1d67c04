"""Homology search by real programs: sharded, resumable and cached."""
