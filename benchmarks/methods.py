"""Races of rarefaction, selection, partitioning, the tests of single features, and PLS.

Each function writes its study to the folder, and then gives the races on it.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import permutation_test
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import ordiflow as of
from benchmarks.race import Race, Timed, equal, in_r, timed
from benchmarks.simulate import Simulated, global_patterns, simulate
from ordiflow.model.ordination import Ordination
from ordiflow.resources import ROOT

_ALONE = of.Design(unit=False)
# A peer's loop is timed on this many of the features (as in methods.R), or of the permutations.
_FEATURES, _PERMUTATIONS = 200, 10
_in_r = partial(in_r, script="methods.R")


def rarefaction(study: Callable[[], Simulated], folder: Path) -> Iterator[Race]:
    (made := study()).write(folder)
    rarefy = {"depth": int(made.table.sample_totals().min()), "times": 100}
    yield Race(
        "Bray–Curtis, mean of 100 draws",
        partial(of.distance, made.table.to_frame(), "bray", rarefy=rarefy),
        lambda distances: distances.condensed().mean(),
        {"vegan": partial(_in_r, folder, "avgdist")},
        ("distance", {"method": "bray", "rarefy": rarefy}),
        partial(equal, rtol=1e-3),  # the draws differ
    )


def field(
    study: Callable[[], Simulated], sets: list[str], folder: Path, close: bool = False
) -> Iterator[Race]:
    """The candidates for selection are the terms of all sets.

    In a `close` study, vegan 2.6 takes the term at which we and vegan 2.7 stop.
    """

    def ends(fit: Ordination) -> list[float]:
        refused = fit.details["selection"]["adjusted_r2"].iloc[-1]
        return [fit.statistics["adjusted_r2"], *([refused] if close else [])]

    (made := study()).write(folder)
    (folder / "sets.txt").write_text("\n".join(sets) + "\n")
    table, samples = of.transform(made.table, "hellinger").to_frame(), made.samples
    selection = {"formula": " + ".join(sets), "select": "forward"}
    yield Race(
        f"Forward selection among {selection['formula'].count('+') + 1} terms",
        partial(of.rda, table, samples, **selection, design=_ALONE),
        ends,
        {"vegan": partial(_in_r, folder, "selection")},
        ("ordination", {"method": "rda", "transform": "hellinger", **selection}),
        lambda ours, theirs: any(equal(end, theirs) for end in ours),
    )
    named = dict(zip("abcd", sets, strict=False))
    yield Race(
        f"Partition among {len(sets)} sets, with its {2 * len(sets) + 1} tests",
        partial(of.partition, table, samples, named, design=_ALONE),
        lambda test: test.table.query("scope == 'term'")["statistic"].sum(),
        {"vegan": partial(_in_r, folder, "partition")},
        ("test", {"method": "partition", "transform": "hellinger", "sets": named}),
    )


def features(folder: Path) -> Iterator[Race]:
    made = simulate(200, 20_000, 0.6)
    made.samples["arm"] = np.where(is_second := made.samples["group"] > "B", "treated", "control")
    made.write(folder)
    logs = np.log1p(made.table.to_frame())
    logs.to_numpy().T.tofile(folder / "logs.bin")
    some, scaled = logs.columns[:_FEATURES], partial(_scaled, logs.shape[1] / _FEATURES)

    def in_scipy() -> float:
        def difference(first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
            return second.mean(axis) - first.mean(axis)

        pairs = ((values[~is_second], values[is_second]) for values in logs[some].to_numpy().T)
        return sum(permutation_test(pair, difference, n_resamples=999).statistic for pair in pairs)

    part = f"timed on {_FEATURES} features and scaled"
    for work, peer, race in (
        (f"a loop of permutation_test, {part}", "SciPy", scaled(partial(timed, in_scipy))),
        (f"a loop of lm, {part}", "R", scaled(partial(_in_r, folder, "lm"))),
        ("lmFit, eBayes and topTable", "limma", partial(_in_r, folder, "limma")),
    ):
        yield Race(
            f"per_feature, against {work}",
            partial(of.per_feature, logs, made.samples, "arm", design=_ALONE),
            lambda test: test.features.set_index("feature")["effect"][some].sum(),
            {peer: race},
            ("test", {"method": "per_feature", "transform": "log1p", "formula": "arm"}),
        )


def pls(study: Callable[[], Simulated], folder: Path) -> Iterator[Race]:
    (made := study()).write(folder)
    table, y = of.transform(made.table, "hellinger").to_frame(), made.samples["ph"].to_numpy()
    ours = partial(of.pls, table, made.samples, "ph", design=_ALONE)
    x, folds = table.to_numpy(), PredefinedSplit(ours().details["predictions"]["fold"])

    def q2(response: np.ndarray) -> float:
        predicted = cross_val_predict(PLSRegression(2, scale=False), x, response, cv=folds)
        return 1 - np.mean((response - predicted) ** 2) / response.var()

    def in_scikit_learn() -> float:
        shuffled = np.random.default_rng(1).permuted(np.tile(y, (_PERMUTATIONS - 1, 1)), axis=1)
        observed, *_ = map(q2, [y, *shuffled])
        return observed

    yield Race(
        f"PLS, 7 folds, 999 permutations; the peer timed on {_PERMUTATIONS} orders and scaled",
        ours,
        lambda fit: fit.statistics["q2"],
        {"scikit-learn": _scaled(1000 / _PERMUTATIONS, partial(timed, in_scikit_learn))},
        ("ordination", {"method": "pls", "transform": "hellinger", "response": "ph"}),
    )


def _scaled(factor: float, peer: Callable[[], Timed]) -> Callable[[], Timed]:
    def whole() -> Timed:
        seconds, value = peer()
        return factor * seconds, value

    return whole


def _doubs() -> Simulated:
    """The real study, without its empty site. No race looks at its tree."""
    study = of.read(ROOT / "data/doubs/table.tsv", samples=ROOT / "data/doubs/samples.tsv")
    table = study.table.take(study.table.sample_totals() > 0)
    samples = study.samples.loc[table.samples].assign(group=lambda sites: sites["alt"] > 400)
    return Simulated(table, samples, f"({':1,'.join(table.features)}:1);")


def _many_variables(sites: int, species: int) -> Simulated:
    """Each further variable follows pH a little, and adds nothing to it."""
    made = simulate(sites, species, 0.3)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(len(made.samples), 17)), made.samples.index)
    samples = made.samples.join(noise.add(made.samples["ph"], axis=0).round(4).add_prefix("v"))
    return Simulated(made.table, samples, made.newick)


def _with_idle(term: str, numbers: range) -> str:
    return " + ".join([term, *(f"v{number}" for number in numbers)])


_SETS = [_with_idle("group + ph", range(8)), _with_idle("moisture", range(8, 17))]
STUDIES: dict[str, Callable[[Path], Iterator[Race]]] = {
    "Rarefying 100 × 1,000": partial(rarefaction, partial(simulate, 100, 1000)),
    "Rarefying 400 × 2,000": partial(rarefaction, partial(simulate, 400, 2000)),
    "Rarefying GlobalPatterns": partial(rarefaction, global_patterns),
    "Doubs, 29 × 27": partial(field, _doubs, ["pH + har + pho + nit + amm + oxy + bdo", "alt + slo + flo"]),
    "300 sites × 300 species": partial(field, partial(_many_variables, 300, 300), _SETS),
    "400 sites × 2,000 species": partial(field, partial(_many_variables, 400, 2000), _SETS, close=True),
    "200 × 20,000": features,
    "PLS of 60 × 150": partial(pls, partial(simulate, 60, 150, 0.6)),
    "PLS of 400 × 2,000": partial(pls, partial(simulate, 400, 2000, 0.6)),
}
