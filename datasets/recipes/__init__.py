"""The named splits, each built by a short recipe."""
