"""What the metadata that the config does not name has to say: to the analyst, and never to a report."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ordiflow.model.diagnostics import beyond_chance
from ordiflow.model.findings import Finding
from ordiflow.model.results import Metadata, StudyResults
from ordiflow.pipeline.column_findings import ColumnChecks, related_to

# An axis follows a column, or clusters match one, from this share or adjusted Rand index on.
_CLEAR = 0.5
_LEADING_AXES = 2


def private_findings(
    results: StudyResults, whole: Metadata, shown: Metadata, checks: ColumnChecks
) -> Iterator[Finding]:
    # The report names the samples that cleaning was told to leave out.
    listed = {name for each in results.excluded if each.kind == "sample" for name in each.ids}
    for finding in whole.findings:
        if finding.code == "unmatched_samples" and listed.issuperset(finding.subjects):
            yield replace(finding, level="note")
        elif finding.kind != "column":
            yield finding
    unnamed = [name for name in whole.read if name not in shown.read]
    samples = whole.cleaned.loc[:, whole.cleaned.columns.isin(unnamed)]
    related = related_to(results, samples, checks.analysed)
    for name, finding in *checks.of(whole, unnamed, asked_for=False), *_axes(related), *_clusters(related):
        hint = f"The report leaves this out, since the config does not name '{name}': `disclose` lets it in."
        yield replace(finding, message=f"{finding.message} {hint}")


def _axes(results: StudyResults) -> Iterator[tuple[str, Finding]]:
    """For each column, the leading axis that follows it best."""
    best: dict[str, tuple[float, str, str]] = {}
    for ordination, axes in sorted(results.axes.items()):
        # Levels with about one sample each explain anything.
        links = axes.associations
        shares = pd.DataFrame() if links is None else beyond_chance(links[links["chance"] <= 0.5])
        for name, row in shares.iloc[:, :_LEADING_AXES].round(9).iterrows():
            if row.max() >= _CLEAR and row.max() > best.get(name, (0,))[0]:
                best[name] = row.max(), ordination, row.idxmax()
    for name, (share, ordination, axis) in sorted(best.items()):
        message = (
            f"{axis} of '{ordination}' follows the column '{name}', which accounts for {share:.0%} of it "
            "beyond chance. If that is a nuisance, such as a batch, put it in the formula."
        )
        yield name, Finding("axis_follows_column", "note", message, (name, axis), ordination)


def _clusters(results: StudyResults) -> Iterator[tuple[str, Finding]]:
    for clustering, found in sorted(results.clusterings.items()):
        for name, agreement in found.agreement.items():
            if agreement.adjusted_rand >= _CLEAR:
                message = (
                    f"The clusters of '{clustering}' match the column '{name}' "
                    f"(adjusted Rand index {agreement.adjusted_rand:.2f})."
                )
                yield name, Finding("clusters_match_column", "note", message, (name,), clustering)
