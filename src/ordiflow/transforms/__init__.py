"""Transformations of a table's values."""
