"""The config against its schema. What is wrong is noted and set aside, so that the rest can be checked."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from ordiflow.catalogue.kinds import ANALYSES
from ordiflow.model.errors import InputError, suggestion
from ordiflow.pipeline.config.schema import Config, Words
from ordiflow.pipeline.config.text import ConfigText, Place
from ordiflow.pipeline.settings import Settings

_EXPECTED = {
    "dict_type": "keys and values",
    "model_type": "keys and values",
    "list_type": "a list, such as [a, b] or lines that start with '-'",
    "string_type": "a single value",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}
# The data can be checked without these keys of a study.
_DISPENSABLE = {"plot", "figures", "diagnostics", "design", "notes", "write_distances", "disclose"}
_DISPENSABLE |= set(Words.model_fields)


def validate(text: ConfigText) -> Settings:
    """The valid part of the config, with its defaults. What was set aside, analysis or cleaning, is None."""
    try:
        return _dump(Config.model_validate(text.data))
    except ValidationError as error:
        faults = {_place(fault, text.data): fault for fault in reversed(error.errors())}
    text.problems += [f"{text.at(*place)}: {_explain(fault)}" for place, fault in reversed(faults.items())]
    doomed = {_smallest_removable(place, fault) for place, fault in faults.items()}
    try:
        config = _dump(Config.model_validate(_without(text.data, (), doomed)))
    except ValidationError:
        raise InputError(*text.problems) from None
    for place in doomed:
        if len(place) == 4 and place[1] in config["studies"] and place[2] in ("tables", *ANALYSES):
            config["studies"][place[1]][place[2]][place[3]] = None
        elif place[2:] == ("clean",) and place[1] in config["studies"]:
            config["studies"][place[1]]["clean"] = None
    return config


def _dump(config: Config) -> Settings:
    return config.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)


def _place(fault: Mapping[str, Any], data: Any) -> Place:
    """The fault's location as it is in the file, without the labels that pydantic adds to unions."""
    place: list[str | int] = []
    for key in fault["loc"]:
        if (isinstance(data, dict) and key in data) or (isinstance(data, list) and isinstance(key, int)):
            place.append(key)
            data = data[key]
    return (*place, fault["loc"][-1]) if fault["type"] == "missing" else tuple(place)


def _explain(fault: Mapping[str, Any]) -> str:
    key, given = (fault["loc"] or [""])[-1], fault["input"]
    match fault["type"]:
        case "extra_forbidden":
            return f"unknown key '{key}'. {suggestion(key, given.known)}"
        case "missing":
            return f"the key '{key}' is missing. Add it."
        case "value_error":
            return str(fault["ctx"]["error"])
        case "too_short" if fault["loc"] == ("studies",):
            return "there is no study. Add one, with a name and its `table`."
    shown = f", not '{given}'" if isinstance(given, str) else ""
    if fault["type"] in _EXPECTED:
        return f"write {_EXPECTED[fault['type']]} here{shown}."
    return f"{fault['msg'].replace('Input should', 'this should').replace(' after validation', '')}{shown}."


def _smallest_removable(place: Place, fault: Mapping[str, Any]) -> Place:
    """One analysis or setting if the data can be checked without it; otherwise its whole study."""
    if place[:1] != ("studies",):
        return place[:1]
    if len(place) > 3 and place[2] in ("tables", *ANALYSES, *_DISPENSABLE):
        return place[:4]
    if place[2:3] == ("clean",):
        return place[:3]
    if len(place) == 3 and (place[2] in _DISPENSABLE or fault["type"] == "extra_forbidden"):
        return place
    return place[:2]


def _without(data: Any, place: Place, doomed: set[Place]) -> Any:
    if not isinstance(data, dict):
        return data
    return {k: _without(v, (*place, k), doomed) for k, v in data.items() if (*place, k) not in doomed}
