"""Lining the far end up with its echo: queue, delay, drift."""
