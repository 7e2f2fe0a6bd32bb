"""The mathematics of chains, as plain functions on a stored chain. States are positions here, never labels."""
