"""The ordinations."""

from ordiflow.catalogue.method import by_name

ORDINATIONS = by_name()
