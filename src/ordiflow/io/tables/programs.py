"""Text tables that show which program wrote them, and so where the samples are and what is not a count."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile

import pandas as pd

from ordiflow.io.limits import check_limit
from ordiflow.io.metadata.lineage import is_lineage_column
from ordiflow.io.source import Source
from ordiflow.io.tables.bracken import is_bracken, read_bracken, refuse_kraken_report
from ordiflow.io.tables.clades import are_clades, is_profile, profile_lines
from ordiflow.io.tables.feature_names import odd_names
from ordiflow.io.tables.humann import HEADING, are_functions, as_humann
from ordiflow.io.tables.maxquant import is_maxquant, read_maxquant
from ordiflow.io.tables.raw import RawTable, ask
from ordiflow.io.tables.wide import read_wide
from ordiflow.io.text.grid import Grid, find_grid, is_id_name, split_cells
from ordiflow.io.text.lines import Lines
from ordiflow.io.text.numbers import is_number
from ordiflow.model.errors import InputError, require_known, some

# What HTSeq (once without the underscores; with an X after R) and STAR count besides genes.
NO_FEATURE = ("__no_feature", "X__no_feature", "no_feature", "N_noFeature")
SUMMARY_ROW = re.compile(
    r"X?__[a-z]\w+|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
GENE_ID = re.compile(r"ENS[A-Z]*[GT]\d{6,}.*|FBgn\d+|WBGene\d+|AT[1-5CM]G\d{5}.*|Y[A-P][LR]\d{3}[WC].*")
SEQUENCE = re.compile(r"[ACGTN]{40,}")
STRANDS = ("unstranded", "forward", "reverse")

_FEATURECOUNTS = ["geneid", "chr", "start", "end", "strand", "length"]
_ALIGNMENTS = re.compile(r"\.(bam|sam|cram)$", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"[a-z_]+_(id|number)|([a-z_]+_)?(level|version|score|length)|tsl", re.IGNORECASE)
# Files of one sample: the column of abundances, and another that tells the program.
_ONE_SAMPLE = {
    "salmon": ("NumReads", "EffectiveLength"),
    "kallisto": ("est_counts", "eff_length"),
    "RSEM": ("expected_count", "effective_length"),
    "MetaPhlAn": ("relative_abundance", "clade_name"),
}


def read_delimited(source: Source, lines: Lines, known: Collection[str]) -> RawTable:
    check_limit(lines.name, "features", len(lines.texts) - 1)
    if lines.texts[0].startswith("%%MatrixMarket"):
        raise InputError(
            f"{lines.name}: is a Matrix Market file, which has no ids. Save it as .h5ad or BIOM."
        )
    if any(map(_is_mothur_header, lines.texts[:20])):
        return _read_mothur(source, lines)
    if re.fullmatch(r"N_unmapped(\t\d+)\1\1\s*", lines.texts[0]):
        return _read_star(source, lines)
    refuse_kraken_report(lines)
    grid = find_grid(profile_lines(lines))
    if is_maxquant(grid):
        return read_maxquant(source, grid, known)
    if is_bracken(grid):
        return read_bracken(source, grid, known)
    grid = _with_header(source, grid, known)
    grid = replace(grid, header=[re.sub(r"^#(?=clade_name$)", "", name) for name in grid.header])
    for program, (amount, mark) in _ONE_SAMPLE.items():
        if amount in grid.header and mark in grid.header:
            return _one_column(source, grid, amount, program)
    if [name.lower() for name in grid.header[:6]] == _FEATURECOUNTS:
        return _read_featurecounts(source, grid, known, lines.texts[0])
    table = read_wide(source, grid, known)
    if any(HEADING.fullmatch(text.partition("\t")[0].strip()) for text in lines.texts[:20]):
        return as_humann(table, known)
    is_metaphlan = len(table.columns) == 1 and is_profile(table.rows.index)
    if grid.header_line == 0 or table.columns.index.tolist() == ["Metaphlan2_Analysis"]:
        table = replace(table, rows=table.rows.rename(columns={"column_2": "gene_name"}))
        return of_one_sample(table, "MetaPhlAn" if is_metaphlan else "HTSeq")
    return recognised(table, grid.header, known)


def _read_featurecounts(source: Source, grid: Grid, known: Collection[str], command: str) -> RawTable:
    """Attributes of the genes, which may be numbers, stand between their lengths and the alignment files."""
    asked = re.search(r'--extraAttributes[\s"=]+([^\s"]+)', command)
    names = grid.header[len(_FEATURECOUNTS) :]
    first_file = next((i for i, name in enumerate(names) if _ALIGNMENTS.search(name)), 0)
    attributes = asked[1].split(",") if asked else [name for name in names[:first_file] if name not in known]
    table = read_wide(source, grid, known, labels=[*grid.header[: len(_FEATURECOUNTS)], *attributes])
    if "featureCounts" not in command and (doubtful := _possible_attributes(table, known)):
        raise ask(table, doubtful, "placed like attributes of the genes, and are unlike the samples")
    if attributes and not asked:
        message = f"{some(attributes)} are not alignment files, and were read as attributes of the genes."
        table = table.noting("not_analysed", message, attributes)
    return replace(table, format="featureCounts", samples_in="columns", named_by_file=True)


def _possible_attributes(table: RawTable, known: Collection[str]) -> list[str]:
    """The first columns, if named as in a GTF file, or if odd and out of step with the last sample."""
    names, last = table.columns.index, pd.Series(table.line("columns", -1))
    odd = odd_names(names)

    def is_doubtful(i: int) -> bool:
        if names[i] in known or _ALIGNMENTS.search(names[i]) or names[i] in table.source.listed("data"):
            return False
        line = pd.Series(table.line("columns", i))
        is_odd = i in odd or (line.all() and (last == 0).sum() >= max(5, len(last) / 10))
        follows = min(line.nunique(), last.nunique()) > 1 and line.rank().corr(last.rank()) > 0.5
        return bool(_ATTRIBUTE.fullmatch(names[i]) or (is_odd and not follows))

    return list(names[list(takewhile(is_doubtful, range(len(names) - 1)))])


def recognised(table: RawTable, header: list[str], known: Collection[str]) -> RawTable:
    rows, columns = table.rows.index, table.columns.index
    if are_clades(columns):
        return replace(table, format="MetaPhlAn", samples_in="rows", omits_absent=True, named_by_file=True)
    if are_functions(rows):
        return as_humann(table, known)
    if are_clades(rows) or ((len(columns) == 1 or header[0] == "clade_name") and is_profile(rows)):
        sample_notes = table.columns.drop(columns="#SampleID", errors="ignore")
        table = replace(table, columns=sample_notes, findings=(), omits_absent=True, named_by_file=True)
        return replace(table, format="MetaPhlAn", samples_in="columns")
    if _any(SEQUENCE, columns) or _any(SEQUENCE, rows):
        return replace(table, format="DADA2", samples_in="rows" if _any(SEQUENCE, columns) else "columns")
    if re.fullmatch(r"#OTU ?ID", header[0]):
        return replace(table, format="BIOM as TSV", samples_in="columns", omits_absent=True)
    if rows[-6:].isin(NO_FEATURE).any() or "N_noFeature" in rows[:6]:
        return replace(table, format="STAR" if "N_noFeature" in rows[:6] else "HTSeq", samples_in="columns")
    if header[:2] in (["gene_id", "gene_name"], ["tx", "gene_id"]):
        return replace(table, format="merged gene counts", samples_in="columns")
    if header[0] == "clade_name":
        return replace(table, samples_in="columns", named_by_file=True)
    if table.samples_in is None and _any(GENE_ID, columns):
        return replace(table, samples_in="rows")
    if table.samples_in is None and (_any(GENE_ID, rows) or any(map(is_lineage_column, table.rows.columns))):
        return replace(table, samples_in="columns")
    return table


def _any(pattern: re.Pattern[str], ids: pd.Index) -> bool:
    return any(map(pattern.fullmatch, ids[:50]))


def _one_column(source: Source, grid: Grid, amount: str, program: str) -> RawTable:
    table = read_wide(source, grid, (), labels=set(grid.header) - {amount})
    return of_one_sample(replace(table, rows=table.rows[[]]), program)


def _read_star(source: Source, lines: Lines) -> RawTable:
    """ReadsPerGene.out.tab has no header, and counts one sample in three ways."""
    grid = find_grid(lines).under(["", *STRANDS])
    table = _one_column(source, grid, source.options.get("strand", STRANDS[0]), "STAR")
    if "strand" in source.options:
        return table
    message = "the unstranded counts were read. For a stranded library, set `strand:` to forward or reverse."
    return table.noting("strand", message)


def of_one_sample(table: RawTable, program: str) -> RawTable:
    """The file's path stands for the sample until the metadata, or the other files, say more."""
    return replace(
        table,
        columns=pd.DataFrame(index=pd.Index([table.source.name], dtype=object)),
        format=program,
        samples_in="columns",
        omits_absent=table.omits_absent or program == "MetaPhlAn",
        named_by_file=True,
        findings=(),
    )


def _with_header(source: Source, grid: Grid, known: Collection[str]) -> Grid:
    """A first line like the others is data: the counts of one sample, or a table that lost its header."""
    first, second = grid.header, grid.row(0)
    numbers = [cell for cell in first[1:] if is_number(cell)]
    if not numbers or len(numbers) < sum(map(is_number, second[1:])) or not first[0] or is_id_name(first[0]):
        return grid
    if len(numbers) == 1 and is_number(first[-1]):
        return grid.under([""] * (len(first) - 1) + [source.name])
    counted = _any(SUMMARY_ROW, pd.Index([first[0], grid.row(-1)[0]]))
    alike = re.sub(r"\d+", "0", first[0]) == re.sub(r"\d+", "0", second[0])
    if counted or first[0] in known or (alike and not set(numbers) <= set(known)):
        raise InputError(
            f"{grid.name}, line {grid.header_line}: this looks like data, not a header. "
            "Add a first line that names the columns."
        )
    return grid


def _is_mothur_header(text: str) -> bool:
    cells = [cell.strip().casefold() for cell in text.split("\t", 3)[:3]]
    return cells[:2] == ["label", "group"] and cells[-1].startswith("num")


def _read_mothur(source: Source, lines: Lines) -> RawTable:
    """A .shared file holds a table for each label (a distance cutoff), each of its own width."""
    tables: dict[str, list[int]] = {}
    header = None
    for i, text in enumerate(lines.texts):
        if _is_mothur_header(text):
            header = i
        elif header is not None and "\t" in text.rstrip():
            tables.setdefault(text.partition("\t")[0].strip(), [header]).append(i)
    label = str(source.options.get("label", "0.03" if "0.03" in tables else next(iter(tables), "")))
    if tables:
        require_known(label, tables, f"{source.name}: has no label '{label}'.")
    chosen = lines.take(tables.get(label, [header or 0]))
    names = split_cells(chosen.texts[0])
    if len(tables) > 1 and (size := chosen.texts[1].split("\t", 3)[2:3]) and size[0].isdigit():
        chosen.texts[0] = "\t".join(names[: 3 + int(size[0])])
    by_group = replace(source, options={**source.options, "id": names[1]})
    table = read_wide(by_group, find_grid(chosen), (), labels=names[:3])
    table = replace(table, rows=table.rows[[]], format="mothur", samples_in="rows")
    if len(tables) > 1 and "label" not in source.options:
        return table.noting(
            "label", f"label {label} was read, of {', '.join(tables)}. To choose, set `label:`."
        )
    return table
