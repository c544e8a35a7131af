"""The demo audio, installed as `aec.demo_audio`."""
