"""Which of a table's features are named unlike the rest: 'bmi' among lineages, or among OTU1 to OTU50."""

import re
from collections import Counter
from itertools import takewhile

import pandas as pd

# In a table of many genes, some are named like anything (LAT, END, GFP).
FEW_FEATURES = 1000
# With more than these, the names have no common form.
_MOST_ODD = 50
# What only a feature is called: a lineage, or a sequence.
_UNMISTAKABLE = re.compile(
    r".*[;|.] ?([a-z]|D_\d+)?__.*|(Bacteria|Archaea|Eukaryota|Fungi)[;|].*|[ACGTN]{40,}"
)
# What no description is called: a domain, a lineage of any other, an accession number, an OTU, a small RNA.
_OF_A_FEATURE = re.compile(
    r"^(Bacteria|Archaea|Eukaryota|Fungi|Viruses)$|[a-z]; ?[A-Z]|[A-Z][-_]?(0\d{3}|\d{5})"
    r"|[A-Z]\d[A-Z]+\d[A-Z\d]{2}|(OTU|Otu|ASV)_?\d|\b(miR|let)-\d"
)
# Features that are left over, and so are named unlike any other.
REMAINDER = re.compile(
    r"(others?|rest|remainder|rare|minor|low[\W_]abundan(t|ce))"
    r"([\W_]+(other|taxa|otus|asvs|species|genera|families|phyla|bacteria|fungi))*$|.*< ?[\d.]+ ?%"
    r"|un(assigned|classified|known|identified|cultured|annotated|binned|mapped$)|[a-z]__|.*metagenome",
    re.IGNORECASE,
)
# This many of another form, or a third of all, are a second kind of feature.
_SECOND_KIND = 10
# So are those that stand in this many places among the rest, since descriptions are kept together.
_SCATTERED = 4


def are_unmistakable(ids: pd.Index) -> bool:
    """Whether there are lineages or sequences among them, which no sample is named like."""
    return sum(map(bool, map(_UNMISTAKABLE.fullmatch, ids[:200]))) >= 2


def odd_names(ids: pd.Index) -> list[int]:
    """Those that lack the form which most share. None do if the names have no common form."""
    places = range(len(ids))
    if len(ids) > FEW_FEATURES:
        forms = {i: _form(ids[i]) for i in (*places[:200], *places[-200:])}
    else:
        forms = dict(enumerate(map(_form, ids)))
    counts = Counter(forms.values())
    if are_unmistakable(ids):
        return [i for i, form in forms.items() if form != "lineage 0" and not is_feature_name(ids[i])]
    usual, count = max(counts.items(), key=lambda item: item[1], default=("", 0))
    if "0" not in usual or count < max(3, 0.5 * len(forms)) or len(forms) - count > _MOST_ODD:
        return []
    stem = usual[: usual.index("0") + 1]

    def is_odd(i: int) -> bool:
        is_second_kind = counts[forms[i]] >= min(_SECOND_KIND, max(4, len(forms) / 3))
        return not (forms[i].startswith(stem) or is_second_kind or is_feature_name(ids[i]))

    at_edges = {*takewhile(is_odd, forms), *takewhile(is_odd, reversed(forms))}
    found = [i for i in forms if i in at_edges or ("0" not in forms[i] and is_odd(i))]
    are_scattered = sum(i - 1 not in found for i in found) >= _SCATTERED
    return [i for i in found if ids[i].islower() or not are_scattered]


def are_a_series(ids: pd.Index) -> bool:
    """As M1 to M8 are, or a long list of one form. IL-2, IL-6 and IL-10 are names, which TNF may follow."""
    numbers = {int(match[1]) for name in ids[:20] if (match := re.fullmatch(r"\D*(\d+)\D*", name))}
    is_numbered = len(numbers) >= 4 and max(numbers) - min(numbers) < 1.25 * len(numbers)
    return is_numbered or len(ids) >= 20 or are_unmistakable(ids) or any(map(is_feature_name, ids))


def is_feature_name(name: str) -> bool:
    """Whether it can only be a feature's, whatever the others are called."""
    return bool(REMAINDER.match(name) or _OF_A_FEATURE.search(name))


def after_taxa(ids: pd.Index) -> list[int]:
    """The names that follow the last lineage or sequence, if there are none before it."""
    unlike = odd_names(ids) if are_unmistakable(ids) else []
    return unlike if unlike == list(range(len(ids) - len(unlike), len(ids))) else []


def _form(name: str) -> str:
    """The name with a 0 for each part that varies."""
    if _UNMISTAKABLE.fullmatch(name):
        return "lineage 0"
    if re.match(r"[a-z]__|Unassigned", name):
        return "taxon 0"
    return re.sub(r"^[0-9a-f]{32,}$|\d+", "0", name)
