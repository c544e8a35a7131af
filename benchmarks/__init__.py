"""Timings beside WebRTC AEC3, and measurements that are too long for the tests."""
