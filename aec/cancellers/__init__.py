"""The linear cancellers and their plug-in protocol."""
