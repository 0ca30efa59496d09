"""What kind of data a table holds, judged by its format, its ids and its values."""

import re
from enum import StrEnum
from typing import Any

import numpy as np

from ordiflow.io.tables.programs import GENE_ID
from ordiflow.io.tables.raw import RawTable, evidently_abundances
from ordiflow.model.matrices import known_sums, stored
from ordiflow.model.study import Study
from ordiflow.model.table import Table
from ordiflow.pipeline.init.controls import pooled_qcs


class Nature(StrEnum):
    AMPLICONS = "amplicon or other read counts of taxa"
    PROFILES = "relative abundances of taxa"
    FUNCTIONS = "abundances of genes or pathways in communities"
    READS = "RNA-seq counts"
    CELLS = "single-cell counts"
    EXPRESSION = "normalised expression"
    INTENSITIES = "intensities of proteins or metabolites"
    LOG_EXPRESSION = "many measurements on one scale, such as log expression"
    COMMUNITY = "abundances of species in communities"
    MEASUREMENTS = "measurements"


MEASURED = (Nature.INTENSITIES, Nature.LOG_EXPRESSION, Nature.MEASUREMENTS)
OF_TAXA = (Nature.AMPLICONS, Nature.PROFILES, Nature.COMMUNITY)
_OF_GENES = ("featureCounts", "HTSeq", "merged gene counts", "salmon", "kallisto", "RSEM", "STAR", "AnnData")
_OF_TAXA = ("QIIME 2 table", "BIOM 1", "BIOM 2", "BIOM as TSV", "DADA2", "mothur", "MetaPhlAn", "Bracken")
_TAXON_ID = re.compile(r"(z?otu|asv|esv|denovo)[\W_]?\d+|[0-9a-f]{32}|[a-z]__.*", re.IGNORECASE)
_GENE_ID = re.compile(rf"{GENE_ID.pattern}|[gG]ene[\W_]?\d+")
_MANY_FEATURES = 500
_FEWEST_INTENSITIES = 20


def nature_of(study: Study, raw: RawTable) -> Nature:
    table = study.table
    wide = table.shape[1] >= _MANY_FEATURES
    if raw.format == "HUMAnN":
        return Nature.FUNCTIONS
    is_named = raw.format in (*_OF_TAXA, *_OF_GENES) or _mostly(table, _TAXON_ID) or _mostly(table, _GENE_ID)
    has_qcs = pooled_qcs(study.samples) and table.lowest >= 0 and table.shape[1] >= _FEWEST_INTENSITIES
    if raw.format == "MaxQuant" or (
        not (is_named or study.tree or study.ranks)
        and (are_intensities(table.values) or (has_qcs and _spans_decades(table.stored)))
    ):
        return Nature.INTENSITIES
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
        return Nature.READS if (depth >= 1e6 and filled > 0.3) or filled > 0.8 else Nature.AMPLICONS
    is_community = raw.format == "long table" or study.tree or evidently_abundances(table.values)
    return Nature.COMMUNITY if is_community or _vary_like_counts(table) else Nature.MEASUREMENTS


def are_intensities(values: Any) -> bool:
    """Many amounts that span decades and stop at a limit of detection, where counts go down to 1."""
    held = stored(values)
    present = held[held > 0]
    if values.shape[1] < _FEWEST_INTENSITIES or (held < 0).any() or not _spans_decades(present):
        return False
    if are_closed(values):
        return False
    is_filled = len(present) >= 0.6 * values.shape[0] * values.shape[1]
    is_measured = np.mean(present % 1 > 0) > 0.5 and values.shape[1] < 10 * _MANY_FEATURES
    return bool(np.quantile(present, 0.001) >= 100 or (is_filled and is_measured))


def are_closed(values: Any) -> bool:
    """As percentages are."""
    totals = known_sums(values, 1)
    return bool(np.allclose(totals, totals[0], rtol=1e-2))


def _spans_decades(held: np.ndarray) -> bool:
    present = held[held > 0]
    return bool(len(present) and np.quantile(present, 0.975) > 30 * np.quantile(present, 0.025))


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
    return Nature.READS if estimated and not per_million and raw.format != "AnnData" else Nature.EXPRESSION


def _vary_like_counts(table: Table) -> bool:
    """Whole numbers that differ severalfold between samples, or from common to rare features."""
    values = table.dense()
    means = values.mean(axis=0)
    uneven = (
        len(means) >= 8 and means.max() > 3 * means.min() and np.median(values.var(axis=0) - means / 2) > 0
    )
    return table.is_counts and bool(uneven or np.median(values.std(axis=0) - 0.4 * means) > 0)
