"""QIIME 2's metadata format, where rows may be short and directives say how to read each column."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ordiflow.io.text.grid import FOOTNOTE, Grid, padded, split_cells
from ordiflow.io.text.lines import Lines
from ordiflow.io.text.numbers import MISSING, is_number, to_number
from ordiflow.model.errors import InputError, suggestion

_ID_HEADER = re.compile(r"(?i:id|(sample|feature)[ -]?id)|#Sample ?ID|#OTU ?ID|sample_name")
CHOICES = {"#q2:types": ("categorical", "numeric"), "#q2:missing": ("blank", "INSDC:missing", "no-missing")}
# For each directive, its cell in each column.
Directives = dict[str, list[str]]


def read_qiime(lines: Lines) -> tuple[Grid, Directives] | None:
    """None unless the file has a directive, or has tabs and begins with one of QIIME's names for ids."""
    firsts = [text.partition("\t")[0].strip() for text in lines.texts]
    directed = [i for i, first in enumerate(firsts) if first.startswith("#q2:")]
    headers = (i for i, first in enumerate(firsts) if _ID_HEADER.fullmatch(first) or first[:1] != "#")
    start = next(headers, None)
    if directed and not (start is not None and _ID_HEADER.fullmatch(firsts[start])):
        # They follow the header, whatever stands above it.
        start = max((i for i in range(directed[0]) if i == start or firsts[i][:1] != "#"), default=start)
    if start is None or not (directed or (lines.separator == "\t" and _ID_HEADER.fullmatch(firsts[start]))):
        return None
    header = split_cells(lines.texts[start].rstrip())

    def is_row(i: int) -> bool:
        """A full row stays, since an id from elsewhere may begin with #. It matches no other."""
        if firsts[i].startswith("#"):
            return bool(re.match(r"#\d", firsts[i])) and lines.texts[i].count("\t") + 1 == len(header)
        return True

    rows = list(filter(is_row, range(start + 1, len(firsts))))
    while rows and len(header) > 1 and FOOTNOTE.fullmatch(lines.texts[rows[-1]].rstrip()):
        rows.pop()
    long = [i for i in sorted(rows + directed) if lines.texts[i].rstrip().count("\t") >= len(header)]
    if not rows or (long and not directed):
        return None
    if long:
        raise InputError(
            f"{lines.place(long[0])}: the row '{firsts[long[0]][:60]}' has more cells than the header's "
            f"{len(header)}. Name every column, or remove the cells."
        )

    directives: Directives = {}
    for i in directed:
        if firsts[i] not in CHOICES or firsts[i] in directives:
            fix = "Keep one." if firsts[i] in directives else suggestion(firsts[i], CHOICES)
            raise InputError(f"{lines.place(i)}: the directive '{firsts[i]}' is unknown or repeated. {fix}")
        directives[firsts[i]] = split_cells(padded(lines.texts[i], len(header)))
    _refuse_shifted(header, body := lines.take(rows))
    body = replace(body, texts=[padded(text, len(header)) for text in body.texts])
    return Grid(header, body, lines.numbers[start]), directives


def _refuse_shifted(header: list[str], body: Lines) -> None:
    """A short row lacks its last cells, unless those that it has suit the columns to their right better."""
    short = {i for i, text in enumerate(body.texts) if text.count("\t") + 1 < len(header)}
    if not short or len(body.texts) - len(short) < 2:
        return
    full = (split_cells(text) for i, text in enumerate(body.texts) if i not in short)
    fits = list(map(_fit_to, zip(*full, strict=False)))
    for i in sorted(short):
        cells = split_cells(body.texts[i])
        for j in range(len(cells) - 1, 0, -1):
            gain = 0 if cells[j] in MISSING else fits[j + 1](cells[j]) - fits[j](cells[j])
            if gain < 0:
                break
            if gain > 0:
                raise InputError(
                    f"{body.place(i)}: the row '{cells[0][:60]}' has {len(cells)} of {len(header)} cells, "
                    f"and '{cells[j][:60]}' looks like a value of '{header[j + 1]}', not of '{header[j]}'. "
                    "Put back the cell that was lost. If none was, end the row with a tab for each empty one."
                )


def _fit_to(column: Sequence[str]) -> Callable[[str], int]:
    """2 for a value that the column has, or a number of its usual size; 1 for one that is written alike."""
    values = set(column) - MISSING
    forms = set(map(_form, values))
    numbers = [to_number(value, "both") for value in values if is_number(value)]
    low, high = min(numbers, default=0), max(numbers, default=0)
    margin = max(high - low, abs(high) / 2) if numbers else -1

    def fit(cell: str) -> int:
        is_usual = cell in values or low - margin <= to_number(cell, "both") <= high + margin
        return 2 if is_usual else int(not values or _form(cell) in forms)

    return fit


def _form(cell: str) -> str:
    return "0" if is_number(cell) else re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", cell))
