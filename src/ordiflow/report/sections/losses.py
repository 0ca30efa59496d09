"""Everything that was left out: in sentences for the first screen and the Methods, and in lists."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from ordiflow.model.findings import Exclusion, Place
from ordiflow.model.results import StudyResults
from ordiflow.report import words
from ordiflow.report.document import Block, DataTable, Details, Paragraph
from ordiflow.report.titles import analyses_named

SAMPLES_TABLE = "table-excluded-samples"
# Of the folded lists, which DNA sequences as ids could make megabytes long.
_MOST_CHARACTERS = 300_000
# A reason as it is on record, and as a sentence gives it.
_PLAINER = {
    "^listed$": "named in the config",
    "^not listed$": "not among those that the config keeps",
    "^kept only if ": "it keeps those whose ",
    r" in every sample after \w+$": " in every remaining sample",
}
# What these drop was chosen, so that print need not name all of it.
_SELECTIONS = ("keep_samples", "drop_samples")


def loss_sentences(results: StudyResults) -> list[str]:
    """For the first screen, which gives a reason only where there is just one."""
    losses = on_reading(results, why=False), in_cleaning(results, why=False), in_analyses(results, why=False)
    return [sentence for sentences in losses for sentence in sentences]


def on_reading(results: StudyResults, *, why: bool = True) -> Iterator[str]:
    lost, read = _lost_on_reading(results), results.input
    samples, features = _counts(lost)
    amounts = [
        _amount(samples, read.samples, "sample", _reasons(lost, "sample", why)),
        _amount(features, read.features, "feature", _reasons(lost, "feature", why)),
    ]
    if lost:
        yield f"Reading the table left out {words.listing(filter(None, amounts))}."


def in_cleaning(results: StudyResults, *, why: bool = True) -> Iterator[str]:
    lost = [each for each in results.excluded if each.step != "read" and not each.only_in]
    unread_samples, unread_features = _counts(_lost_on_reading(results))
    # Groups of features are not among the features that were read.
    is_regrouped = any(step.keys() & {"aggregate", "from_samples"} for step in results.settings["clean"])
    features = 0 if is_regrouped else results.input.features - unread_features
    samples = results.input.samples - unread_samples
    amounts = [
        _amount(results.lost_samples - unread_samples, samples, "sample", _reasons(lost, "sample", why)),
        _amount(_counts(lost)[1], features, "feature", _reasons(lost, "feature", why)),
    ]
    if any(amounts):
        yield f"Cleaning left out {words.listing(filter(None, amounts))}."


def in_analyses(results: StudyResults, *, why: bool = True, tables: bool = True) -> Iterator[str]:
    """Named tables and analyses that lose the same are named together."""
    own = defaultdict(list)
    for each in results.excluded:
        if each.only_in and each.ids and (tables or each.only_in[0] != "tables"):
            own[each.only_in].append(each)
    alike: dict[str, list[Place]] = defaultdict(list)
    for place, lost in own.items():
        samples, features = _counts(lost)
        left = results.tables[place[1]].features if place[0] == "tables" else 0
        among = results.clean.features * (features + left == results.clean.features)
        amounts = [
            _amount(samples, results.clean.samples, "sample", _reasons(lost, "sample", why)),
            _amount(features, among, "feature", f", which leaves {left:,}" * bool(left)),
        ]
        alike[words.listing(filter(None, amounts))].append(place)
    for amount, places in alike.items():
        yield f"{words.capital(analyses_named(places))} left out {amount}."


def with_reasons(lost: Sequence[Exclusion]) -> str:
    """Such as: 12 samples (no value of pH)."""
    counts = zip(_counts(lost), ("sample", "feature"), strict=True)
    return words.listing(_amount(n, 0, kind, _reasons(lost, kind, True)) for n, kind in counts if n)


def _lost_on_reading(results: StudyResults) -> list[Exclusion]:
    return [each for each in results.excluded if each.totals is not None]


def _counts(lost: Sequence[Exclusion]) -> tuple[int, int]:
    samples = sum(len(each.ids) for each in lost if each.kind == "sample")
    features = sum(len(each.ids) for each in lost if each.kind == "feature")
    return samples, features


def _amount(lost: int, among: int, noun: str, remark: str) -> str:
    if lost <= 0:
        return ""
    return (f"{lost:,} of {words.count(among, noun)}" if among >= lost else words.count(lost, noun)) + remark


def _reason(lost: Exclusion) -> str:
    reason = lost.reason
    for recorded, plain in _PLAINER.items():
        reason = re.sub(recorded, plain, reason)
    return reason


def _reasons(lost: Iterable[Exclusion], kind: str, even_several: bool) -> str:
    counts = Counter[str]()
    for each in lost:
        counts += {_reason(each): len(each.ids) * (each.kind == kind)}
    if len(counts) == 1:
        return f" ({next(iter(counts))})"
    reasons = "; ".join(f"{n:,}: {reason}" for reason, n in counts.items())
    return f" ({reasons})" if reasons and even_several else ""


def loss_blocks(results: StudyResults) -> list[Block]:
    """Every sample is named, and as many features as there is room for."""
    blocks = [*_lists(results, "sample"), *_lists(results, "feature")]
    return [Details("What was left out", blocks, "supplement")] if blocks else []


def _lists(results: StudyResults, kind: str) -> Iterator[Block]:
    places: dict[tuple[str, str, tuple[str, ...]], list[Place]] = defaultdict(list)
    for each in results.excluded:
        if each.kind == kind and each.ids:
            places[each.step, _reason(each), each.ids] += [each.only_in] if each.only_in else []
    if not places:
        return
    rows = [
        (analyses_named(where) or "the study", step, reason, len(ids), words.names(ids, _most_named(ids)))
        for (step, reason, ids), where in places.items()
    ]
    frame = pd.DataFrame(rows, columns=["Left out of", "Step", "Reason", f"{kind.title()}s", "Which"])
    frame = frame if any(places.values()) else frame.iloc[:, 1:]
    yield DataTable(frame, f"The {kind}s that were left out.", SAMPLES_TABLE if kind == "sample" else "")
    room = _MOST_CHARACTERS
    for step, reason, ids in places:
        if len(ids) > _most_named(ids) + 1 or any(name != words.shorten(name) for name in ids):
            summary, names = f"All {words.count(len(ids), kind)} ({reason})", ", ".join(ids)
            if kind == "sample":
                yield Details(summary, [Paragraph(names)], "nowhere" if step in _SELECTIONS else "here")
            elif len(names) <= room:
                room -= len(names)
                yield Details(summary, [Paragraph(names)], "nowhere")


def _most_named(ids: Sequence[str]) -> int:
    """Of a long list, a few lines' worth."""
    return 12 if len(ids) <= 13 or len(ids[0]) <= 10 else 6 if len(ids[0]) <= 20 else 2
