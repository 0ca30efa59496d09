"""What kind of data a table holds, judged by its format, its ids and its values."""

import re
from enum import StrEnum

import numpy as np

from ordiflow.io.tables.programs import GENE_ID
from ordiflow.io.tables.raw import RawTable, evidently_abundances
from ordiflow.model.study import Study
from ordiflow.model.table import Table


class Nature(StrEnum):
    AMPLICONS = "amplicon or other read counts of taxa"
    PROFILES = "relative abundances of taxa"
    READS = "RNA-seq counts"
    CELLS = "single-cell counts"
    INTENSITIES = "normalised expression or intensities"
    LOG_EXPRESSION = "many measurements on one scale, such as log expression"
    COMMUNITY = "abundances of species in communities"
    MEASUREMENTS = "measurements"


_OF_GENES = ("featureCounts", "HTSeq", "merged gene counts", "salmon", "kallisto", "RSEM", "STAR", "AnnData")
_OF_TAXA = ("QIIME 2 table", "BIOM 1", "BIOM 2", "BIOM as TSV", "DADA2", "mothur", "MetaPhlAn")
_TAXON_ID = re.compile(r"(z?otu|asv|esv|denovo)[\W_]?\d+|[0-9a-f]{32}|[a-z]__.*", re.IGNORECASE)
_GENE_ID = re.compile(rf"{GENE_ID.pattern}|[gG]ene[\W_]?\d+")
_MANY_FEATURES = 500


def nature_of(study: Study, raw: RawTable) -> Nature:
    table = study.table
    wide = table.shape[1] >= _MANY_FEATURES
    if table.kind == "measurements":
        return Nature.LOG_EXPRESSION if wide else Nature.MEASUREMENTS
    depth = float(np.median(table.sample_totals()))
    filled = np.count_nonzero(table.stored) / (table.shape[0] * table.shape[1])
    of_taxa = raw.format in _OF_TAXA or _mostly(table, _TAXON_ID) or (wide and study.ranks)
    if of_taxa or (study.tree is not None and table.is_counts and depth >= 500):
        return Nature.AMPLICONS if table.is_counts else Nature.PROFILES
    if raw.format in _OF_GENES or _mostly(table, _GENE_ID) or (wide and filled > 0.5):
        return _of_expression(table, raw, depth)
    if table.is_counts and table.shape[1] >= 200 and depth >= 1000 and raw.format != "long table":
        return Nature.READS if depth >= 1e6 or filled > 0.8 else Nature.AMPLICONS
    if (
        raw.format == "long table"
        or study.tree
        or evidently_abundances(table.values)
        or _vary_like_counts(table)
    ):
        return Nature.COMMUNITY
    return Nature.MEASUREMENTS


def _mostly(table: Table, pattern: re.Pattern[str]) -> bool:
    ids = table.features[:200]
    return 2 * sum(bool(pattern.fullmatch(name)) for name in ids) > len(ids)


def _of_expression(table: Table, raw: RawTable, depth: float) -> Nature:
    if table.is_counts:
        return Nature.CELLS if raw.format == "AnnData" and depth < 1e5 else Nature.READS
    if table.stored.max(initial=0) < 30:
        return Nature.LOG_EXPRESSION
    # Estimated counts are fractions too, but do not add up to a million as TPM do.
    estimated = raw.format in _OF_GENES or (table.stored[table.stored > 0] % 1 == 0).mean() > 0.2
    per_million = np.allclose(table.sample_totals(), 1e6, rtol=1e-3)
    return Nature.READS if estimated and not per_million and raw.format != "AnnData" else Nature.INTENSITIES


def _vary_like_counts(table: Table) -> bool:
    """Whole numbers that differ severalfold between samples, or from common to rare features."""
    values = table.dense()
    means = values.mean(axis=0)
    uneven = (
        len(means) >= 8 and means.max() > 3 * means.min() and np.median(values.var(axis=0) - means / 2) > 0
    )
    return table.is_counts and bool(uneven or np.median(values.std(axis=0) - 0.4 * means) > 0)
