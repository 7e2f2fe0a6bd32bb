"""The mathematics of chains, as plain functions on a `Model`, a topic to a file. States are positions here."""
