"""Reading what users give: numbers, formulas, vectors, matrices, labels and files. Text is parsed, never run."""
