"""How steps hand results to each other: one zip of arrays with a JSON outline, and no pickles."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordiflow.io.archive import read_array, write_arrays
from ordiflow.io.atomic import replacing
from ordiflow.model.flaws import flaws_of, with_flaws
from ordiflow.model.pairs import Pairs

Builders = Mapping[str, Callable[..., Any]]


def save(path: Path, value: object) -> None:
    """Store our dataclasses, and the pandas, NumPy, SciPy and plain values inside them."""
    arrays: dict[str, Any] = {}
    outline = json.dumps(_encode(value, arrays)).encode()
    with replacing(path) as partial, partial.open("wb") as file:
        write_arrays(file, {"outline": np.frombuffer(outline, dtype=np.uint8), **arrays})


def load(path: Path, field: str | None = None, builders: Builders = MappingProxyType({})) -> Any:
    """The stored value, or just one field of it. `builders` stand in for dataclasses that have changed."""
    with ZipFile(path) as archive:
        outline = json.loads(read_array(archive, "outline").tobytes())
        return _decode(outline if field is None else outline["fields"][field], archive, builders)


def _encode(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    def node(kind: str, /, **fields: Any) -> dict[str, Any]:
        return {"kind": kind, "fields": {key: _encode(part, arrays) for key, part in fields.items()}}

    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [_encode(item, arrays) for item in value]
        case tuple():
            return node("tuple", items=list(value))
        case Mapping():
            return node("mapping", keys=list(value), values=list(value.values()))
        case np.ndarray() if value.dtype == object:
            return node("objects", items=value.tolist())
        case np.ndarray():
            key = f"array{len(arrays)}"
            arrays[key] = value
            return {"kind": "array", "key": key}
        case pd.Categorical():
            return node("categorical", codes=value.codes, categories=value.categories, ordered=value.ordered)
        case pd.MultiIndex():
            return node("multi_index", arrays=[value.get_level_values(i) for i in range(value.nlevels)])
        case pd.Index():
            return node("index", data=value.values, name=value.name)
        case pd.Series():
            return node("series", data=value.values, index=value.index, name=value.name)
        case pd.DataFrame() if flaws := flaws_of(value):
            return node("flawed", frame=with_flaws(value, {}), flaws=flaws)
        case pd.DataFrame() if set(value.dtypes) <= {np.dtype(float)}:
            return node("matrix", data=value.to_numpy(), index=value.index, columns=value.columns)
        case pd.DataFrame():
            data = [column.values for _, column in value.items()]
            return node("frame", data=data, index=value.index, columns=value.columns)
        case pd.api.extensions.ExtensionArray():
            return node("nullable", data=value.to_numpy(object, na_value=None), dtype=str(value.dtype))
        case Pairs():  # without the samples that were left out
            return node("pairs", stored=value.condensed())
    if getattr(value, "format", None) == "csr":
        return node("csr", parts=(value.data, value.indices, value.indptr), shape=value.shape)
    stored = [field.name for field in dataclasses.fields(value) if field.metadata.get("stored", True)]
    kind = f"{type(value).__module__.removeprefix('ordiflow.')}:{type(value).__name__}"
    return node(kind, **{name: getattr(value, name) for name in stored})


def _decode(outline: Any, archive: ZipFile, builders: Builders) -> Any:
    if isinstance(outline, list):
        return [_decode(item, archive, builders) for item in outline]
    if not isinstance(outline, dict):
        return outline
    if outline["kind"] == "array":
        return read_array(archive, outline["key"])
    fields = {key: _decode(part, archive, builders) for key, part in outline["fields"].items()}
    match outline["kind"]:
        case "tuple":
            return tuple(fields["items"])
        case "mapping":
            return dict(zip(fields["keys"], fields["values"], strict=True))
        case "objects":
            return np.fromiter(fields["items"], dtype=object, count=len(fields["items"]))
        case "categorical":
            return pd.Categorical.from_codes(**fields)
        case "multi_index":
            return pd.MultiIndex.from_arrays(**fields)
        case "index":
            return pd.Index(**fields)
        case "series":
            return pd.Series(**fields)
        case "flawed":
            return with_flaws(**fields)
        case "matrix":
            return pd.DataFrame(**fields)
        case "frame":
            frame = pd.DataFrame(dict(enumerate(fields["data"])), index=fields["index"])
            return frame.set_axis(fields["columns"], axis=1)
        case "nullable":
            return pd.array(**fields)
        case "pairs":
            return Pairs(**fields)
        case "csr":
            from scipy.sparse import csr_array

            return csr_array(fields["parts"], shape=fields["shape"])
    if build := builders.get(outline["kind"]):
        return build(**fields)
    module, name = outline["kind"].split(":")
    kind = getattr(import_module(f"ordiflow.{module}"), name)
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        raise ValueError(f"{outline['kind']} is not a stored result")
    return kind(**fields)
