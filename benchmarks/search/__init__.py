"""Benchmarks of the search for plans. They need no model."""
