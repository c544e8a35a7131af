"""Rebuilds the weights of the suppressor. Not part of the installed package."""
