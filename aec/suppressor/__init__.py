"""The learned residual echo suppressor."""
