"""The small invented data sets that the primer teaches with."""

import numpy as np
import pandas as pd


def expression_tables() -> dict[str, pd.DataFrame]:
    """Samples by genes: driven by one pattern, by two, and by two with noise."""
    random = np.random.default_rng(1)
    time, response = np.linspace(-1, 1, 12), np.array([3, 2.5, 2, 1, 0.5, -0.5, -1.5, -2.5])
    treated, sensitivity = np.tile([-1, 1], 6), np.array([0, 1, -1, 0, 2, -2, 0, 1]) * 0.7
    one = np.outer(time, response)
    two = one + np.outer(treated, sensitivity)
    tables = {
        "One pattern": one,
        "Two patterns": two,
        "Two patterns and noise": two + random.normal(0, 0.5, two.shape),
    }
    samples, genes = [f"sample {i + 1}" for i in range(12)], [f"gene {i + 1}" for i in range(8)]
    return {name: pd.DataFrame(values, samples, genes) for name, values in tables.items()}


def seeds() -> pd.DataFrame:
    """Thirty seeds, of which the longer are the narrower, in millimetres."""
    random = np.random.default_rng(2)
    slenderness = random.normal(size=30)
    means = np.array([6, 5]) + np.outer(slenderness, [1.1, -0.75])
    return pd.DataFrame(means + random.normal(0, 0.35, means.shape), columns=["length", "width"])


def seedlings() -> pd.DataFrame:
    """Forty seedlings that differ in vigour: height in metres, leaves as a count, mass in grams."""
    random = np.random.default_rng(3)
    scores = random.normal(size=(40, 1)) + random.normal(0, 0.6, (40, 3))
    values = np.array([0.3, 12, 4]) + scores * np.array([0.06, 2.2, 0.9])
    return pd.DataFrame(values, columns=["height", "leaves", "mass"]).round({"leaves": 0})


def ponds() -> pd.DataFrame:
    """A poor and a rich pond with one pair of species, and a poor one with another."""
    counts = {"Pond A": [2, 1, 0, 0], "Pond B": [40, 25, 0, 0], "Pond C": [0, 0, 1, 3]}
    return pd.DataFrame.from_dict(counts, "index", columns=["Mayfly", "Caddisfly", "Leech", "Snail"])


def transect() -> pd.DataFrame:
    """Plots by position in metres. Species replace each other, and the middle holds the most."""
    metres, optima = np.arange(0, 101, 4), np.arange(-10, 111, 8)
    peaks = 10 + 50 * np.exp(-(((optima - 50) / 22) ** 2))
    counts = peaks * np.exp(-(((metres[:, None] - optima) / 11) ** 2) / 2)
    return pd.DataFrame(counts.round(), index=metres)
