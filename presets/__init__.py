"""The built-in presets, installed as `aec.presets`."""
