"""What the config asks of the metadata: tests and colours, and what only the user can decide."""

from itertools import chain
from typing import Any

import pandas as pd

from ordiflow.formula import quoted
from ordiflow.inference.units import candidate_units
from ordiflow.model.errors import some
from ordiflow.model.study import Study
from ordiflow.pipeline.init.columns import (
    feature_label,
    named_units,
    negative_controls,
    telling_columns,
    worth_testing,
)
from ordiflow.pipeline.init.draft import Draft, as_name

_MOST_TESTS, _MOST_COLOURS = 3, 5
_FEWEST_TO_TEST = 4


def add_controls(draft: Draft, study: Study) -> None:
    for column, levels in negative_controls(study.samples).items():
        count = study.samples[column].isin(levels).sum()
        why = f"{count:,} sample(s) look like negative controls. See where they fall, then leave them out:"
        draft.add("clean", "drop_samples", {column: levels}, why, active=False)


def add_tests(draft: Draft, study: Study) -> None:
    """One for each likely question. Those that depend on the unit of sampling wait for the user's answer."""
    samples = study.samples
    tested = [name for name in worth_testing(samples) if samples[name].count() >= _FEWEST_TO_TEST][
        :_MOST_TESTS
    ]
    repeated = named_units(samples)
    units = {name: list(dict.fromkeys(repeated + candidate_units(name, samples))) for name in tested}
    if waiting := [name for name in tested if units[name]]:
        _ask_for_the_unit(draft, samples, waiting, list(dict.fromkeys(chain(*units.values()))))
    distance = draft.active("distances")[0].key
    why = "Each column is tested alone. To adjust one for another, join them, as in `formula: a + b`."
    for number, name in enumerate(tested, start=1):
        test: dict[str, Any] = {"method": "permanova", "distance": distance, "formula": quoted(name)}
        if samples[name].isna().any():
            test["missing"] = "drop_samples"
        key = as_name(name) or "test"
        if any(entry.key.lower() == key.lower() for entry in draft.entries if entry.section == "tests"):
            key += f"-{number}"
        draft.add("tests", key, test, why if number == 1 else "", active=name not in waiting)


def _ask_for_the_unit(draft: Draft, samples: pd.DataFrame, waiting: list[str], units: list[str]) -> None:
    question = (
        f"Which was sampled independently? Several samples share a value of {some(units)}, and taking "
        "repeated samples for independent ones gives p-values that are far too small. Uncomment `design` "
        f"with one of these lines, and then the tests of {some(waiting)}."
    )
    answers: dict[str | bool, str] = {
        unit: f"its {samples[unit].nunique():,} levels were each sampled repeatedly" for unit in units
    }
    answers[False] = f"all {len(samples):,} samples are independent"
    for unit, answer in answers.items():
        draft.add("design", "unit", unit, question * (unit == units[0]), active=False, beside=answer)


def add_plot(draft: Draft, study: Study) -> None:
    controls = list(negative_controls(study.samples))
    colours = list(
        dict.fromkeys([*telling_columns(study.samples)[: _MOST_COLOURS - len(controls)], *controls])
    )
    if colours:
        why = "The report shows the values of the columns that this file names, and of no others."
        draft.add("plot", "color", colours if len(colours) > 1 else colours[0], why)
    if label := feature_label(study):
        draft.add("plot", "feature_label", label)
