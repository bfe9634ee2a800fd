"""The bt-llm command."""
