"""The OpenAI-compatible client and the embedded model."""
