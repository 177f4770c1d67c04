"""Running methods: from what the user typed to stored predictions."""
