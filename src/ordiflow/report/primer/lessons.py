"""A primer on ordination, in which every figure and number is computed."""

from ordiflow.model.table import Table
from ordiflow.report.document import Block, Bullets, Paragraph, References, Section
from ordiflow.report.primer import axes, likeness, patterns


def primer_blocks(worked: Table) -> list[Block]:
    """`worked` is a small table of measurements, on which the identities are shown."""
    frame = worked.to_frame()
    return [
        Paragraph(
            "A table of samples by genes, taxa or measurements has too many columns to look at. Ordination "
            "draws it as a map, on which similar samples lie close together. These six short lessons show "
            "why that can work, what the axes are, and which choices change the picture. They need no "
            "algebra beyond multiplying and adding, and every number in them was computed by ordiflow."
        ),
        patterns.rank(),
        patterns.one_decomposition(frame),
        axes.rotation(),
        axes.centre_and_scale(),
        likeness.pcoa_is_pca(frame),
        likeness.double_zeros(),
        Section(
            "What to do with your own table",
            [
                Bullets(
                    [
                        "Measurements in different units: PCA with scaling.",
                        "RNA-seq counts: the vst or log_cpm transform, then PCA without scaling.",
                        "Counts of species or taxa, with many zeros: the Hellinger transform and PCA, or "
                        "Bray–Curtis (given a tree, UniFrac) with PCoA or NMDS.",
                        "Before reading a map, look at how much of the variation its axes hold, and at how "
                        "many axes stand clear of the noise.",
                        "A map suggests that groups differ; only a test that respects the study's design "
                        "can support it.",
                    ]
                )
            ],
            "choosing",
        ),
        Section("References", [References()], "references"),
    ]
