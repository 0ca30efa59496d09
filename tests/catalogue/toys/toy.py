"""The toys' functions, known to the catalogue as ordiflow.toy."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from ordiflow.model.inference import TestResult
from ordiflow.model.ordination import Ordination
from ordiflow.ordination.unconstrained import pca


def cube_root(table):
    return replace(table, values=np.cbrt(table.dense()))


def chebyshev(table):
    return pdist(table.dense(), "chebyshev")


def twigs(table, branches):
    return pdist(table.dense() * branches.lengths[branches.tips], "cityblock")


def two_features(table):
    frame = table.to_frame().rename_axis("sample")
    chosen = frame.var().nlargest(2).rename("variance").rename_axis("feature")
    scores = frame[chosen.index].set_axis(["TFP1", "TFP2"], axis=1)
    return Ordination(
        "two_features",
        {},
        scores,
        None,
        pd.Series(dtype=float),
        chosen.sum(),
        details={"chosen": chosen.to_frame()},
    )


def joint(table, other):
    return pca(table.to_frame().join(other.to_frame(), rsuffix=" again"), axes=3)


def closeness(distances, samples, formula, seed):
    def apart(groups):
        return distances.values[groups[:, None] != groups].mean() / distances.values.mean()

    return _permuted("closeness", apart, samples.loc[distances.samples, formula], seed)


def top_feature(table, samples, formula, seed):
    groups = samples.loc[table.samples, formula]
    result = _permuted("top_feature", lambda codes: _f(table.dense(), codes).max(), groups, seed)
    each = _f(table.dense(), groups.cat.codes.to_numpy())
    return result.adding(features=pd.DataFrame({"feature": table.features, "statistic": each}))


def column_means(samples, formula, response, seed):
    return _permuted(
        "column_means", lambda codes: _f(samples[response].to_numpy(), codes), samples[formula], seed
    )


def rings(distances, ks, starts, rng):
    ranks = distances.square()[0].argsort().argsort()
    return [ranks * k // len(ranks) for k in ks]


def section(results, name):
    from ordiflow.charts import style
    from ordiflow.report.document import Figure
    from ordiflow.report.sections.tests import test_blocks

    features = results.tests[name].features
    chart = style.chart(x=features["statistic"], y=features["feature"]).mark_bar().encode(x="x:Q", y="y:N")
    chart = chart.properties(width=200, height=200)
    return [*test_blocks(results, name), Figure("tests", name, "each", chart, features, "Each F.", "Bars.")]


def verdicts(results, name):
    return [f"The top feature is {results.tests[name].features.nlargest(1, 'statistic')['feature'].item()}."]


def _f(values, codes):
    from scipy.stats import f_oneway

    return f_oneway(*(values[codes == code] for code in np.unique(codes))).statistic


def _permuted(method, statistic, groups, seed):
    codes, rng = groups.cat.codes.to_numpy(), np.random.default_rng(seed)
    found = np.array([statistic(codes), *(statistic(rng.permutation(codes)) for _ in range(99))])
    row = {"term": groups.name, "df": codes.max(), "df_residual": len(codes) - codes.max() - 1}
    row |= {"stratum": "samples", "r2": np.nan, "statistic": found[0], "p": (found >= found[0]).mean()}
    row |= {"permutations": 99, "exact": False, "smallest_p": 0.01, "permuted": "all samples"}
    return TestResult(
        method, {"formula": groups.name}, pd.DataFrame([row | {"adjusted_for": "", "note": ""}])
    )
