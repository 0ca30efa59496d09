"""Which methods suit the table, and why."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.catalogue.transforms import TRANSFORMS
from ordiflow.model.diagnostics import LONG_GRADIENT, SHORT_GRADIENT, SPARSE, Advice
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Paragraph
from ordiflow.report.titles import analyses_named

_KINDS = {
    "counts": "counts",
    "expression": "deep counts of many features, as from RNA-seq",
    "abundances": "abundances",
    "presence": "presences and absences",
}
_FAMILIES = ("Linear: PCA, RDA", "Unimodal: CA, DCA, CCA", "Distance-based: PCoA, NMDS, dbRDA")
_OF_COMMUNITIES = {
    "linear": (
        (
            "Yes",
            "Features rise or fall steadily along so short a gradient. Apply the Hellinger transform first.",
        ),
        ("Yes", "They compare proportions, and give rare features much weight."),
        ("Yes", "With {distance}."),
    ),
    "either": (
        ("After Hellinger", "The transform keeps large totals and shared absences from ruling the axes."),
        ("Yes", "They compare proportions, and give rare features much weight."),
        ("Yes", "With {distance}."),
    ),
    "unimodal": (
        ("With care", "Features peak and fade along so long a gradient, which PCA bends into a horseshoe."),
        ("Yes", "They are made for features that peak; DCA removes the arch."),
        ("Yes", "With {distance}; NMDS copes best with samples that share little."),
    ),
    "distance": (
        ("After Hellinger", "Without it, shared absences and the commonest features rule the axes."),
        ("With care", "Rare features, and the samples that hold them, can take over the axes."),
        ("Best", "With {distance}, which ignores shared absences."),
    ),
}
_OF_EXPRESSION = (
    ("Best", "After vst or log_cpm, which even out depth and variance."),
    ("Yes", "On the counts, once genes with few reads are dropped."),
    ("Yes", "With Euclidean or correlation distance, after vst or log_cpm."),
)
_OF_TRANSFORMED = (
    "Such values suit linear methods (PCA, RDA) and Euclidean distance. CA and diversity indices need the "
    "values as they were read."
)


def advice_blocks(results: StudyResults) -> list[Block]:
    advice = results.overview.advice
    if advice.kind == "distances":
        return [
            Paragraph("The study has only distances, so PCoA, NMDS and dbRDA are the ordinations that apply.")
        ]
    if advice.transforms and not (advice.kind == "measurements" and advice.family == "distance"):
        done = words.listing(TRANSFORMS[step].title for step in advice.transforms)
        return [Paragraph(f"Cleaning has already applied {done}. {_OF_TRANSFORMED}")]
    if advice.kind == "measurements":
        return [Paragraph(_of_measurements(advice, results))]
    verdicts = _OF_EXPRESSION if advice.kind == "expression" else _OF_COMMUNITIES[advice.family]
    is_presence = advice.kind == "presence"
    distance = "Sørensen or binary Jaccard" if is_presence else "Bray–Curtis (or UniFrac, given a tree)"
    rows = [
        (family, suits, why.format(distance=distance))
        for family, (suits, why) in zip(_FAMILIES, verdicts, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["Methods", "Suitable", "How and why"])
    table = DataTable(frame, "Methods for the cleaned table.")
    return [Paragraph(" ".join([*_of_abundances(advice), *_of_euclidean(results)])), table]


def _of_measurements(advice: Advice, results: StudyResults) -> str:
    if advice.family == "distance":
        return (
            "The table has categories or gaps, so use the `gower` distance, with PCoA, NMDS or dbRDA. "
            "Other methods need numbers without gaps, which `impute` fills in."
        )
    text = (
        "The values look like measurements, which suit linear methods (PCA, RDA) and Euclidean distance, "
        "and not CA or Bray–Curtis."
    )
    scaled = [each.parameters.get("scale") for each in results.ordinations.values()]
    if advice.spread_ratio is None or advice.spread_ratio < 1.05 or (scaled and all(scaled)):
        return text
    return (
        f"{text} The most variable feature has {words.number(advice.spread_ratio, 2)} times the standard "
        "deviation of the least. Scale the features if their units differ, or if each should count alike; "
        "otherwise the most variable ones lead."
    )


def _of_abundances(advice: Advice) -> Iterator[str]:
    zeros = f"{words.percent(advice.zeros)} of the cells are zero" if advice.zeros else "no cell is zero"
    yield f"The values look like {_KINDS[advice.kind]}, and {zeros}."
    if (length := advice.gradient_length) is not None:
        size = "short" if length < SHORT_GRADIENT else "long" if length > LONG_GRADIENT else "middling"
        yield (
            f"The main gradient is {size}: {words.fixed(length, 1)} standard deviations of turnover on the "
            f"first axis of a DCA, where under {SHORT_GRADIENT} favours linear methods and over "
            f"{LONG_GRADIENT} unimodal ones."
        )
    elif advice.kind != "expression":
        yield "The gradient's length was not measured; a `dca` ordination gives it."


def _of_euclidean(results: StudyResults) -> Iterator[str]:
    advice = results.overview.advice
    if advice.zeros < SPARSE:
        return
    yield (
        "Avoid Euclidean distance on the raw values: on average, two samples both lack "
        f"{words.percent(advice.double_zeros)} of the features, and it takes these double zeros for "
        "likeness. Samples with nothing in common can then lie closer than samples with the same features "
        "in other amounts (the abundance paradox)."
    )
    for finding in results.findings:
        if finding.code == "double_zeros":
            yield f"This affects {analyses_named([finding.place, *finding.also])}."
