"""Reading a claimed answer, and comparing it with the true value."""
