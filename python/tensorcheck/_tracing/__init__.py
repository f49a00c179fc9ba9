"""Turns a PyTorch or NumPy function into a formula. It computes no bound."""
