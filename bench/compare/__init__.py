"""Benchmarks of compare. docs/benchmarks.md has their results."""
