"""Clusterings, and the evidence for their number and quality."""
