"""A forward selection: what it took, why it stopped, and how firm the choice is."""

from collections.abc import Iterator

from ordiflow.charts.selection import frequency_chart, path_chart
from ordiflow.inference.selection import SUBSAMPLES
from ordiflow.model.ordination import Ordination
from ordiflow.report.document import Block, Figure, Paragraph
from ordiflow.report.words import count, listing, p_value, percent, plural

_MOST_BARS = 25
_FIRM = 0.5


def is_selected(ordination: Ordination) -> bool:
    return "selected" in ordination.statistics


def selection_verdict(ordination: Ordination) -> str:
    figures, offered = ordination.statistics, count(len(ordination.details["candidates"]), "candidate")
    test = f"global test, {p_value(figures['global_p'])}"
    if figures["selected"]:
        explain = plural(len(figures["selected"]), "explains", "together explain")
        return (
            f"Of {offered}, forward selection chose {listing(figures['selected'], 6)}, which {explain} "
            f"{percent(figures['adjusted_r2'])} of the variation (adjusted R²; {test})."
        )
    if len(ordination.details["selection"]):
        return (
            f"Forward selection chose no term: the {offered} passed the test together ({test}), "
            "but the best of them had no clear effect alone."
        )
    return f"Forward selection chose no term: the {offered} together had no clear effect ({test})."


def selection_blocks(ordination: Ordination, name: str) -> list[Block]:
    if not is_selected(ordination) or not (selected := ordination.statistics["selected"]):
        return []
    path, ceiling = ordination.details["selection"], ordination.statistics["global_adjusted_r2"]
    candidates = ordination.details["candidates"].dropna()
    ranked = candidates.sort_values(["selected", "frequency"], ascending=False, kind="stable")[:_MOST_BARS]
    steps = listing(f"{row.term} {percent(row.adjusted_r2)}" for row in path.itertuples())
    shares = listing((f"{term} {percent(share)}" for term, share in ranked["frequency"].items()), 6)
    grey = " The grey step was not taken." * (len(path) > len(selected))
    return [
        Paragraph(" ".join(_sentences(ordination))),
        Figure(
            "ordinations",
            name,
            "selection",
            path_chart(path, ceiling),
            path,
            "The path of the forward selection. Each bar adds one term to those above it, and the dashed "
            f"line is the model of all candidates.{grey}",
            f"Bar chart of the adjusted R² after each step: {steps}.",
        ),
        Figure(
            "ordinations",
            name,
            "frequency",
            frequency_chart(ranked),
            candidates,
            f"How often each candidate is among the first {count(len(selected), 'term')} chosen, in "
            f"{SUBSAMPLES} random subsamples of about two thirds of the data. The selected terms are blue.",
            f"Bar chart of how often each term is chosen: {shares}.",
        ),
    ]


def _sentences(ordination: Ordination) -> Iterator[str]:
    last, candidates = ordination.details["selection"].iloc[-1], ordination.details["candidates"]
    ceiling = percent(ordination.statistics["global_adjusted_r2"])
    yield selection_verdict(ordination)
    reasons = {
        "above all candidates": f"would take the adjusted R² above that of all candidates ({ceiling})",
        "no gain": "does not raise the adjusted R²",
        "not significant": "adds no more than chance might",
    }
    if reason := reasons.get(last["outcome"]):
        yield f"It stopped because the next best term, {last['term']}, {reason}."
    if len(shaky := candidates.index[candidates["selected"] & (candidates["frequency"] < _FIRM)]):
        verb = plural(len(shaky), "is", "are")
        yield f"The choice is not firm: {listing(shaky)} {verb} chosen in fewer than half of the subsamples."
    yield (
        "Selected terms get no p-values, since they were chosen for their fit to these same data. A term "
        "that was left out may still matter, if a selected one stands in for it."
    )
