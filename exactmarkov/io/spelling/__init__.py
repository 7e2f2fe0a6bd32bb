"""The many ways to write one thing, brought to one plain spelling."""
