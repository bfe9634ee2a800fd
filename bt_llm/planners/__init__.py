"""From an instruction to a tree."""
