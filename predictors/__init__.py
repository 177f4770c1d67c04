"""The registry and the built-in methods, which use nothing that a plug-in cannot."""
