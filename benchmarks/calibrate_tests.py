"""How often each test rejects a true null hypothesis at the 5% level.

Usage: python benchmarks/calibrate_tests.py [DATA_SETS]
Prints a Markdown table, and exits 1 if a test that ordiflow offers rejects outside 3% to 7%.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import ordiflow as of
from ordiflow.model.inference import ALPHA, verdict_p

BAND = (0.03, 0.07)
PERMUTATIONS = 199
FEATURES = 15
INDEPENDENT = of.Design(unit=False)


def communities(rng, effects):
    """Bray–Curtis dissimilarities of overdispersed counts, whose log means are shifted by `effects`."""
    logs = rng.normal(2.5, 0.7, FEATURES) + effects + rng.normal(0, 0.5, effects.shape)
    return pdist(rng.poisson(np.exp(logs)), "braycurtis")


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
    return pdist(rng.normal(size=(30, FEATURES)) * np.where(wide, 2, 1)[:, None]), {"wide": wide}


@dataclass(frozen=True)
class Case:
    name: str
    simulate: Callable
    # Its first term has no effect.
    formula: str
    design: of.Design = INDEPENDENT


SUBJECTS = of.Design(unit="subject")
CASES = [
    Case("Independent samples, 3 × 8", free, "group"),
    Case("12 subjects × 4 visits", lambda rng: visits(rng, [4] * 12, 0.3), "treatment + visit", SUBJECTS),
    Case("12 subjects × 4 visits", lambda rng: visits(rng, [4] * 12, 0), "visit + treatment", SUBJECTS),
    Case(
        "12 subjects, 2 to 8 visits",
        lambda rng: visits(rng, rng.integers(2, 9, 12), 0),
        "treatment",
        SUBJECTS,
    ),
    Case("12 subjects, 2 to 8 visits", lambda rng: visits(rng, rng.integers(2, 9, 12), 0), "visit", SUBJECTS),
    Case("4 unbalanced blocks, with a covariate", blocked, "treated + ph", of.Design(False, "site")),
    Case("A real covariate, r = 0.7", covariate, "moisture + ph"),
    Case("10 samples of SD 2, 20 of SD 1", unequal_spread, "wide"),
]


def rejections(case, number, data_sets):
    """The share that the verdict rejects, and the share that the ordinary F, freely permuted, rejects."""
    rng, rejected = np.random.default_rng(number), []
    for seed in range(data_sets):
        condensed, columns = case.simulate(rng)
        samples = pd.DataFrame(columns).rename(index=str)
        distances = of.Distances(squareform(condensed), samples.index)
        options = {"permutations": PERMUTATIONS, "seed": seed, "center": "centroid"}
        table = naive = of.permanova(distances, samples, case.formula, design=case.design, **options).table
        if case.design != INDEPENDENT:
            naive = of.permanova(distances, samples, case.formula, design=INDEPENDENT, **options).table
        rejected.append([verdict_p(table)[0] <= ALPHA, naive["p"][0] <= ALPHA])
    return np.mean(rejected, axis=0)


def main(data_sets=1000):
    print("| Design | Formula (the first term is null) | The verdict rejects | F, freely permuted, rejects |")
    print("|---|---|---|---|")
    calibrated = True
    for number, case in enumerate(CASES):
        ours, naive = rejections(case, number, data_sets)
        calibrated &= BAND[0] <= ours <= BAND[1]
        print(f"| {case.name} | `{case.formula}` | {ours:.1%} | {naive:.1%} |", flush=True)
    return 0 if calibrated else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
