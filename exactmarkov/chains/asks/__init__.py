"""The asks of a chain, a topic to a file. They read arguments, call the mathematics, and label the result."""
