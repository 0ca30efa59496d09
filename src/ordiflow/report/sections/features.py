"""What the sections of tests of single features share: their names, their data, and their biplot."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from ordiflow.charts.names import distinct_names
from ordiflow.model.inference import ALPHA, TestResult
from ordiflow.model.results import StudyResults
from ordiflow.report.document import Figure
from ordiflow.report.sections.biplot import scene_figure, scene_of
from ordiflow.report.sections.verdicts import Row, about, focus_first, rows_of

_MOST_SHOWN, _MOST_MARKED, _CONTENDERS = 15, 8, 200


def with_names(results: StudyResults, features: pd.DataFrame, beside: Iterable[str] = ()) -> pd.DataFrame:
    """A name that recurs among them, or among the ids `beside` them, gets its id too."""
    ids, own = pd.Index([*features["feature"], *beside]), results.plot.feature_labels
    names = distinct_names(ids, ids.unique(), results.feature_labels if own is None else own)
    return features.assign(name=names[: len(features)])


def contenders(test: TestResult, row: Row) -> pd.Series:
    """The features that a sentence or a figure may name, so that each has one name in all of them."""
    clearest = discoveries(test, row)["feature"].head(_CONTENDERS)
    return pd.concat([clearest, about(test.leading, row)["feature"]]).drop_duplicates()


def discoveries(test: TestResult, row: Row) -> pd.DataFrame:
    features = about(test.features, row)
    return features[features["q"] <= ALPHA]


def all_found(results: StudyResults, name: str, row: Row, shown: int) -> pd.DataFrame | None:
    """For the download of a table that shows only some of the discoveries."""
    return with_names(results, discoveries(results.tests[name], row)) if row.discoveries > shown else None


def leading(results: StudyResults, name: str, row: Row, most: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first discoveries, or else the features that come closest; and their values in each sample."""
    test, wanted = results.tests[name], results.plot.features
    values, features = about(test.leading, row), about(test.features, row)
    features = values[["feature"]].drop_duplicates().merge(features)
    if row.discoveries:
        features = features[features["q"] <= ALPHA]
    most = most or (_MOST_SHOWN if isinstance(wanted, bool) else max(wanted, 1))
    features = with_names(results, features.head(most), contenders(test, row))
    return features, features[["feature", "name"]].merge(values[["feature", "sample", "value"]])


def drawn_rows(results: StudyResults, name: str) -> list[Row]:
    """The terms that have discoveries, the focus and then the richest first; or else the first term."""
    rows = [row for row in rows_of(results.tests[name], "term") if pd.notna(row.p)]
    rows.sort(key=lambda row: (focus_first(results, row.term), -row.discoveries, row.p))
    return [row for row in rows if row.discoveries] or rows[:1]


def marked_biplot(results: StudyResults, name: str) -> Iterator[Figure]:
    """On the first ordination that has most of the leading discoveries."""
    for row in [row for row in drawn_rows(results, name) if row.discoveries][:1]:
        found = leading(results, name, row)[0]
        held = {
            key: found[found["feature"].isin(each.features.index)].head(_MOST_MARKED)
            for key, each in results.ordinations.items()
            if each.features is not None
        }
        if not held or not len(marked := held[key := max(held, key=lambda key: len(held[key]))]):
            return
        highlight = dict(zip(marked["feature"], marked["name"], strict=True))
        plot = replace(results.plot_of(key), highlight=highlight, features=0, scree=False)
        if row.term in results.samples:
            plot = replace(plot, color=(row.term,), labels=False)
        figure = scene_figure(results, key, scene_of(results, key, plot, results.samples))
        yield _as_own(figure, name, f" They are among those that follow {row.term} most clearly.")


def _as_own(figure: Figure, name: str, remark: str) -> Figure:
    redraw = figure.redraw
    assert redraw
    caption = figure.caption.replace("features are red.", f"features are red.{remark}")
    return replace(
        figure,
        kind="tests",
        analysis=name,
        caption=caption.replace("A grey arrow", "An arrow"),
        redraw=lambda room: _as_own(redraw(room), name, remark),
    )
