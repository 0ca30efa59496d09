"""The clusterings."""

from ordiflow.catalogue.method import by_name

CLUSTERINGS = by_name()
