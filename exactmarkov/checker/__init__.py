"""Re-checks a certificate, with the standard library alone and none of the solvers' code.

For each claim it works out the true value from the model and the evidence, compares the claim with that, and
requires the outcome to be the verdict stated. docs/certificate-format.md has the format, the rules, and the order
in which to read these files.
"""
