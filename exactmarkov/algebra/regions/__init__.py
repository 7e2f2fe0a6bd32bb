"""The allowed values of symbols, and deciding whether some of them meet a condition."""
