"""Measurements through the public interface. Each module is a command: `python -m benchmarks.X`."""
