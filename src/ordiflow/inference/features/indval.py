"""Indicator values: the features that are both concentrated in one group and found throughout it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ordiflow.formula import columns_of, metadata_for, model
from ordiflow.inference.cautions import cautions
from ordiflow.inference.checks import check_groups
from ordiflow.inference.engine import Row
from ordiflow.inference.features.discoveries import ranked, stacked, tally, terms_table
from ordiflow.inference.hypotheses import Hypothesis
from ordiflow.inference.inputs import NO_DESIGN, Missing, only_groupings, refuse_removed_effects, set_up
from ordiflow.inference.permutations import Codes, Orders, inverse
from ordiflow.inference.plans import alone, require_replicates
from ordiflow.model.clustering import Clustering
from ordiflow.model.design import Design
from ordiflow.model.errors import InputError
from ordiflow.model.findings import Finding
from ordiflow.model.inference import TestResult
from ordiflow.model.matrices import dense
from ordiflow.model.request import Request
from ordiflow.model.table import Floats, Table, TableLike, as_table
from ordiflow.parallel import map_threads

_FEATURES = ("feature", "term", "group", "effect", "statistic", "p", "q", "specificity", "fidelity")
_HOW = ("p_ordinary", "permutations", "stratum")
# A feature's permutations stop once this many have matched it (Besag and Clifford 1991).
_ENOUGH = 30
# Features that none has matched get ten times as many, until their q could fall this low.
_FINE, _MOST_FACTOR, _MOST_POSITIONS = 0.01, 100, 2 * 10**7
_CELLS_AT_ONCE = 2**18
# Totals this large are reads, and they matter if groups' typical ones differ by this factor.
_READS, _DEEPER = 1000, 1.5


def indval(
    table: TableLike,
    samples: pd.DataFrame,
    formula: str,
    *,
    clusterings: Mapping[str, Clustering] | None = None,
    permutations: int = 999,
    seed: int = 1,
    design: Design = NO_DESIGN,
    missing: Missing = "error",
) -> TestResult:
    """Find the features that indicate a group (Dufrêne and Legendre 1997).

    Parameters
    ----------
    table
        Abundances, in which 0 means absent.
    samples
        The metadata, with the sample ids as its index.
    formula
        The category; each of several terms is tested on its own.
    clusterings
        Results of `cluster`, by the names that the formula gives them.
    permutations, seed
        How many random permutations to draw, and from which seed. The clearest features get more.
    design
        The units and blocks that the test must respect.
    missing
        "drop_samples" leaves out the samples that lack a value of a term.

    Returns
    -------
    TestResult
        `.features` has each feature's `group`, its indicator value there as `statistic`, `p` and `q`.
        `.groups` has its specificity and fidelity in every group.

    Example
    -------
    >>> of.indval(table, samples, "Management", design=of.Design(unit=False)).features.head()
    """
    table, clusterings = as_table(table), dict(clusterings or {})
    table.require_abundances("indval", allow_empty=True)
    refuse_removed_effects(table.history)
    clusters = {name: each.labels.astype("category") for name, each in clusterings.items()}
    samples = _with_clusters(metadata_for(samples, table.samples), clusters)
    if clusters and design.unit is None:  # clusters may well follow a column, which does not make it a unit
        design = replace(design, unit=False)
    if clusters.keys() >= set(columns_of(formula)):  # a rarefied distance may have left samples out
        missing = "drop_samples"
    setup = set_up([table.samples], samples, formula, design, missing, permutations, seed)
    fitted, table = model(formula, setup.samples), table.take(setup.positions(table.samples))
    groupings = only_groupings(fitted, "indval")
    planned = [alone(each.term, setup.layout) for each in groupings]
    require_replicates(planned, formula)
    rows, found, by_group = [], [], []
    findings: list[Finding] = []
    for grouping, hypothesis in zip(groupings, planned, strict=True):
        rows.append(hypothesis.description())
        if not hypothesis.obstacle:
            features, cells, how = _indicators(hypothesis, grouping.levels, table)
            rows[-1] |= how | tally(features)
            found.append(features)
            by_group.append(cells)
            findings += _depth_differs(table, grouping.term.label, grouping.levels)
    result = terms_table(rows)
    own = [name for name in clusters if name in fitted.data]
    return TestResult(
        "indval",
        {"formula": formula, "clusterings": own, **setup.parameters},
        result,
        {"samples": len(setup.ids), "features": table.shape[1]},
        excluded=setup.excluded,
        findings=(
            *(each for each in cautions(setup, fitted, planned, result) if not {*own} & {*each.subjects}),
            *findings,
        ),
        features=stacked(found, *_FEATURES, *_HOW),
        groups=stacked(by_group, "feature", "term", "group", "specificity", "fidelity", "stratum"),
    )


def check(request: Request) -> pd.DataFrame:
    """A clustering's groups are not known before it has run."""
    assert request.table is not None
    request.table.require_abundances("indval", allow_empty=True)
    if request.clusterings:
        if len(columns_of(request.options["formula"])) > 1:
            raise InputError("formula: a clustering is tested alone. Give each term a test of its own.")
        _with_clusters(request.samples, {name: pd.Series() for name in request.clusterings})
        return pd.DataFrame(columns=["term", "type", "df", "stratum"])
    return check_groups(request)


def _with_clusters(samples: pd.DataFrame, clusters: Mapping[str, pd.Series]) -> pd.DataFrame:
    for name, column in clusters.items():
        if name in samples:
            raise InputError(f"'{name}' is both a column and a clustering. Rename the clustering.")
        if column.nunique() == 1:
            raise InputError(f"'{name}' found a single cluster, so nothing can indicate one. Give it a `k`.")
    return samples.assign(**{name: column.reindex(samples.index) for name, column in clusters.items()})


def _indicators(
    hypothesis: Hypothesis, levels: pd.Series, table: Table
) -> tuple[pd.DataFrame, pd.DataFrame, Row]:
    stratum = hypothesis.stratum
    groups = levels.cat.codes.to_numpy()[stratum.representatives()]
    statistics, is_found = _Statistics(hypothesis, groups, table), table.feature_totals() > 0
    specificity, fidelity = statistics.parts()
    best = (specificity * fidelity).round(12).argmax(axis=0), np.arange(table.shape[1])
    chances, drawn, orders = _chances(hypothesis, statistics, np.flatnonzero(is_found), table.shape[1])
    features = pd.DataFrame(
        {
            "feature": table.features,
            "term": hypothesis.term.label,
            "group": np.where(is_found, levels.cat.categories[best[0]], ""),
            "effect": (specificity * fidelity)[best],
            "statistic": (specificity * fidelity)[best],
            "p": chances.max(axis=0),
            "specificity": specificity[best],
            "fidelity": fidelity[best],
            "p_ordinary": chances[0],
            "permutations": drawn,
            "stratum": stratum.name,
        }
    )
    cells = pd.DataFrame(
        {
            "feature": table.features.repeat(len(fidelity)),
            "term": hypothesis.term.label,
            "group": np.tile(levels.cat.categories, table.shape[1]),
            "specificity": specificity.T.ravel(),
            "fidelity": fidelity.T.ravel(),
            "stratum": stratum.name,
        }
    )
    count = len(orders.rows)
    # Groups of one size can swap labels, and the largest indicator value stays.
    alike = np.prod([math.factorial(each) for each in np.bincount(np.bincount(groups))], dtype=float)
    floor = alike / count if orders.exact and not stratum.shuffler.cells.any() else 1 / count
    how = {"permutations": count - (not orders.exact), "exact": orders.exact, "smallest_p": floor}
    return ranked(features), cells, how


class _Statistics:
    """A unit that lies in one group counts once, by its mean abundance and the share of its samples.

    The weights are permuted and not the table, so that all sums are matrix products.
    """

    def __init__(self, hypothesis: Hypothesis, groups: Codes, table: Table) -> None:
        self.stratum, sandwich = hypothesis.stratum, hypothesis.sandwich
        self.means = (groups == np.arange(groups.max() + 1)[:, None]) / np.bincount(groups)[:, None]
        self.by_feature = table.sparse().T.tocsr() if table.is_sparse else table.dense().T.copy()
        self.model, self.beside = sandwich.model.T, sandwich.beside(sandwich.positive, sandwich.model).T
        self.own, self.clusters = sandwich.adjusted.T / np.sqrt(sandwich.coverage), sandwich.clusters.members

    def parts(self) -> tuple[Floats, Floats]:
        """Specificity and fidelity: (group, feature)."""
        # Dividing last keeps a perfect indicator's fidelity at exactly 1.
        members, pooling = np.sign(self.means), self.stratum.pooling
        weights, sizes = members if pooling is None else members @ pooling, members.sum(axis=1, keepdims=True)
        amounts, present = ((each @ weights.T).T / sizes for each in (self.by_feature, self.by_feature > 0))
        return _shares(amounts), present

    def permuted(self, orders: Codes, features: Codes) -> Floats:
        """The indicator value and F₂: (statistic, order, feature)."""
        places, has_clusters = inverse(orders), self.stratum.has_clusters
        means, model, beside, own = (
            each.take(places, axis=1) for each in (self.means, self.model, self.beside, self.own)
        )
        sums_per_order = len(means) * (self.stratum.clusters.max() + 1 if has_clusters else 1)
        step = max(_CELLS_AT_ONCE // max(self.stratum.size, len(orders) * sums_per_order), 1)

        def in_clusters(points: Floats) -> Floats:
            """The noise, were the points residuals. No order takes a sample out of its cluster."""
            if not has_clusters:
                return np.asarray(np.square(own).sum(axis=0) @ np.square(points))
            weights = own.reshape(-1, len(points)).T
            scores = np.concatenate([weights[each].mT @ points[each] for each in self.clusters])
            return np.asarray(np.square(scores).reshape(-1, len(orders), points.shape[1]).sum(axis=0))

        def of_some(start: int) -> Floats:
            amounts, present = self._observations(features[start : start + step])
            values = _shares(np.tensordot(means, amounts, 1)) * np.tensordot(means, present, 1)
            points = self.stratum.within_cells(amounts)
            fitted = np.tensordot(model, points, 1)
            explained = np.square(fitted).sum(axis=0)
            noise = in_clusters(points) + (fitted * np.tensordot(beside, points, 1)).sum(axis=0)
            share = explained / (explained + noise.clip(0) + 1e-20 * np.square(amounts).sum(axis=0))
            return np.array([values.max(axis=0), share])

        return np.concatenate(map_threads(of_some, range(0, len(features), step)), axis=2)

    def _observations(self, features: Codes) -> list[Floats]:
        """Their amounts, and their presence."""
        values, pooling = dense(self.by_feature[features]).T, self.stratum.pooling
        return [each if pooling is None else pooling @ each for each in (values, np.sign(values))]


def _shares(typical: Floats) -> Floats:
    return np.asarray(typical / np.maximum(typical.sum(axis=0), 1e-300))


def _chances(
    hypothesis: Hypothesis, statistics: _Statistics, tested: Codes, count: int
) -> tuple[Floats, Codes, Orders]:
    """Each statistic's p-value for each feature, the permutations behind it, and the last set of those."""
    shuffler, size = hypothesis.stratum.shuffler, hypothesis.stratum.size
    most = min(_MOST_FACTOR * (shuffler.permutations + 1), _MOST_POSITIONS // size)
    matches, drawn, observed = np.zeros((2, count)), np.zeros(count, int), np.zeros((2, count))
    if len(tested):
        observed[:, tested] = statistics.permuted(np.arange(size)[None], tested)[:, 0] - 1e-9
    live = tested
    while True:
        orders, start = shuffler.orders(hypothesis.labels), 0
        matches[:, live], drawn[live] = 0, 0
        while start < len(orders.rows) and len(live):
            batch = orders.rows[start : start + max(min(start, _CELLS_AT_ONCE // size // len(live)), _ENOUGH)]
            found = statistics.permuted(batch.astype(np.intp), live)
            matches[:, live] += (found >= observed[:, None, live]).sum(axis=1)
            drawn[live] += len(batch)
            start += len(batch)
            # An enumeration is not in random order, so a part of it says nothing.
            live = live if orders.exact else live[matches[:, live].max(axis=0) < _ENOUGH]
        live, total = live[matches[:, live].max(axis=0) <= _ENOUGH // 10], len(orders.rows)
        is_settled = orders.exact or not len(live) or len(tested) / len(live) / total <= _FINE
        if is_settled or not 1 < total <= most / 10:
            break
        shuffler = replace(shuffler, permutations=10 * total - 1)
    return matches / np.where(drawn > 1, drawn, np.nan), np.maximum(drawn - (not orders.exact), 0), orders


def _depth_differs(table: Table, term: str, levels: pd.Series) -> Iterator[Finding]:
    depths = pd.Series(table.sample_totals(), levels.index).groupby(levels, observed=True).median()
    if table.is_counts and depths.max() > max(_READS, _DEEPER * depths.min()):
        message = (
            f"The median total count is {depths.max():,.0f} in {depths.idxmax()} and {depths.min():,.0f} in "
            f"{depths.idxmin()}. If these are depths of sequencing, features will seem to indicate the "
            "deeper group for that alone: run indval on a table made with `rarefy`."
        )
        yield Finding("depth_by_group", "warning", message, (term,), kind="tests")
