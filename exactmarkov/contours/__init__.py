"""Numerical evidence that a callable is analytic on a disc. Importing a module here loads mpmath."""
