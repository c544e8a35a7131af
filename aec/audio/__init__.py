"""Audio in and out: ring buffer, devices, files, recordings."""
