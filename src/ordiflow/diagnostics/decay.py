"""How the dissimilarity of two samples grows with the distance between their sites."""

import numpy as np
import pandas as pd

from ordiflow.model.distances import Distances
from ordiflow.model.ids import id_order
from ordiflow.model.sites import Decay, Sites

_MOST_SAMPLES, _MOST_PAIRS, _CLASSES = 1000, 2000, 10


def decay(distances: Distances, samples: pd.DataFrame) -> Decay:
    """`samples` is the metadata, with its coordinates named."""
    rng = np.random.default_rng(0)
    distances = distances.take(np.sort(rng.permutation(id_order(distances.samples))[:_MOST_SAMPLES]))
    ids, sites = distances.samples, Sites.of(samples)
    first, second = np.triu_indices(len(ids), 1)
    apart = Sites(sites.coordinates.loc[ids], sites.in_degrees).distances()
    values = pd.DataFrame({"geographic": apart, "dissimilarity": distances.condensed()})
    edges = np.quantile(apart, np.linspace(0, 1, int(np.clip(len(apart) // 15, 2, _CLASSES)) + 1)[1:-1])
    means = values.groupby(np.searchsorted(edges * (1 + 1e-9), apart)).mean().reset_index(drop=True)
    shown = np.sort(rng.permutation(len(apart))[:_MOST_PAIRS])
    pairs = pd.DataFrame({"first": ids[first[shown]], "second": ids[second[shown]]})
    return Decay(pairs.join(values.iloc[shown].reset_index(drop=True)), means)
