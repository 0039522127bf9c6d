"""Experiments and timings. Run each module with `python -m benchmarks.NAME --help`."""
