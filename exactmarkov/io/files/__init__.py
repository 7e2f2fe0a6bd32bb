"""Saved tables, workbooks and observations."""
