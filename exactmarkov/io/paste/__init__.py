"""Vectors, matrices and tables, however they were laid out."""
