"""Sparse matrices in, arrays out: estimators and measures. Nothing here reads a file or a database."""
