"""The tests."""

from ordiflow.catalogue.method import by_name

TESTS = by_name()
