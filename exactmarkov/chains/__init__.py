"""Markov chains. The public classes are here, with their asks in `asks` and their mathematics in `maths`."""
