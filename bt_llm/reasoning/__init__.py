"""Belief, the expansion of goals, and the gate."""
