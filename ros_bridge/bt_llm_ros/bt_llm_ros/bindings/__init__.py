"""Bindings: which action, service or topic stands for each skill, fact and reading."""
