"""From the study's question to the config's `design` and `factors`, and the formula that is tested."""

import shlex
from dataclasses import dataclass, field, replace
from itertools import takewhile
from math import lgamma, log
from typing import Any

import pandas as pd

from ordiflow.cleaning.derive import joined_labels
from ordiflow.formula import columns_of, quoted
from ordiflow.inference.units import unit_question
from ordiflow.model.design import Design
from ordiflow.model.errors import some
from ordiflow.model.order import time_order
from ordiflow.pipeline.init import guesses
from ordiflow.pipeline.init.columns import is_number, levels_of, stages_of
from ordiflow.pipeline.init.draft import Draft, flow
from ordiflow.pipeline.init.question import Question
from ordiflow.pipeline.init.structure import FEW_LEVELS, Structure, structure_of

_MOST_TIMES = 12
# With fewer arrangements, no permutation test can give p ≤ 0.05.
_FEWEST_ARRANGEMENTS = 20


@dataclass
class Plan:
    question: Question
    formula: str | None
    units: list[str]
    blocks: str | None = None
    factors: dict[str, list[str]] = field(default_factory=dict)
    # The columns that are compared as groups, time apart.
    groups: list[str] = field(default_factory=list)
    # Time, if it has an order.
    order: str | None = None
    # The config's `design`, and the reasons for it and for the formula.
    design: dict[str, Any] = field(default_factory=dict)
    # Pooled QCs have no unit, so then only the tests, which go without them, can name it.
    is_in_config: bool = True
    about_design: list[str] = field(default_factory=list)
    about_formula: list[str] = field(default_factory=list)


def with_own_labels(question: Question, found: Structure) -> tuple[Question, Structure, dict[str, Any]]:
    """In `diet,mouse`, what is compared is no unit: it tells mice apart. Returns the `derive` for that."""
    groups = list(takewhile(question.compared.__contains__, question.units))
    inner = question.units[len(groups) :]
    if not (groups and inner):
        return question, found, {}
    unit, derived = inner[0], {}
    if found.by(*groups, unit).levels > found.by(unit).levels:
        inner[0] = "_".join([*groups, unit])
        while inner[0] in found.samples:
            inner[0] += "_"
        derived[inner[0]] = {"from": unit, "within": groups}
        labels = joined_labels(found.samples[[*groups, unit]])
        found = structure_of(found.samples.assign(**{inner[0]: labels}).drop(columns=unit))
    return replace(question, units=inner, named_units=inner), found, derived


def plan_of(question: Question, found: Structure, qcs: pd.DataFrame | None = None) -> Plan:
    plan, time = Plan(question, question.formula, list(question.units)), question.time
    compared = [name for name in question.compared if name != time]
    plan.groups = [name for name in compared if _is_groups(found, name, FEW_LEVELS)]
    if len(compared) > 3 and all(is_number(found.samples[name]) for name in compared):
        plan.groups = []
    if time:
        _add_time(plan, found, time, compared)
    if plan.groups and plan.units:
        _add_blocks(plan, found)
    _declare_units(plan, found)
    plan.factors |= {name: [] for name in plan.groups if is_number(found.samples[name])}
    for name in plan.groups:
        if twins := [own.name for own in found.groupings.values() if own.is_twin_of(found.by(name))]:
            plan.about_formula.append(
                f"No test can tell '{name}' from {some(twins)}, which groups the samples alike."
            )
    _note_crossed(plan, found)
    if qcs is not None:
        plan.is_in_config = not qcs[list(Design(plan.units, plan.blocks).columns)].isna().any(axis=None)
    return plan


def add_design(draft: Draft, plan: Plan, found: Structure) -> None:
    is_settled = not plan.question.doubt
    if plan.factors:
        why = "Each value is a level of its own. A number that is not listed here is tested as a slope."
        draft.add("", "factors", plan.factors, why, active=is_settled)
    for name in plan.units if is_settled else ():
        if lacking := int(found.samples[name].isna().sum()):
            why = f"{lacking:,} sample(s) have no unit."
            draft.add("clean", "drop_samples", {name: {"missing": True}}, why)
    for number, (key, value) in enumerate(plan.design.items() if plan.is_in_config else ()):
        draft.add("design", key, value, "" if number else " ".join(plan.about_design), active=is_settled)


def _note_crossed(plan: Plan, found: Structure) -> None:
    used = (*columns_of(plan.formula or ""), *plan.units, plan.blocks) if plan.formula else ()
    for name in guesses.likeliest_groupings(found) if plan.groups else ():
        is_inside = plan.units and not found.by(*plan.units).fixes(found.by(name))
        is_text = not is_number(found.samples[name])
        if is_text and name not in used and not is_inside and found.are_crossed(plan.groups[0], name):
            plan.about_formula.append(f"The groups are crossed with '{name}': add it to adjust for it.")
            return


def _is_groups(found: Structure, name: str, most: int) -> bool:
    own = found.by(name)
    return not is_number(found.samples[name]) or (own.levels <= most and own.repeated >= 0.8)


def _add_time(plan: Plan, found: Structure, time: str, compared: list[str]) -> None:
    column = found.samples[time]
    is_visits = _is_groups(found, time, _MOST_TIMES)
    if is_number(column) or column.cat.ordered or time_order(levels_of(column)):
        plan.order = time
        plan.factors |= {time: []} if is_visits and is_number(column) else {}
    elif stages := stages_of(column):
        plan.order, plan.factors[time] = time, stages
    else:
        plan.about_design.append(f"To draw paths through '{time}', list its levels in order under `factors`.")
    if not plan.formula or time in plan.question.compared:
        return
    cells = found.by(*plan.groups, time)
    if is_visits and any(found.by(time).fixes(found.by(name)) for name in plan.groups):
        plan.about_formula.append(f"The groups were sampled at different '{time}', which no test can undo.")
    elif is_visits and (found.by(time).levels > 2 * _MOST_TIMES or found.by(time).repeated < 0.8):
        plan.about_formula.append(f"'{time}' has too many levels to test. As numbers, it would be a slope.")
    elif plan.groups == compared and (not is_visits or cells.repeated >= 0.8):
        plan.formula = f"{f'({plan.formula})' if '+' in plan.formula else plan.formula} * {quoted(time)}"
        plan.about_formula.append(
            f"The interaction asks whether the groups change differently with '{time}'."
        )
    else:
        plan.formula += f" + {quoted(time)}"


def _add_blocks(plan: Plan, found: Structure) -> None:
    """Levels are exchanged within blocks. Where that leaves too few ways, the blocks are a term instead."""
    outer, factor = plan.units[0], plan.groups[0]
    is_paired = len(plan.units) == 1 and plan.question.compared == (factor,) and not plan.question.time
    is_paired = is_paired and found.takes_each_once(outer, [factor])
    blocks = outer if is_paired else guesses.complete_blocks(found, factor, outer)
    if blocks is None or blocks in plan.question.compared:
        return
    count = found.by(blocks).levels
    if (count - 1) * lgamma(found.by(factor).levels + 1) >= log(_FEWEST_ARRANGEMENTS):
        plan.blocks = None if is_paired else blocks
        return
    plan.formula = f"{quoted(blocks)} + {plan.formula}"
    plan.factors |= {blocks: []} if is_number(found.samples[blocks]) else {}
    plan.units = [] if is_paired else plan.units
    plan.about_formula.append(
        f"Each '{blocks}' has each '{factor}' once. It is a term, since exchanges within only {count} of "
        "them could never give p ≤ 0.05."
    )


def _declare_units(plan: Plan, found: Structure) -> None:
    question, units = plan.question, plan.units
    unit: Any = units[0] if len(units) == 1 else units or None
    # The check asks about any grouping that the design leaves out, unless it is told that there is no more.
    tested, design = columns_of(plan.formula) if plan.formula else (), Design(unit, plan.blocks)
    if question.named_units == [] or unit_question(tested, found.samples, design):
        unit = units or False
    plan.design = {
        key: value for key, value in {"unit": unit, "blocks": plan.blocks}.items() if value is not None
    }
    notes = plan.about_design
    if units:
        counts = [f"{found.by(*units[: i + 1]).levels:,} levels of '{name}'" for i, name in enumerate(units)]
        notes.insert(0, f"The replicates are not the samples, but the {', which hold '.join(counts)}.")
    elif unit is False:
        notes.insert(0, "The samples are taken to be independent.")
    if plan.blocks:
        notes.append(f"They are compared within each '{plan.blocks}'.")
    if (named := question.named_units) and units and units[0] != named[0]:
        notes.append(
            f"'{units[0]}' was added, since what is compared is constant within it. To ignore it, "
            f"write `unit: {flow(named)}`."
        )
    nested = guesses.nested_in(found, question.compared, question.time)
    outer = found.by(units[0]) if units else None
    left = [own.name for own in nested if not (outer and own.fixes(outer))]
    if left and question.named_units is not None:
        notes.append(
            f"What is compared is also constant within {some(left)}. If that matters, make it a unit."
        )
    if outer and found.is_numbered(outer.name) and question.time and plan.groups:
        is_reused = found.takes_each_once(outer.name, [*plan.groups, question.time])
        if is_reused and len(units) == 1 and not any(outer.fixes(found.by(name)) for name in plan.groups):
            notes.append(
                f"Each '{outer.name}' is taken to be in several groups. If its labels only start again in "
                f"each group, run init with {shlex.join(['--unit', ','.join([*plan.groups, outer.name])])}."
            )
