"""The recursions, written once for exact numbers, mpmath and balls."""
