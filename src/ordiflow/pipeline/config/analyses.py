"""The config's analyses. Their keys come from the catalogue."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model

from ordiflow.catalogue.clusterings import CLUSTERINGS
from ordiflow.catalogue.distances import AMBIGUOUS, DISTANCES
from ordiflow.catalogue.measures import MEASURES
from ordiflow.catalogue.method import RAREFACTIONS, REQUIRED, Count, Method, Positive
from ordiflow.catalogue.ordinations import ORDINATIONS
from ordiflow.catalogue.tests import TESTS
from ordiflow.model.columns import Column
from ordiflow.model.errors import require_known, suggestion
from ordiflow.pipeline.config.fields import ColumnOrFalse, Strict, Text, optional, required, under
from ordiflow.pipeline.config.plots import PlotKeys
from ordiflow.pipeline.config.sources import DistanceSource
from ordiflow.pipeline.config.steps import Transforms

_Pair = Annotated[list[Text], Field(min_length=2, max_length=2)]
INPUT_KEYS: dict[str, dict[str, tuple[Any, str]]] = {
    "table": {
        "table": (Text, "A name under `tables`; by default the cleaned table."),
        "transform": (Transforms, "Transforms applied first, left to right."),
        "pseudocount": (Positive, "Added before clr; 1 for counts."),
    },
    "tables": {"tables": (_Pair, "Two names under `tables`.")},
    "distance": {"distance": (Text, "A name under `distances`.")},
    "distances": {"distances": (_Pair, "Two names under `distances`.")},
    "ordination": {"ordination": (Text, "A name under `ordinations`.")},
    "ordinations": {"ordinations": (_Pair, "Two names under `ordinations`.")},
}


class DesignKeys(Strict):
    unit: ColumnOrFalse | Annotated[list[Column], Field(min_length=1)] | None = optional(
        "The column naming what was sampled independently, or nested ones with the outermost "
        "first; false if each sample was."
    )
    blocks: ColumnOrFalse | None = optional("Permute only within the levels of this column.")


class GivenDistance(Strict):
    method: Literal["given"] = "given"
    file: DistanceSource = required("A distance matrix.")


class RarefyKeys(Strict):
    depth: Count = required("How many counts to draw from each sample; those with fewer are left out.")
    times: Count = optional("How many draws to average.", RAREFACTIONS)


class _Rarefiable(Strict):
    rarefy: Annotated[RarefyKeys, under("depth", int | RarefyKeys)] | None = optional(
        "Take the mean over many subsamples of one depth."
    )


class _Ordination(Strict):
    plot: PlotKeys | None = optional("Overrides the study's `plot`, key by key.")


class _Test(DesignKeys):
    design: DesignKeys | None = optional("Overrides the study's design, as do unit and blocks.")


def _model(method: Method, base: type[Strict]) -> type[Strict]:
    base = Strict if base is _Rarefiable and "table" not in method.inputs else base
    fields: dict[str, Any] = {"method": (Literal[method.name], Field(description=method.summary))}
    for source in method.inputs:
        for key, (kind, text) in INPUT_KEYS.get(source, {}).items():
            is_needed = source != "table" and len(method.inputs) == 1
            fields[key] = (kind, Field(REQUIRED if is_needed else None, description=text))
    for key, option in method.options.items():
        fields[key] = (option.type, Field(option.default, description=option.help))
    return create_model(f"{method.name}_{base.__name__}".strip("_"), __base__=base, **fields)


def _one_of(kind: str, methods: Mapping[str, Method], base: type[Strict] = Strict) -> Any:
    """The keys allowed depend on `method`."""
    models = [_model(method, base) for method in methods.values()]
    is_distance = methods is DISTANCES

    def check_method(entry: Any) -> Any:
        if not isinstance(entry, dict):
            raise ValueError(f"expected keys and values, such as {{method: {next(iter(methods))}}}.")
        if is_distance and "file" in entry and "method" not in entry:
            return {"method": "given", **entry}
        if "method" not in entry:
            raise ValueError(f"the key 'method' is missing. {suggestion('', methods)}")
        name = str(entry["method"])
        if is_distance and name in AMBIGUOUS:
            raise ValueError(AMBIGUOUS[name])
        require_known(name, methods, f"there is no {kind} '{name}'.")
        return entry

    union = reduce(or_, [*models, GivenDistance] if is_distance else models)
    return Annotated[union, Field(discriminator="method"), BeforeValidator(check_method)]


DistanceEntry = _one_of("distance", DISTANCES, _Rarefiable)
MeasureEntry = _one_of("measure", MEASURES, _Rarefiable)
OrdinationEntry = _one_of("ordination", ORDINATIONS, _Ordination)
TestEntry = _one_of("test", TESTS, _Test)
ClusteringEntry = _one_of("clustering", CLUSTERINGS)
