"""The checks of one ordination: conclusions in view, evidence folded away."""

from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, Details, Paragraph
from ordiflow.report.sections.checks import meaning, outlier_words, retention
from ordiflow.report.sections.steps import Piece

_CRITERIA: dict[str, Piece] = {
    "broken_stick": ("Eigenvalues were compared with the broken-stick model.", ("jackson1993",)),
    "parallel_analysis": (
        "Parallel analysis compared them with the 99% limits of noise of the same spread, "
        "simulated by giving each cell a random sign.",
        ("horn1965",),
    ),
    "cross_validation": (
        "Five-fold bi-cross-validation, which holds out blocks of cells, measured what the axes predict.",
        ("owen2009",),
    ),
}
_DISTANCES = (
    "Outliers were sought{where} on the leading axes, by Mahalanobis distances from the classical "
    "covariance and from a reweighted minimum covariance determinant."
)
_CUTOFFS = "Each cutoff was set so that at most 1% of clean Gaussian tables of that size exceed it."
_TAILS = (
    "Where the data could have longer tails, an outlier also had to be cut off from the other samples by a "
    "gap, in distance, in the ranking of its features or in richness, wider than their own tail would leave."
)
_RANKS = (
    "In abundances and distances, an axis also had to explain more of the features' ranks than it would if "
    "the features were independent, apart from the samples' depth."
)


def diagnostics_blocks(results: StudyResults, name: str) -> list[Block]:
    sentences = [
        *retention.conclusions(results, name),
        *outlier_words.conclusions(results.outliers[name]),
    ]
    evidence = {
        "How many axes": retention.evidence(results, name),
        "What the axes mean": meaning.evidence(results, name),
        "Outliers": outlier_words.evidence(results.outliers[name], name),
    }
    return [
        Paragraph(" ".join(sentences)),
        *(Details(title, blocks, "supplement") for title, blocks in evidence.items() if blocks),
    ]


def methods(results: StudyResults) -> list[Piece]:
    """What ran for any of the ordinations, with its references."""
    criteria = {criterion for axes in results.axes.values() for criterion in axes.criteria}
    pieces = [piece for criterion, piece in _CRITERIA.items() if criterion in criteria]
    if any(axes.supported is not None for axes in results.axes.values()):
        pieces.append((_RANKS, ()))
    if count := max((axes.bootstraps for axes in results.axes.values()), default=0):
        pieces.append((f"Stability was assessed on {count} bootstrap resamples of the sampling units.", ()))
    if judged := [found for found in results.outliers.values() if found.cutoffs]:
        where = f" within the levels of {judged[0].within}" if judged[0].within else ""
        pieces.append((_DISTANCES.format(where=where), ("rousseeuw1999",)))
        if any("orthogonal_distance" in found.cutoffs for found in judged):
            pieces.append(
                ("Orthogonal distances measured how far samples lay off those axes.", ("hubert2005",))
            )
        if any("full_distance2" in found.cutoffs for found in judged):
            pieces.append(("With few features, Mahalanobis distances on all axes were checked too.", ()))
        pieces.append((_CUTOFFS, ()))
        if any(found.long_tails for found in judged):
            pieces.append((_TAILS, ()))
    return pieces
