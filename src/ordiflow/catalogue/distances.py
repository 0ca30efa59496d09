"""The distances."""

from ordiflow.catalogue.method import by_name

DISTANCES = by_name()
