"""The asks of a hidden Markov model, a topic to a file."""
