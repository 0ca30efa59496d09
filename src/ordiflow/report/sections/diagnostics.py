"""The checks of one ordination: conclusions in view, evidence folded away."""

from ordiflow.model.diagnostics import ENOUGH_VARIANCE
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, Details, Paragraph
from ordiflow.report.sections.checks import meaning, outliers, retention


def diagnostics_blocks(results: StudyResults, name: str) -> list[Block]:
    sentences = [
        *retention.conclusions(results, name),
        *meaning.conclusions(results, name),
        *outliers.conclusions(results.outliers[name]),
    ]
    evidence = {
        "How many axes": retention.evidence(results, name),
        "What the axes mean": meaning.evidence(results, name),
        "Outliers": outliers.evidence(results.outliers[name], name),
    }
    return [
        Paragraph(" ".join(sentences)),
        *(Details(title, blocks) for title, blocks in evidence.items() if blocks),
    ]


def methods(results: StudyResults) -> list[tuple[str, tuple[str, ...]]]:
    """What ran for any of the ordinations, with its references."""
    used = {criterion for axes in results.axes.values() for criterion in axes.criteria}
    pieces: list[tuple[str, tuple[str, ...]]] = []
    if "broken_stick" in used:
        enough = words.percent(ENOUGH_VARIANCE)
        pieces.append(
            (
                f"Eigenvalues were compared with a cumulative share of {enough} and with the broken stick.",
                ("jackson1993",),
            )
        )
    if "parallel_analysis" in used:
        pieces.append(
            (
                "Parallel analysis compared them with the 99% limits from permuting each feature.",
                ("horn1965",),
            )
        )
    if "cross_validation" in used:
        pieces.append(
            (
                "Five-fold bi-cross-validation, which holds out blocks of cells, measured what the axes predict.",
                ("owen2009",),
            )
        )
    if bootstraps := max((axes.bootstraps for axes in results.axes.values()), default=0):
        pieces.append(
            (
                f"The axes' stability was assessed on {bootstraps} bootstrap resamples of the sampling units.",
                (),
            )
        )
    if judged := [found for found in results.outliers.values() if found.cutoffs]:
        where = f" within the levels of {judged[0].within}" if judged[0].within else ""
        text = (
            f"Outliers were sought{where} on the retained axes, by Mahalanobis distances from the classical "
            "covariance and from a reweighted minimum covariance determinant."
        )
        pieces.append((text, ("rousseeuw1999",)))
        if any("orthogonal_distance" in found.cutoffs for found in judged):
            pieces.append(
                ("Orthogonal distances measured how far samples lay off those axes.", ("hubert2005",))
            )
        text = "Each cutoff was set so that 1% of clean Gaussian tables of that size exceed it; no outlier was removed."
        pieces.append((text, ()))
    return pieces
