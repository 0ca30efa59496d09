"""The distance between the places where samples were taken."""

import pandas as pd

from ordiflow.model.request import Request
from ordiflow.model.sites import Sites
from ordiflow.model.table import Floats, Table


def geographic(table: Table, samples: pd.DataFrame) -> Floats:
    return Sites.of(samples).distances()


def check(request: Request) -> None:
    Sites.of(request.samples)
