"""The design audit: how well each tested term is replicated, and how far terms overlap."""

from collections.abc import Iterator

import pandas as pd

from ordiflow.model.design import Design
from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, DataTable, Details, Paragraph
from ordiflow.report.words import MISSING, count, listing, names, percent

# Below this share, an overlap between terms is not worth a sentence.
_NOTABLE = 0.25


def audit_blocks(results: StudyResults) -> list[Block]:
    if (audit := results.audit) is None:
        return []
    suspects = {
        name: None for each in audit.findings if each.code == "possible_mislabel" for name in each.subjects
    }
    labels = [f"The label may be wrong for {names(list(suspects))}."] if suspects else []
    if audit.terms.empty:
        return [Paragraph(" ".join(labels))] if labels else []
    shared = list(overlap(audit.terms, _NOTABLE))
    if not shared and audit.terms["overlap"].gt(0).any():
        shared = ["Terms that share a formula overlap little, so their effects can be told apart."]
    sentences = [*_replication(results), *_balance(audit.terms), *shared, *labels]
    table = Details("The replicates behind each term", [_terms_table(audit.terms)], "supplement")
    return [Paragraph(" ".join(sentences)), table]


def _replication(results: StudyResults) -> Iterator[str]:
    stated = results.settings.get("design") or {}
    design, samples = Design(stated.get("unit"), stated.get("blocks")), count(len(results.samples), "sample")
    if shared := [unit for unit in design.units if results.samples[unit].duplicated().any()]:
        yield f"The {samples} are not independent: they are grouped by {', within '.join(shared[::-1])}."
    elif design.units:
        yield f"Each of the {samples} is from a different {design.units[0]}."
    else:
        yield f"The {samples} {'were declared' if design.unit is False else 'are taken to be'} independent."
    for name, test in results.tests.items():
        if (own := Design(test.parameters.get("unit"))).units != design.units and "unit" in test.parameters:
            yield f"In the test {name}, the unit is the {nesting(own) or 'sample'} instead."
    if design.blocks:
        yield f"Samples are compared within each {design.blocks}."


def nesting(design: Design) -> str:
    return " within the ".join(reversed(design.units))


def _balance(terms: pd.DataFrame) -> Iterator[str]:
    groups = terms.dropna(subset="levels")
    uneven = groups["term"][groups["smallest_group"] < groups["largest_group"]].unique()
    if len(uneven):
        yield f"Group sizes are unequal for {listing(uneven)}."
    elif len(groups):
        yield f"The levels of {listing(groups['term'].unique())} are balanced."


def overlap(terms: pd.DataFrame, least: float) -> Iterator[str]:
    """A sentence, if the other terms of its formula predict at least this share of any term."""
    if len(shared := terms[terms["overlap"] >= least]):
        top = shared.sort_values("overlap", ascending=False, kind="stable").drop_duplicates("term")
        shares = listing((f"{percent(row.overlap)} of {row.term}" for row in top.itertuples()), 3)
        yield (
            f"Other terms of the same formula predict {shares}, so their effects can only partly be told "
            "apart."
        )


def _terms_table(terms: pd.DataFrame) -> DataTable:
    """Tests that see a term alike share its row."""
    columns = {
        "Term": terms["term"],
        "Tested": terms["stratum"].replace("samples", "among samples"),
        "df": terms["df"],
        "Samples": terms["samples"],
        "Independent n": terms["independent_n"],
        "Group size": list(map(_sizes, terms["smallest_group"], terms["largest_group"])),
    }
    caption = "The replication behind each term, on the samples that its test used."
    if terms["stratum"].ne("samples").any():
        caption += " A term that is tested between units counts its groups in units, not samples."
    if terms["overlap"].gt(0).any():
        columns["Overlap"] = terms["overlap"].map(percent)
        caption += " Overlap is the share of a term that the other terms account for."
    table = pd.DataFrame(columns).assign(Test=terms["test"])
    table = table.groupby(list(columns), sort=False, dropna=False)["Test"].agg(", ".join).reset_index()
    return DataTable(table[["Test", *columns]], caption, "table-audit")


def _sizes(smallest: float, largest: float) -> str:
    if pd.isna(smallest):
        return MISSING
    return f"{smallest:,.0f}" if smallest == largest else f"{smallest:,.0f} to {largest:,.0f}"
