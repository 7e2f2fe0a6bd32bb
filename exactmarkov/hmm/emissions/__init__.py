"""Emission families. A family holds its parameters as given, and `read` returns it with exact scalars."""
