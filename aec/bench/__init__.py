"""The test bench behind `aec compare`."""
