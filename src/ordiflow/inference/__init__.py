"""Permutation tests that follow the study's design."""
