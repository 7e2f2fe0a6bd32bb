"""The strict grammar of numbers, formulas and events, and their exact values."""
