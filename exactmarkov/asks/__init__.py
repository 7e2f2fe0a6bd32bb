"""What every kind of model shares: its base class, the table of asks, and the values and verdicts that they give."""
