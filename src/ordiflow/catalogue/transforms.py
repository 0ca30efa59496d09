"""The transforms."""

from ordiflow.catalogue.method import by_name

TRANSFORMS = by_name()
