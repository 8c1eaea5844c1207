"""Tabular data: the bundled datasets, input validation, and encoding as float arrays."""
