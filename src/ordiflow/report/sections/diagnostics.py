"""The checks of one ordination: conclusions in view, evidence folded away."""

from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, Details, Paragraph
from ordiflow.report.sections.checks import meaning, outlier_words, retention
from ordiflow.report.sections.steps import Piece
from ordiflow.report.titles import analyses_named

_CRITERIA: dict[str, Piece] = {
    "broken_stick": ("To find the axes above noise, we used the broken-stick model.", ("jackson1993",)),
    "parallel_analysis": (
        "Parallel analysis compared the axes with simulated noise (99% limit).",
        ("horn1965",),
    ),
    "cross_validation": (
        "Five-fold bi-cross-validation tested how well they predict hidden values.",
        ("owen2009",),
    ),
}
_NOISE = "parallel_analysis"
_RANKS = (
    "We also checked which axes explain the features' ranks better than chance. This could lower the number "
    "of axes, or raise it from zero."
)
_DISTANCES = (
    "We looked for outliers{where} by classical and robust Mahalanobis distances on the leading axes."
)
_CUTOFFS = "Each cutoff gives a false alarm in at most 1% of normally distributed tables."
_TAILS = (
    "In data that may be skewed, an outlier also had to be separated from the other samples by a clear gap."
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
    untried = [name for name, axes in results.axes.items() if axes.bootstraps and _NOISE not in axes.criteria]
    if untried and _NOISE in criteria:
        which = analyses_named([("ordinations", name) for name in untried])
        text = f"Parallel analysis and cross-validation were not run for {which}, as an effect was removed."
        pieces.append((text, ()))
    if any(axes.supported is not None for axes in results.axes.values()):
        pieces.append((_RANKS, ()))
    if count := max((axes.bootstraps for axes in results.axes.values()), default=0):
        pieces.append(
            (f"We checked the axes' stability in {count} bootstrap resamples of the sampling units.", ())
        )
    if judged := [found for found in results.outliers.values() if found.cutoffs]:
        where = f" within the levels of {judged[0].within}" if judged[0].within else ""
        pieces.append((_DISTANCES.format(where=where), ("rousseeuw1999",)))
        if any("orthogonal_distance" in found.cutoffs for found in judged):
            pieces.append(("We also measured each sample's distance from those axes.", ("hubert2005",)))
        if any("full_distance2" in found.cutoffs for found in judged):
            pieces.append(("With few features, we checked all axes too.", ()))
        pieces.append((_CUTOFFS, ()))
        if any(found.long_tails for found in judged):
            pieces.append((_TAILS, ()))
    return pieces
