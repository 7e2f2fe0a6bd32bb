"""Reports on answers, for a terminal and as JSON."""
