"""The public classes. They read arguments, call the mathematics in `chains`, and label the results."""
