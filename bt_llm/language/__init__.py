"""Conditions, trees, domains and worlds: the data, and reading it."""
