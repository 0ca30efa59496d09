"""Ordinations: tables or distances in, axes and scores out."""
