"""Checks a kernel against the reference that its author already has."""
