"""How often each test rejects a true null hypothesis at the 5% level.

Usage: python benchmarks/calibrate_tests.py [DATA_SETS]
Prints Markdown tables, and exits 1 if a test that ordiflow offers rejects outside 3% to 7%.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import ordiflow as of
from ordiflow.model.inference import ALPHA, verdict_p

BAND = (0.03, 0.07)
PERMUTATIONS = 199
FEATURES = 15
INDEPENDENT = of.Design(unit=False)


def communities(rng, effects):
    """Overdispersed counts, whose log means are shifted by `effects`."""
    logs = rng.normal(2.5, 0.7, FEATURES) + effects + rng.normal(0, 0.5, effects.shape)
    return rng.poisson(np.exp(logs))


def effect_of(rng, codes, size):
    return rng.normal(0, size, (codes.max() + 1, FEATURES))[codes]


def free(rng):
    return communities(rng, np.zeros((24, FEATURES))), {"group": np.repeat(list("abc"), 8)}


def visits(rng, counts, visit_effect):
    subject, visit = np.repeat(np.arange(len(counts)), counts), np.concatenate([np.arange(n) for n in counts])
    effects = effect_of(rng, subject, 0.7) + effect_of(rng, visit, visit_effect)
    columns = {"subject": subject, "treatment": subject % 2, "visit": visit}
    return communities(rng, effects), {name: codes.astype(str) for name, codes in columns.items()}


def blocked(rng):
    """Sites differ, and so does their share of treated plots; pH follows both."""
    site = np.repeat(np.arange(4), 8)
    treated = np.tile(np.arange(8), 4) < np.array([2, 3, 5, 6])[site]
    ph = 0.5 * site + treated + rng.normal(0, 0.7, 32)
    effects = effect_of(rng, site, 0.7) + np.outer(ph - ph.mean(), rng.normal(0, 0.2, FEATURES))
    return communities(rng, effects), {"site": site.astype(str), "treated": treated, "ph": ph}


def covariate(rng):
    ph = rng.normal(size=30)
    moisture = 0.7 * ph + rng.normal(0, 0.7, 30)
    return communities(rng, np.outer(ph, rng.normal(0, 0.3, FEATURES))), {"ph": ph, "moisture": moisture}


def unequal_spread(rng):
    wide = np.arange(30) < 10
    return rng.normal(size=(30, FEATURES)) * np.where(wide, 2, 1)[:, None], {"wide": wide}


def unequal_groups(rng):
    """With many features, the small group lies measurably closer to its own centre."""
    return rng.poisson(rng.gamma(2, 5, (40, 200))), {"small": np.arange(40) < 10}


def uneven_totals(rng):
    """Clumped counts on a long gradient: where CCA's residuals cannot be exchanged."""
    ph = rng.normal(size=30)
    logs = rng.normal(2, 1, 40) + np.outer(ph, rng.normal(size=40)) + rng.normal(0, 0.7, (30, 1))
    counts = rng.poisson(np.exp(logs) * rng.gamma(0.5, 2, logs.shape))
    return counts[:, counts.any(axis=0)], {"ph": ph, "moisture": 0.7 * ph + rng.normal(0, 0.7, 30)}


def on_distances(test, method="bray", **settings):
    def run(table, samples, formula, **options):
        return test(of.distance(table, method), samples, formula, **settings, **options).table

    return run


def cca(table, samples, formula, **options):
    rows = of.constraints(of.cca(table, samples, formula), table, samples, **options).table
    return rows[rows["scope"] == "term"]


def envfit(table, samples, formula, **options):
    return of.envfit(of.pcoa(of.distance(table, "bray")), samples, formula, **options).table


def mantel(table, samples, formula, **options):
    other = of.distance(samples[[formula]].astype(float), "euclidean")
    return of.mantel(of.distance(table, "bray"), other, samples, **options).table


TESTS = {
    "PERMANOVA": on_distances(of.permanova, center="centroid"),
    "PERMANOVA, Euclidean": on_distances(of.permanova, "euclidean", center="centroid"),
    "CCA": cca,
    "PERMDISP": on_distances(of.permdisp),
    "ANOSIM": on_distances(of.anosim),
    "envfit": envfit,
    "Mantel": mantel,
}


@dataclass(frozen=True)
class Case:
    name: str
    simulate: Callable
    # Its first term has no effect.
    formula: str
    design: of.Design = INDEPENDENT
    test: str = "PERMANOVA"


def even_visits(effect):
    return "12 subjects × 4 visits", lambda rng: visits(rng, [4] * 12, effect)


SUBJECTS, SITES = of.Design(unit="subject"), of.Design(False, "site")
UNEVEN_VISITS = "12 subjects, 2 to 8 visits", lambda rng: visits(rng, rng.integers(2, 9, 12), 0)
BLOCKED = "4 unbalanced blocks, with a covariate", blocked
CASES = [
    Case("Independent samples, 3 × 8", free, "group"),
    Case(*even_visits(0.3), "treatment + visit", SUBJECTS),
    Case(*even_visits(0), "visit + treatment", SUBJECTS),
    Case(*UNEVEN_VISITS, "treatment", SUBJECTS),
    Case(*UNEVEN_VISITS, "visit", SUBJECTS),
    Case(*BLOCKED, "treated + ph", SITES),
    Case("A real covariate, r = 0.7", covariate, "moisture + ph"),
    Case("10 samples of SD 2, 20 of SD 1", unequal_spread, "wide", test="PERMANOVA, Euclidean"),
    Case("A real covariate, uneven totals", uneven_totals, "moisture + ph", test="CCA"),
    Case(*BLOCKED, "treated + ph", SITES, "CCA"),
    Case(*UNEVEN_VISITS, "visit", SUBJECTS, "CCA"),
    *(Case(*UNEVEN_VISITS, "treatment", SUBJECTS, test) for test in list(TESTS)[2:]),
    Case("10 and 30 samples, 200 features", unequal_groups, "small", test="PERMDISP"),
]


def rejections(case, number, data_sets):
    """The shares that the verdict rejects, and that the ordinary test does on freely permuted raw data."""
    rng, test, rejected = np.random.default_rng(number), TESTS[case.test], []
    for seed in range(data_sets):
        data = [pd.DataFrame(part).rename(index=str) for part in case.simulate(rng)]
        options = {"permutations": PERMUTATIONS, "seed": seed}
        table = naive = test(*data, case.formula, design=case.design, **options)
        if case.design != INDEPENDENT:
            naive = test(*data, case.formula, design=INDEPENDENT, **options)
        rejected.append(
            [verdict_p(table).iloc[0] <= ALPHA, naive.get("p_vegan", naive["p"]).iloc[0] <= ALPHA]
        )
    return np.mean(rejected, axis=0)


def beside_strong_effects(slope, data_sets):
    """How often an RDA's third term and third axis are significant: by the verdict, and as in vegan."""
    rng, ids, rejected = np.random.default_rng(1), pd.Index(map(str, range(20))), []
    for seed in range(data_sets):
        samples = pd.DataFrame(rng.normal(size=(20, 3)), ids, list("abc"))
        table = (samples * [1, 1, slope]) @ rng.normal(size=(3, 200)) + rng.normal(size=(20, 200))
        fit = of.rda(table, samples, "a + b + c")
        rows = of.constraints(fit, table, samples, permutations=PERMUTATIONS, seed=seed).table
        rows = rows.set_index("term").loc[["c", "RDA3"]]
        rejected.append(np.column_stack([verdict_p(rows), rows["p_vegan"].fillna(rows["p"])]) <= ALPHA)
    return np.mean(rejected, axis=0)


def main(data_sets=1000):
    print("| Test | Design | Formula, null term first | The verdict rejects | Free permutation rejects |")
    print("|---|---|---|---|---|")
    calibrated = True
    for number, case in enumerate(CASES):
        ours, naive = rejections(case, number, data_sets)
        calibrated &= BAND[0] <= ours <= BAND[1]
        print(f"| {case.test} | {case.name} | `{case.formula}` | {ours:.1%} | {naive:.1%} |", flush=True)
    print("\n| Its slopes | Tested | The verdict rejects | vegan's test rejects |\n|---|---|---|---|")
    for slope in 0, 0.2:
        for what, shares in zip(
            ("That term", "The third axis"), beside_strong_effects(slope, data_sets), strict=True
        ):
            print(f"| SD {slope} | {what} | {shares[0]:.1%} | {shares[1]:.1%} |", flush=True)
    return 0 if calibrated else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
