"""Lessons on a table as a sum of simple patterns."""

import altair as alt
import numpy as np
import pandas as pd

from ordiflow.ordination.unconstrained import pca
from ordiflow.report.document import Cited, DataTable, Paragraph, Section
from ordiflow.report.primer import examples, plots
from ordiflow.report.words import fixed, percent


def rank() -> Section:
    tables = examples.expression_tables()
    shares = pd.DataFrame(
        {name: pca(table).proportions.reset_index(drop=True) for name, table in tables.items()}
    )
    shares = shares.fillna(0).set_axis(pd.RangeIndex(1, len(shares) + 1, name="pattern"))
    bars = plots.share_bars(shares, "Pattern", "Share of variance")
    for panel in bars.hconcat:
        panel.title = alt.Undefined
    return Section(
        "1. A large table can hold few patterns",
        [
            Paragraph(
                "Suppose that twelve samples are taken over time, and that each of eight genes rises or "
                "falls steadily, at its own rate. Every cell of the table is then the product of two "
                "numbers: one for the sample (its time, called its score) and one for the gene (its rate, "
                "called its loading). Twelve scores and eight loadings give all 96 cells. Such a table has "
                "rank 1."
            ),
            Paragraph(
                "Now treat every second sample with a drug to which some genes respond. That adds a second "
                "pattern, with its own scores and loadings, and the table has rank 2. It already looks "
                "complicated, yet two numbers still say everything about a sample, so a flat map loses "
                "nothing."
            ),
            plots.figure(
                "rank",
                alt.vconcat(plots.heat_maps(tables), bars),
                shares,
                "Three tables (above), and the share of each one's variance in the patterns that PCA finds "
                "(below). Noise adds many small patterns, but leaves the two real ones standing clear.",
                "Heat maps of three tables, over bar charts with one bar, two bars, and two bars with a "
                "low tail.",
            ),
            Paragraph(
                "Real tables are like the third: a few strong patterns and much noise. Here the first two "
                f"hold {percent(shares.iloc[:2, -1].sum())} of the variance. Ordination keeps the strong "
                "patterns as the axes of its map, and leaves out the rest. An axis need not be one cause: "
                "causes of similar strength, like time and the drug here, can be mixed across the leading "
                "axes."
            ),
        ],
        "rank",
    )


def one_decomposition(worked: pd.DataFrame) -> Section:
    result, size = pca(worked), len(worked)
    singular = np.linalg.svd(worked - worked.mean(), compute_uv=False)
    routes = {
        "Singular value": singular,
        f"Its square ÷ {size - 1}": singular**2 / (size - 1),
        "Eigenvalue of the covariances": np.linalg.eigvalsh(worked.cov())[::-1],
        "Variance of the PCA scores": result.samples.var().to_numpy(),
    }
    agreement = pd.DataFrame(routes).map(lambda value: fixed(value, 5))
    agreement.insert(0, "Axis", result.eigenvalues.index)
    held = result.proportions.cumsum()
    rebuilt = {
        f"One axis ({percent(held.iloc[0])})": result.reconstruct(1).table,
        f"Two axes ({percent(held.iloc[1])})": result.reconstruct(2).table,
        "The table itself": worked,
    }
    return Section(
        "2. SVD, eigenvalues and PCA are one thing",
        [
            Paragraph(
                "Textbooks find the patterns in three ways. The singular value decomposition (SVD) splits "
                "the centred table into rank-1 layers, each with a strength called its singular value. The "
                "eigendecomposition starts from the covariances between the features, and gives "
                "eigenvectors and eigenvalues. Principal component analysis (PCA) asks for the weighted "
                "sum of the features that varies most among the samples, then for the next that is "
                "uncorrelated with it, and so on."
            ),
            DataTable(
                worked.map(fixed).rename_axis("Sample").reset_index(),
                f"A worked example, of {size} samples and {worked.shape[1]} features.",
            ),
            Paragraph(
                "All three give the same answer. The eigenvectors are the loadings. Each eigenvalue is the "
                "variance of the scores on its axis, and also the squared singular value divided by one less "
                "than the number of samples."
            ),
            DataTable(agreement, "The three routes, each computed separately on the worked example."),
            Cited(
                [
                    (
                        f"The eigenvalues add up to {fixed(result.eigenvalues.sum())}, and so do the "
                        f"variances of the features ({fixed(worked.var().sum())}). PCA only shares the same "
                        "variance out anew, which is why an axis can be labelled with a percentage. Adding "
                        "the layers back, strongest first, rebuilds the table, and no other table of the "
                        "same rank comes closer",
                        ("eckart1936",),
                    ),
                    (".", ()),
                ]
            ),
            plots.figure(
                "layers",
                plots.heat_maps(rebuilt),
                pd.concat(rebuilt, names=["table", "sample"]).reset_index(),
                "The worked example rebuilt from its leading axes, with the share of variance that they "
                "hold. A map of the first two axes shows the middle table exactly, and nothing else.",
                "Three heat maps that come closer and closer to the original table.",
            ),
        ],
        "svd",
    )
