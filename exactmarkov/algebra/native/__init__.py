"""Running loops as machine code. Everything exact also runs without it, only more slowly."""
