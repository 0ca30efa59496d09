"""Tests of each feature: which ones differ, by how much, and the data behind the clearest."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ordiflow.catalogue.figures import numbered
from ordiflow.catalogue.transforms import TRANSFORMS
from ordiflow.charts.features import beside_values, effects_chart, volcano_chart
from ordiflow.charts.names import is_continuous, shorten
from ordiflow.charts.room import Room
from ordiflow.charts.values import Values
from ordiflow.model.design import Design
from ordiflow.model.inference import ALPHA, TestResult
from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, DataTable, Details, Figure, Paragraph, bullets_if_several
from ordiflow.report.sections.audit import nesting
from ordiflow.report.sections.features import (
    all_found,
    contenders,
    discoveries,
    drawn_rows,
    leading,
    marked_biplot,
    with_names,
)
from ordiflow.report.sections.values import is_time, subjects, values_figure
from ordiflow.report.sections.verdicts import (
    Row,
    about,
    focus_first,
    left_out,
    on_part,
    rows_of,
    untested,
    where,
)
from ordiflow.report.words import count, listing, number, p_number, percent, plural

_FEWEST_FOR_VOLCANO, _MOST_LEVELS = 30, 3


def verdicts(results: StudyResults, name: str) -> list[str]:
    return []


def features(results: StudyResults, name: str) -> list[str]:
    return [_verdict(results, name, row) + _directions(results, name, row) for row in _rows(results, name)]


def _rows(results: StudyResults, name: str) -> list[Row]:
    rows = rows_of(results.tests[name], "term")
    return sorted(rows, key=lambda row: (focus_first(results, row.term), -row.discoveries))


def section(results: StudyResults, name: str) -> list[Block]:
    test = results.tests[name]
    sentences = [_verdict(results, name, row) + _more(results, name, row) for row in _rows(results, name)]
    blocks = bullets_if_several(sentences)
    blocks.append(Paragraph(" ".join([*_remarks(test), *left_out(test)])))
    for position, row in enumerate(drawn_rows(results, name), 1):
        blocks += _figures(results, name, row, position)
        table = _table(results, name, row)
        blocks.append(Details(f"The leading features for {row.term}", [table], "supplement"))
    return [*blocks, *marked_biplot(results, name)]


def methods(results: StudyResults, name: str) -> str:
    test = results.tests[name]
    settings = test.parameters
    order = f", with {settings['terms']} tests" if len(test.table) > 1 else ""
    sentences = [f"The formula was {settings['formula']}{order}."]
    if nested := nesting(Design(settings["unit"])):
        sentences.append(
            f"The unit of sampling was the {nested}: what differs between units was tested among their "
            "means, and what varies within them against the differences between the units' own changes."
        )
    if settings["blocks"]:
        sentences.append(f"Samples were compared within each {settings['blocks']}.")
    if test.table["shift"].notna().any():
        sentences.append("As in LinDA, the mode of the features' effects was subtracted from each effect.")
    for row in test.table.dropna(subset="thinned_to").itertuples():
        sentences.append(
            f"For {row.term}, samples were first thinned at random, since most features had higher counts "
            f"at some of its values than at others; each kept at least {percent(row.thinned_to, 1)} of its "
            "reads."
        )
    return " ".join(sentences)


def _verdict(results: StudyResults, name: str, row: Row) -> str:
    test = results.tests[name]
    if pd.isna(row.p):
        return untested(test, row)
    one = row.discoveries <= 1
    verb = {
        "category": f"differ{'s' * one} by {row.term}",
        "number": f"change{'s' * one} with {row.term}",
        "interaction": f"show{'s' * one} the interaction {row.term}",
    }[row.type]
    verb += where(test, row) + on_part(results, name)
    among = f"Of {count(row.features, 'feature')}"
    if not row.discoveries:
        return f"{among}, none clearly {verb} (the smallest q is {p_number(row.p)})."
    # Those that lead the figure, where each level has its turn.
    first = leading(results, name, row, 3)[0]
    are_clearest = set(first["feature"]) == set(discoveries(test, row)["feature"].head(3))
    names = listing(first["name"])
    which = ":" if row.discoveries <= 3 else ", most clearly" if are_clearest else ", among them"
    return f"{among}, {row.discoveries:,} {verb} (q ≤ {ALPHA}){which} {names}."


def _more(results: StudyResults, name: str, row: Row) -> str:
    is_adjusted = pd.notna(row.p) and row.adjusted_for
    adjusted = f" This is adjusted for {listing(row.adjusted_for.split(', '))}." if is_adjusted else ""
    return _directions(results, name, row) + adjusted


def _directions(results: StudyResults, name: str, row: Row) -> str:
    if pd.isna(row.p) or not row.discoveries or row.type == "interaction":
        return ""
    test = results.tests[name]
    found = discoveries(test, row)
    if row.type == "number":
        up, down = ((sign * found["effect"] > 0).sum() for sign in (1, -1))
        return f" The slope is positive for {up:,} and negative for {down:,}." if up + down else ""
    levels, effects = _levels(results, name, row), about(test.effects, row)
    effects = effects[effects["feature"].isin(found["feature"])].dropna(subset="effect")
    # Where the unit changes a term's meaning, not every level has an effect.
    if effects.empty or effects["contrast"].nunique() != len(levels) - 1:
        return ""
    tops = effects.sort_values("effect").drop_duplicates("feature", keep="last")
    counts = _level_of(tops, row).where(tops["effect"] > 0, levels[0]).value_counts()
    counts = counts.sort_index().sort_values(ascending=False, kind="stable")
    high = "higher" if len(levels) == 2 else "highest"
    if len(counts) == 1:
        than = f" than in {levels.drop(counts.index)[0]}" * (len(levels) == 2)
        subject = {1: "It is", 2: "Both are"}.get(counts.sum(), "All are")
        return f" {subject} {high} in {counts.index[0]}{than}."
    (first, most), *others = counts.items()
    rest = [f"{n:,} in {level}" for level, n in others]
    if len(counts) > _MOST_LEVELS + 1:
        rest[_MOST_LEVELS - 1 :] = [f"{counts.iloc[_MOST_LEVELS:].sum():,} in other levels"]
    leader = f"{most:,} {plural(most, 'is', 'are')} {high} in {first}"
    return f" In all, {listing([leader, *rest])}."


def _level_of(effects: pd.DataFrame, row: Row) -> pd.Series:
    return effects["contrast"].str[len(row.term) + 1 : -1]


def _remarks(test: TestResult) -> Iterator[str]:
    yield (
        f"Among the features with q ≤ {ALPHA}, about {percent(ALPHA, 0)} or fewer are expected to be there "
        "by chance. A feature that is not among them may still differ."
    )
    if test.table["shift"].notna().any():
        yield (
            "Each effect is relative to the commonest change among the features, which is taken to be no "
            "change. So a few features that bloom do not make all the others seem to fall."
        )
    constant = int(test.statistics["features"] - test.table["features"].max())
    if constant and test.table["p"].notna().any():
        yield f"{count(constant, 'feature')} did not vary, and {plural(constant, 'was', 'were')} not tested."


def _levels(results: StudyResults, name: str, row: Row) -> pd.Index:
    tested = results.tests[name].leading["sample"].unique()
    return results.samples.loc[tested, row.term].cat.remove_unused_categories().cat.categories


def _scale(test: TestResult) -> str:
    """What the values are, for an axis. Making the samples alike does not change their unit."""
    steps = [TRANSFORMS[each] for each in test.parameters["transforms"]]
    names = [
        "scaled" if step.centres_features else step.name.replace("log_cpm", "log2 CPM")
        for step in steps
        if step.centres_features or not step.learns
    ]
    return f" ({', '.join(names)})" if names else ""


def _meaning(results: StudyResults, name: str, row: Row) -> tuple[str, str]:
    """What an effect is: for an axis, and in a sentence."""
    if row.type == "number":
        return f"Change per unit of {shorten([row.term])[0]}", f"the slope on {row.term}"
    if row.type == "interaction":
        which = "the largest coefficient" if row.df > 1 else "the coefficient"
        return "Interaction", f"{which} of {row.term}"
    first, *others = levels = _levels(results, name, row)
    short = shorten(levels, 16)
    if len(others) == 1:
        return f"{short[1]} − {short[0]}", f"{others[0]} minus {first}"
    return f"Largest difference from {short[0]}", f"the largest difference of a level from {first}"


def _fold(test: TestResult, row: Row) -> str:
    steps = [TRANSFORMS[each] for each in test.parameters["transforms"]]
    base = next((step.log_base for step in reversed(steps) if step.log_base), None)
    if any(step.centres_features for step in steps) or not base or row.type == "interaction":
        return ""
    return f" An effect of 1 is a factor of about {number(base, 2)}."


def _figures(results: StudyResults, name: str, row: Row, position: int) -> Iterator[Figure]:
    test, (features, values) = results.tests[name], leading(results, name, row)
    (title, meaning), scale = _meaning(results, name, row), _scale(test)
    columns = [row.term] if row.term in results.samples else row.term.split(":")
    columns = [each for each in columns if each in results.samples]
    columns.sort(key=lambda each: is_time(results.samples[each]))
    if not columns:  # MEM is no one variable to draw the values against
        return
    column, levels = results.samples[columns[0]], None
    if row.type == "category" and len(_levels(results, name, row)) > 2:
        levels = _level_of(features, row).astype(column.dtype).rename(row.term)
    centred = values.assign(value=values["value"] - values.groupby("feature")["value"].transform("mean"))
    chart = effects_chart(features, title + scale * (levels is None), levels)
    subject = _selection(test, row, features)
    yield Figure(
        "tests",
        name,
        numbered("effects", position),
        beside_values(chart, centred, column, f"Value − mean{scale}"),
        features.merge(values),
        f"{subject} Left: {meaning}{', in the colour of that level' * (levels is not None)}, with its 95% "
        f"interval.{_fold(test, row)} Right: each sample's value, less the feature's mean.",
        f"Effects of {row.term} beside the samples' values; {features['name'].iloc[0]} leads.",
    )
    is_course = row.type == "interaction" or is_continuous(column) or row.stratum.startswith("within")
    if row.discoveries and is_course:
        yield _course(results, name, values, columns, numbered("first", position))
    if row.df == 1 and len(every := about(test.features, row).dropna(subset=["p", "effect"])):
        named = with_names(results, every, contenders(test, row))
        volcano = _volcano(name, numbered("volcano", position), named, title + scale, meaning)
        yield replace(volcano, is_spare=row.features < _FEWEST_FOR_VOLCANO)


def _volcano(
    name: str, figure: str, features: pd.DataFrame, title: str, meaning: str, room: Room | None = None
) -> Figure:
    is_found = features["q"] <= ALPHA
    named = ", and the clearest are named" * bool(is_found.any())
    return Figure(
        "tests",
        name,
        figure,
        volcano_chart(features, is_found, title, room),
        features[["feature", "effect", "p", "q"]],
        f"Each feature's effect ({meaning}) against its p-value. Those with q ≤ {ALPHA} are orange{named}.",
        f"Volcano plot: {count(is_found.sum(), 'feature')} with q ≤ {ALPHA}.",
        redraw=lambda room: _volcano(name, figure, features, title, meaning, room),
    )


def _selection(test: TestResult, row: Row, shown: pd.DataFrame) -> str:
    if not row.discoveries:
        return f"No feature has q ≤ {ALPHA} for {row.term}; these come closest."
    found = f"{count(row.discoveries, 'feature')} with q ≤ {ALPHA} for {row.term}{where(test, row)}"
    if len(shown) == row.discoveries:
        return f"The {found}."
    if shown["contrast"].nunique() > 1:
        return f"Of the {found}, {len(shown)} are shown: the clearest of each level, in turn."
    return f"Of the {found}, the clearest {len(shown)} are shown."


def _course(
    results: StudyResults, name: str, values: pd.DataFrame, columns: list[str], figure: str
) -> Figure:
    """A row of points cannot show a slope or a subject's change, so the first feature is drawn in full."""
    label, test = values["name"].iloc[0], results.tests[name]
    own = values[values["name"] == label].set_index("sample")["value"]
    samples = results.samples.loc[own.index]
    lines = subjects(samples, Design(test.parameters["unit"]).units, columns[-1])
    color = samples[columns[0]] if len(columns) > 1 else None
    shown = Values(own, label, samples[columns[-1]], color, lines)
    return replace(values_figure("tests", name, shown, f"value of {label}"), name=figure)


def _table(results: StudyResults, name: str, row: Row) -> DataTable:
    features = leading(results, name, row)[0]
    columns = {"Feature": features["name"]}
    if row.df > 1:
        columns["Effect of"] = _level_of(features, row) if row.type == "category" else features["contrast"]
    columns |= {"Effect": features["effect"], "From": features["low"], "To": features["high"]}
    columns |= {key: features[key].map(p_number) for key in ("p", "q")}
    meaning = _meaning(results, name, row)[1]
    caption = f"The effect is {meaning}, with its 95% interval."
    return DataTable(pd.DataFrame(columns), caption, complete=all_found(results, name, row, len(features)))
