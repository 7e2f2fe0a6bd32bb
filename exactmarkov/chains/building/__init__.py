"""From what a user gives to a valid stored chain."""
