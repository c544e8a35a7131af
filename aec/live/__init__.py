"""The real-time loop around the canceller."""
