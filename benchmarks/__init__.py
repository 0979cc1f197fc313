"""Benchmarks of the whole service on loopback. Run them with `make bench`."""
