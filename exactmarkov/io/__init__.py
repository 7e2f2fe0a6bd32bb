"""Reading what users give. Text is parsed, and never run."""
