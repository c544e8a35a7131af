"""Simulated rooms and devices, with their ground truth."""
