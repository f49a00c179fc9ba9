"""Writes reference values for the core ops, computed without tensorcheck."""
