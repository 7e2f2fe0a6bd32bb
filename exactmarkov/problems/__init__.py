"""Problem files: a model, questions about it, and claimed answers to check."""
